//! Reduction, critical paths and replays against naive versions, on random graphs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_analysis::Palette;
use tilescope_analysis::graph::{EdgeMode, Graph};
use tilescope_analysis::schedule::{PathOptions, Scale, Schedule};
use tilescope_model::{
    Clock, EdgeSource, Engine, FunctionId, IdLayout, Kernels, Run, Slice, Task, TaskGraph, TaskId, TaskTable,
};

type Edges = Vec<(usize, usize)>;

/// Ids are in no order, and of different lengths as text.
fn id(task: usize) -> TaskId {
    TaskId((task as u64 * 7919 + 13) % 100_003)
}

fn graph(count: usize, is_dummy: impl Fn(usize) -> bool, edges: &Edges) -> Graph {
    let mut table = TaskTable::default();
    // Nor are tasks listed in the order of their dependencies.
    for task in (0..count).map(|at| if at ^ 1 < count { at ^ 1 } else { at }) {
        let kernels = Some(Kernels([None, (!is_dummy(task)).then_some(FunctionId(0)), None]));
        table.insert(
            Task { id: id(task), kernels, blocks: None, early_dispatch: None, manual_scope: false, record: None },
            &[],
        );
    }
    let mut data = TaskGraph::new(Arc::new(table));
    edges.iter().for_each(|&(pred, succ)| _ = data.add_row(id(pred), id(succ), EdgeSource::Explicit));
    Graph::new(Arc::new(data), &BTreeMap::new(), IdLayout::Ring)
}

/// Mostly short edges within a few parallel streams, and some that reach anywhere.
fn any_dag(sizes: std::ops::Range<usize>) -> impl Strategy<Value = (usize, Edges)> {
    (sizes, 1..4usize).prop_flat_map(|(count, streams)| {
        let reach = prop_oneof![8 => (1..6usize).prop_map(move |step| step * streams), 1 => (1..count).prop_map(move |it| it.next_multiple_of(streams))];
        let edges = prop::collection::vec((0..count, reach), 0..3 * count);
        edges.prop_map(move |edges| (count, edges.into_iter().map(|(from, by)| (from, from + by)).filter(|it| it.1 < count).collect()))
    })
}

fn check_reduction(count: usize, edges: &Edges) {
    let mut after = vec![BTreeSet::new(); count];
    edges.iter().for_each(|&(pred, succ)| _ = after[pred].insert(succ));
    let (mut reaches, mut implied) = (vec![vec![false; count]; count], BTreeSet::new());
    for pred in (0..count).rev() {
        let mut beyond = vec![false; count];
        after[pred].iter().for_each(|&succ| (succ..count).for_each(|at| beyond[at] |= reaches[succ][at]));
        implied.extend(after[pred].iter().filter(|&&succ| beyond[succ]).map(|&succ| (id(pred), id(succ))));
        after[pred].iter().for_each(|&succ| beyond[succ] = true);
        reaches[pred] = beyond;
    }
    let omitted = graph(count, |_| false, edges).list_edges(EdgeMode::Omitted, usize::MAX).edges;
    assert_eq!(omitted.iter().map(|edge| (edge.pred.id, edge.succ.id)).collect::<BTreeSet<_>>(), implied);
    let all: BTreeSet<_> = edges.iter().map(|&(pred, succ)| (id(pred), id(succ))).collect();
    for edge in omitted.iter().filter(|edge| edge.implied_by_left_out == 0) {
        let path: Vec<_> =
            [&edge.pred].into_iter().chain(edge.implied_by.as_ref().unwrap()).chain([&edge.succ]).collect();
        assert!(path.len() > 2 && path.windows(2).all(|step| all.contains(&(step[0].id, step[1].id))));
    }
}

/// For each task, its slices' core, start and length; none makes a dummy. Times roughly follow the tasks' order,
/// so that most edges hold, some do not, and many times tie.
type Slices = Vec<Vec<(u16, i64, i64)>>;

fn any_run() -> impl Strategy<Value = (Edges, Slices)> {
    any_dag(2..40).prop_flat_map(|(count, edges)| {
        let of_task = |task: usize| {
            prop::collection::vec((0..4u16, 4 * task as i64..4 * task as i64 + 12, 0..14i64), usize::from(task == 0)..3)
        };
        (Just(edges), (0..count).map(of_task).collect::<Vec<_>>())
    })
}

fn schedule(edges: &Edges, slices: &Slices) -> Schedule {
    let mut run = Run::new("".into(), "test", Clock::from_hz(1_000_000).unwrap());
    (0..4).for_each(|core| run.core_mut(core).engine = Some(if core == 0 { Engine::Aic } else { Engine::Aiv }));
    run.function_names.insert(FunctionId(0), "work".into());
    for (task, own) in slices.iter().enumerate() {
        for &(core, start, length) in own {
            run.slices.push(Slice {
                core,
                task: id(task),
                function: Some(FunctionId(0)),
                start,
                end: start + length,
                setup: None,
                handoff: None,
            });
        }
    }
    Schedule::new(Arc::new(run), Arc::new(graph(slices.len(), |task| slices[task].is_empty(), edges))).unwrap()
}

/// The definitions, word for word.
struct Naive<'a> {
    edges: &'a Edges,
    slices: &'a Slices,
}

impl Naive<'_> {
    fn timed(&self) -> Vec<usize> {
        (0..self.slices.len()).filter(|&task| !self.slices[task].is_empty()).collect()
    }

    fn start(&self, task: usize) -> i64 {
        self.slices[task].iter().map(|it| it.1).min().unwrap()
    }

    fn end(&self, task: usize) -> i64 {
        self.slices[task].iter().map(|it| it.1 + it.2).max().unwrap()
    }

    fn through_dummies(&self, task: usize) -> BTreeSet<usize> {
        let direct = self.edges.iter().filter(|edge| edge.1 == task).map(|edge| edge.0);
        direct
            .flat_map(|pred| if self.slices[pred].is_empty() { self.through_dummies(pred) } else { [pred].into() })
            .collect()
    }

    fn kept(&self, task: usize) -> Vec<usize> {
        let holds = |&pred: &usize| self.end(pred) <= self.start(task) + 2 && self.start(pred) < self.start(task);
        self.through_dummies(task).into_iter().filter(holds).collect()
    }

    /// With one task made longer.
    fn static_length(&self, longer: usize, by: i64) -> i64 {
        let mut tasks = self.timed();
        tasks.sort_by_key(|&task| self.start(task));
        let mut lengths = vec![0; self.slices.len()];
        for task in tasks {
            let before = self.kept(task).into_iter().map(|pred| lengths[pred]).max().unwrap_or(0);
            lengths[task] = before + self.end(task) - self.start(task) + if task == longer { by } else { 0 };
        }
        lengths.into_iter().max().unwrap()
    }

    fn core_holder(&self, task: usize) -> Option<(i64, usize)> {
        let all: Vec<_> = self
            .timed()
            .into_iter()
            .flat_map(|task| self.slices[task].iter().map(move |it| (it.0, it.1, it.1 + it.2, id(task), task)))
            .collect();
        let mut best: Option<(i64, usize)> = None;
        for core in all.iter().map(|slice| slice.0) {
            let mut own: Vec<_> = all.iter().filter(|slice| slice.0 == core).collect();
            own.sort();
            for at in (0..own.len()).filter(|&at| own[at].4 == task && own[at].1 == self.start(task)) {
                let before = own[..at]
                    .iter()
                    .min_by_key(|slice| -slice.2)
                    .filter(|it| it.4 != task && it.2 <= self.start(task) + 2);
                best = before.map(|it| (it.2, it.4)).filter(|it| best.is_none_or(|best| it.0 > best.0)).or(best);
            }
        }
        best.filter(|&(_, holder)| self.start(holder) < self.start(task))
    }

    fn observed(&self) -> Vec<TaskId> {
        let back = std::iter::successors(self.timed().into_iter().min_by_key(|&task| -self.end(task)), |&task| {
            let candidates =
                self.kept(task).into_iter().map(|pred| (self.end(pred), pred)).chain(self.core_holder(task));
            candidates.max_by_key(|&(end, other)| (end, id(other).0.to_string())).map(|it| it.1)
        });
        back.map(id).collect::<Vec<_>>().into_iter().rev().collect()
    }
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(3))]

    /// Large enough for edges that only further spines settle.
    #[test]
    fn reduction_of_long_graphs((count, edges) in any_dag(2600..3600)) {
        check_reduction(count, &edges);
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn reduction_finds_exactly_the_implied_edges((count, edges) in any_dag(2..200)) {
        check_reduction(count, &edges);
    }

    #[test]
    fn a_reported_cycle_is_one((count, mut edges) in any_dag(2..30), back in (0..30usize, 0..30usize)) {
        let (early, late) = ((back.0 % count).min(back.1 % count), (back.0 % count).max(back.1 % count));
        let reached = (0..count).fold(BTreeSet::from([early]), |seen, _| edges.iter().filter(|it| seen.contains(&it.0)).map(|it| it.1).chain(seen.clone()).collect());
        edges.push((late, early));
        let cycle = graph(count, |_| false, &edges).summary().cycle;
        prop_assert_eq!(cycle.is_some(), reached.contains(&late));
        let cycle = cycle.unwrap_or_default();
        for (from, to) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            prop_assert!(edges.iter().any(|&(pred, succ)| (id(pred), id(succ)) == (from.id, to.id)));
        }
    }

    #[test]
    fn the_paths_follow_their_definitions((edges, slices) in any_run()) {
        let (naive, schedule) = (Naive { edges: &edges, slices: &slices }, schedule(&edges, &slices));
        let path = schedule.critical_path(PathOptions { gap_threshold_us: 0.0, max_steps: 99, lists_slack: true }, &Palette::new(&[]));
        let length = naive.static_length(0, 0);
        prop_assert_eq!([path.static_us, path.static_path.iter().map(|step| step.span_us).sum()], [length as f64; 2]);
        prop_assert_eq!(path.observed_path.iter().map(|step| step.task.id).collect::<Vec<_>>(), naive.observed());
        prop_assert_eq!(path.observed_compute_us + path.observed_stall_us, path.makespan_us);
        prop_assert_eq!(path.dropped_edges, naive.timed().into_iter().map(|it| naive.through_dummies(it).len() - naive.kept(it).len()).sum::<usize>());
        let leads = naive.timed().into_iter().flat_map(|task| Vec::from_iter(naive.through_dummies(task).into_iter().map(|pred| naive.end(pred) - naive.start(task))));
        prop_assert_eq!(schedule.edges_against_time().and_then(|finding| finding.count).unwrap_or(0), leads.filter(|&lead| lead > 2).count());
        let last = *naive.timed().last().unwrap();
        let slack = schedule.task_timing(id(last)).unwrap().slack_us as i64;
        prop_assert_eq!([slack, slack + 1].map(|by| naive.static_length(last, by)), [length, length + 1]);
    }

    #[test]
    fn phases_tile_the_run_and_an_unchanged_replay_is_the_run((edges, slices) in any_run()) {
        let (naive, schedule) = (Naive { edges: &edges, slices: &slices }, schedule(&edges, &slices));
        let makespan = (naive.timed().into_iter().map(|it| naive.end(it)).max().unwrap() - naive.timed().into_iter().map(|it| naive.start(it)).min().unwrap()) as f64;
        prop_assert_eq!(schedule.limits().phases.iter().map(|phase| phase.total_us).sum::<f64>(), makespan);
        prop_assert_eq!(schedule.what_if(&[Scale { function: "work".into(), factor: 1.0 }]).unwrap().makespan_us, [makespan; 2]);
    }
}
