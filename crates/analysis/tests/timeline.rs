//! The timeline's indexes against plain loops over the same random slices.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_analysis::functions::function_table;
use tilescope_analysis::timeline::{Highlight, Placed, TileKey, TileRow, Timeline};
use tilescope_analysis::{Palette, SliceRef, Subject};
use tilescope_model::{Counter, GroupRole, Span, Spans, Trace, Track, TrackGroup};

const NAMES: [&str; 3] = ["load", "compute", "store"];

/// Name, start and length. A first span at 0 pins the axis.
fn any_spans() -> impl Strategy<Value = Vec<(usize, i64, i64)>> {
    let span = (0..NAMES.len(), 0..3000i64, prop_oneof![0..6i64, 0..80i64, 0..900i64]);
    prop::collection::vec(span, 0..120).prop_map(|spans| [vec![(0, 0, 1)], spans].concat())
}

fn subject(spans: &[(usize, i64, i64)], nests: bool, counters: Vec<Counter>) -> (Subject, Vec<Span>) {
    let mut trace = Trace { name: "trace".into(), ..Trace::default() };
    let ids = NAMES.map(|name| trace.tracks.names.intern(name));
    let mut spans: Spans =
        spans.iter().map(|&(name, start, length)| Span::new(ids[name], start, start + length, None)).collect();
    spans.sort();
    let sorted = spans.iter().collect();
    let tracks = vec![Track { name: "thread".into(), id: None, nests, spans }];
    trace.tracks.groups.push(TrackGroup {
        tracks,
        counters,
        ..TrackGroup::new("process", GroupRole::Process, "".into())
    });
    (Subject::Trace(Arc::new(trace)), sorted)
}

fn timeline(spans: &[(usize, i64, i64)], nests: bool) -> (Timeline, Vec<Span>, Vec<Placed>) {
    let (subject, spans) = subject(spans, nests, Vec::new());
    let timeline = Timeline::new(&[subject], Palette::new(&[]).into());
    let place = |index| timeline.details(&SliceRef { run: "trace".into(), track: 2, index }).unwrap().placed;
    let placed = (0..spans.len() as u32).map(place).collect();
    (timeline, spans, placed)
}

fn unpack(row: &TileRow) -> Vec<[i64; 9]> {
    let TileRow::Marks(text) = row else { panic!("a counter's row") };
    let bytes = BASE64_STANDARD.decode(text).unwrap();
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, byte| sum << 7 | i64::from(byte & 127));
    bytes.split_inclusive(|&byte| byte < 128).map(number).collect::<Vec<_>>().as_chunks().0.to_vec()
}

fn shared(start: i64, end: i64, from: i64, to: i64) -> i64 {
    (end.min(to) - start.max(from)).max(0)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_slice_hides_another(spans in any_spans(), nests in any::<bool>()) {
        let (_, _, placed) = timeline(&spans, nests);
        let end = |slice: &Placed| slice.end_ns.max(slice.start_ns + 1);
        for (at, a) in placed.iter().enumerate() {
            prop_assert!(placed[..at].iter().all(|b| a.row != b.row || shared(a.start_ns, end(a), b.start_ns, end(b)) == 0));
        }
        if !nests {
            let at_once = |time| placed.iter().filter(|it| it.start_ns <= time && time < end(it)).count();
            prop_assert_eq!(placed.iter().map(|it| it.row + 1).max(), placed.iter().map(|it| at_once(it.start_ns)).max());
        }
    }

    #[test]
    fn a_bucket_gives_its_longest_slice_and_how_busy_it_was(spans in any_spans(), level in 0..7u32, column in 0..3u64, only in prop::option::of(0..3usize)) {
        let (timeline, spans, placed) = timeline(&spans, true);
        let highlight = only.map(|name| Highlight { functions: Some(vec![NAMES[name].into()]), ..Highlight::default() });
        let is_lit = |it: &&Placed| only.is_none_or(|name| spans[it.slice.index as usize].name.0 as usize == name);
        let (width, zero) = (1i64 << level, (256 << level) * column as i64);
        let tile = timeline.tile(TileKey { band: 0, level, column }, highlight.as_ref());
        prop_assert!(!tile.rows.is_empty() || placed.iter().all(|it| it.end_ns < zero));
        for (row, packed) in tile.rows.iter().enumerate() {
            let own = || placed.iter().filter(|it| it.row == row).filter(is_lit);
            let entering = own().find(|it| it.start_ns < zero && it.end_ns > zero);
            let mut expected = Vec::from_iter(entering.map(|it| [0, 0, zero - it.start_ns, it.end_ns - it.start_ns, it.slice.index.into(), 255]));
            for (bucket, from) in (0..256).map(|bucket| (bucket, zero + bucket * width)) {
                let starting = || own().filter(|it| (from..from + width).contains(&it.start_ns));
                let busy: i64 = own().map(|it| shared(it.start_ns, it.end_ns, from, from + width)).sum();
                let busy = (busy as f64 / width as f64 * 255.0).round() as i64;
                let longest = starting().min_by_key(|it| it.start_ns - it.end_ns);
                expected.extend(longest.map(|it| [starting().count() as i64, bucket, it.start_ns - from, it.end_ns - it.start_ns, it.slice.index.into(), busy]));
            }
            prop_assert_eq!(unpack(packed).iter().map(|it| [it[0], it[1], it[2], it[3], it[5], it[7]]).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_counters_bucket_gives_its_greatest_value(samples in prop::collection::btree_map(0..2000i64, -9..9i32, 1..60), level in 0..5u32) {
        let counter = Counter::from_samples("queue".into(), samples.iter().map(|(&time, &value)| (time, value.into())).collect());
        let timeline = Timeline::new(&[subject(&[(0, 0, 5000)], true, vec![counter]).0], Palette::new(&[]).into());
        let TileRow::Values(values) = &timeline.tile(TileKey { band: 0, level, column: 0 }, None).rows[1] else { panic!() };
        for (bucket, value) in (0..).zip(values) {
            let in_force = (bucket << level..(bucket + 1) << level).filter_map(|time| samples.range(..=time).last());
            prop_assert_eq!(*value, in_force.map(|(_, &value)| value).max().map(f64::from));
        }
    }

    #[test]
    fn a_range_counts_only_the_time_inside_it(spans in any_spans(), from in 0..3000i64, length in 1..2000i64) {
        let (timeline, spans, _) = timeline(&spans, true);
        let statistics = timeline.range_statistics(from, from + length, None);
        for (id, name) in (0..).zip(NAMES) {
            let inside: i64 = spans.iter().filter(|it| it.name.0 == id).map(|it| shared(it.start, it.end, from, from + length)).sum();
            let row = statistics.rows.iter().find(|row| row.name == name);
            prop_assert_eq!(row.map_or(0.0, |row| row.inside_us), inside as f64 / 1e3);
        }
    }

    #[test]
    fn search_steps_through_its_matches_in_order_of_time(spans in any_spans(), (word, name) in prop::sample::select(vec![("LOAD", 0), ("mput", 1), ("stre", 2)])) {
        let (timeline, spans, _) = timeline(&spans, true);
        let highlight = Highlight { search: Some(word.into()), ..Highlight::default() };
        let starts: Vec<i64> = spans.iter().filter(|it| it.name.0 == name).map(|it| it.start).collect();
        let start_at = |position| timeline.search(&highlight, position).hit.map(|hit| hit.start_ns);
        prop_assert_eq!(timeline.search(&highlight, 0).total, starts.len());
        prop_assert_eq!(start_at(-1), starts.last().copied());
        prop_assert_eq!((0..starts.len() as i64).filter_map(start_at).collect::<Vec<_>>(), starts);
    }

    #[test]
    fn statistics_are_those_of_the_sorted_durations(spans in any_spans()) {
        let (subject, spans) = subject(&spans, true, Vec::new());
        for row in function_table(&subject, &Palette::new(&[])).functions {
            let own = spans.iter().filter(|it| NAMES[it.name.0 as usize] == row.label);
            let mut micros: Vec<f64> = own.map(|it| (it.end - it.start) as f64 / 1e3).collect();
            micros.sort_by(f64::total_cmp);
            let at = |share: f64| *micros.iter().enumerate().find(|(at, _)| (at + 1) as f64 >= share * micros.len() as f64 - 1e-9).unwrap().1;
            let (found, longest) = (&row.durations.statistics, spans[row.durations.longest.index as usize]);
            prop_assert_eq!([found.min_us, found.p50_us, found.p95_us, found.max_us], [0.0, 0.5, 0.95, 1.0].map(at));
            prop_assert_eq!((longest.end - longest.start) as f64 / 1e3, found.max_us);
            prop_assert_eq!(row.durations.histogram.counts.iter().sum::<u32>() as usize, micros.len());
        }
    }

    #[test]
    fn self_time_goes_to_the_innermost_slice(spans in any_spans()) {
        let mut nested: Vec<(usize, i64, i64)> = Vec::new();
        for span in spans {
            let crosses = |other: &(usize, i64, i64)| ![0, span.2, other.2].contains(&shared(span.1, span.1 + span.2, other.1, other.1 + other.2));
            nested.extend((!nested.iter().any(crosses)).then_some(span));
        }
        let (subject, spans) = subject(&nested, true, Vec::new());
        let innermost = |time| spans.iter().rfind(|it| it.start <= time && time < it.end).map(|it| NAMES[it.name.0 as usize]);
        for row in function_table(&subject, &Palette::new(&[])).functions {
            let nanos = (0..4000).filter(|&time| innermost(time) == Some(&row.label)).count();
            prop_assert_eq!(row.self_us, Some(nanos as f64 / 1e3));
        }
    }
}
