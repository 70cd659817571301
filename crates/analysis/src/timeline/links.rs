//! The flows of a trace that start or end at one slice.

use tilescope_model::{Flow, FlowPoint};

use super::{Arrow, Lane, Link, Placed, Source, Timeline};
use crate::Subject;

const MAX_LINKS: usize = 100;

pub(super) struct FlowEnd {
    time_ns: i64,
    /// An index into the trace's flows.
    flow: u32,
    is_incoming: bool,
}

fn is_on(lane: &Lane, point: &FlowPoint) -> bool {
    matches!(lane.source, Source::Track { group, track, .. } if (group, track) == (point.group as usize, point.track as usize))
}

impl Timeline {
    pub(super) fn links(&self, lane: &Lane, placed: &Placed) -> Vec<Link> {
        let Subject::Trace(trace) = &self.parts[lane.part].subject else { return Vec::new() };
        let ends = lane.flow_ends.get_or_init(|| self.flow_ends(lane, &trace.flows));
        // An end that binds to the next slice lies before that slice, but not before its neighbour starts.
        let row = &self.rows[placed.row];
        let earliest = row.starting_before(placed.start_ns).checked_sub(1).map_or(i64::MIN, |at| row.start[at]);
        let first = ends.partition_point(|end| end.time_ns < earliest);
        let near = ends[first..].iter().take_while(|end| end.time_ns <= placed.end_ns);
        let link = |end: &FlowEnd| {
            let flow = &trace.flows[end.flow as usize];
            self.link(lane, placed, flow, end.is_incoming, &trace.tracks.names[flow.name])
        };
        near.filter_map(link).take(MAX_LINKS).collect()
    }

    fn flow_ends(&self, lane: &Lane, flows: &[Flow]) -> Vec<FlowEnd> {
        let mut ends = Vec::new();
        for (index, flow) in (0..).zip(flows) {
            for (point, is_incoming) in [(&flow.to, true), (&flow.from, false)] {
                if is_on(lane, point) {
                    let time_ns = self.parts[lane.part].placement.of(point.time);
                    ends.push(FlowEnd { time_ns, flow: index, is_incoming });
                }
            }
        }
        ends.sort_by_key(|end| end.time_ns);
        ends
    }

    /// `None` if that end of the flow belongs to another slice.
    fn link(&self, lane: &Lane, placed: &Placed, flow: &Flow, is_incoming: bool, name: &str) -> Option<Link> {
        let part = &self.parts[lane.part];
        let (own, far) = if is_incoming { (&flow.to, &flow.from) } else { (&flow.from, &flow.to) };
        let is_too_early = !own.binds_next && part.placement.of(own.time) < placed.start_ns;
        if is_too_early || self.bind(lane, own)?.slice != placed.slice {
            return None;
        }
        let far_lane = self.lanes.iter().find(|other| other.part == lane.part && is_on(other, far))?;
        let other = self.bind(far_lane, far)?;
        let (from, to) = if is_incoming { (&other, placed) } else { (placed, &other) };
        let time =
            |point: &FlowPoint, slice: &Placed| part.placement.of(point.time).clamp(slice.start_ns, slice.end_ns);
        let arrow = Arrow {
            from_row: from.row,
            from_ns: time(&flow.from, from),
            to_row: to.row,
            to_ns: time(&flow.to, to),
            is_against_time: false,
        };
        let other_name = part.text(part.item(&far_lane.source, other.slice.index).label).into_owned();
        Some(Link { name: name.to_owned(), is_incoming, other_name, arrow, other: other.slice })
    }

    /// The slice that one end of a flow belongs to.
    fn bind(&self, lane: &Lane, point: &FlowPoint) -> Option<Placed> {
        let time = self.parts[lane.part].placement.of(point.time);
        let rows = lane.rows.clone().map(|number| (number, &self.rows[number]));
        let (number, row, at) = if point.binds_next {
            let next = rows.map(|(number, row)| (number, row, row.starting_before(time)));
            next.filter(|(_, row, at)| *at < row.len()).min_by_key(|(_, row, at)| row.start[*at])?
        } else {
            let last =
                rows.filter_map(|(number, row)| Some((number, row, row.starting_before(time + 1).checked_sub(1)?)));
            last.filter(|(_, row, at)| row.end[*at] >= time)
                .max_by_key(|(_, row, at)| (row.start[*at], -row.end[*at]))?
        };
        Some(self.placed(lane, number, row, at))
    }
}
