//! Random traces, against an oracle that looks at each microsecond and at each pair of events.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{on_gpu, on_host, trace_of};
use crate::support::{items, pick};

const HORIZON: i64 = 400;
/// A category and a name.
const WORK: [(&str, &str); 5] =
    [("kernel", "gemm"), ("kernel", "relu"), ("kernel", "ncclSum"), ("gpu_memcpy", "Memcpy"), ("gpu_memset", "Memset")];

#[derive(Clone, Copy)]
struct OnHost {
    thread: u32,
    times: [i64; 2],
}

struct OnGpu {
    name: &'static str,
    category: &'static str,
    times: [i64; 2],
    launch: Option<OnHost>,
}

struct Sketch {
    operators: Vec<OnHost>,
    synchronisations: Vec<OnHost>,
    events: Vec<OnGpu>,
}

fn stretch(random: &mut Rng, longest: i64) -> [i64; 2] {
    let start = random.i64(1..HORIZON - longest);
    [start, start + random.i64(1..longest)]
}

fn operator_name(index: usize) -> String {
    format!("op{}", index % 5)
}

impl Sketch {
    fn random(random: &mut Rng) -> Sketch {
        let on_host = |random: &mut Rng, longest| OnHost { thread: random.u32(1..3), times: stretch(random, longest) };
        let operators = Vec::from_iter((0..30).map(|_| on_host(random, 120)));
        // Those of one thread cannot overlap.
        let synchronisations = (0..HORIZON / 20)
            .map(|slot| OnHost { thread: random.u32(1..3), times: [20 * slot + 1, 20 * slot + random.i64(2..20)] });
        let synchronisations = synchronisations.collect();
        let mut events: Vec<OnGpu> = Vec::new();
        for _ in 0..random.usize(1..30) {
            let (category, name) = WORK[random.usize(..WORK.len())];
            let times = stretch(random, 25);
            let mut launch = on_host(random, 8);
            if random.bool() {
                let start = (times[0] - random.i64(0..20)).max(1);
                launch.times = [start, start + random.i64(1..8)];
            }
            // Of two events that start together, either could be said to end the gap.
            if events.iter().all(|other| other.times[0] != times[0]) {
                events.push(OnGpu { name, category, times, launch: (random.u8(..8) > 0).then_some(launch) });
            }
        }
        Sketch { operators, synchronisations, events }
    }

    fn events(&self, random: &mut Rng) -> Vec<Value> {
        let mut events = Vec::new();
        for (correlation, event) in (1..).zip(&self.events) {
            events.push(on_gpu(event.category, event.name, random.u32(..3), event.times, correlation));
            events.extend(
                event.launch.map(|call| on_host("cuda_driver", "cuLaunch", call.thread, call.times, correlation)),
            );
        }
        for call in &self.synchronisations {
            events.push(on_host("cuda_runtime", "cudaStreamSynchronize", call.thread, call.times, 0));
        }
        random.shuffle(&mut events);
        for (index, call) in self.operators.iter().enumerate() {
            events.push(on_host("cpu_op", &operator_name(index), call.thread, call.times, 0));
        }
        events
    }

    /// The key of the device's row that this microsecond counts towards, if it is in the span.
    fn key_at(&self, time: i64) -> Option<&'static str> {
        let runs = |names: &[&str]| {
            self.events
                .iter()
                .any(|event| names.contains(&event.name) && (event.times[0]..event.times[1]).contains(&time))
        };
        if runs(&["gemm", "relu", "Memset"]) {
            return Some("compute_us");
        } else if runs(&["ncclSum"]) {
            return Some("exposed_communication_us");
        } else if runs(&["Memcpy"]) {
            return Some("exposed_copy_us");
        }
        let idle_since = self.events.iter().map(|event| event.times[1]).filter(|&end| end <= time).max()?;
        let next = self.events.iter().filter(|event| event.times[0] > time).min_by_key(|event| event.times[0])?;
        let Some(launch) = next.launch else { return Some("unexplained_us") };
        if time >= launch.times[1] {
            return Some("waiting_us");
        }
        let host_part = idle_since..=launch.times[1].min(next.times[0]);
        let waits = self
            .synchronisations
            .iter()
            .filter(|call| call.thread == launch.thread && host_part.contains(&call.times[1]));
        let waited: i64 = waits.map(|call| (idle_since - call.times[0]).max(0)).sum();
        Some(if time - idle_since < waited { "synchronised_us" } else { "launched_late_us" })
    }

    /// Each operator's name, calls and GPU time, by name.
    fn operator_rows(&self) -> Value {
        let mut rows: BTreeMap<String, (BTreeSet<usize>, i64)> = BTreeMap::new();
        for event in &self.events {
            let Some(launch) = event.launch else { continue };
            let enclosing = self.operators.iter().enumerate().filter(|(_, call)| {
                call.thread == launch.thread && call.times[0] <= launch.times[0] && launch.times[1] <= call.times[1]
            });
            if let Some((index, _)) = enclosing.max_by_key(|(_, call)| (call.times[0], -call.times[1])) {
                let (calls, time) = rows.entry(operator_name(index)).or_default();
                calls.insert(index);
                *time += event.times[1] - event.times[0];
            }
        }
        rows.into_iter().map(|(name, (calls, time))| json!([name, calls.len(), time as f64])).collect()
    }
}

#[test]
fn every_microsecond_and_every_launch_is_counted_as_the_oracle_does() {
    let keys = [
        "compute_us",
        "exposed_communication_us",
        "exposed_copy_us",
        "launched_late_us",
        "synchronised_us",
        "waiting_us",
        "unexplained_us",
    ];
    let mut seen = BTreeSet::new();
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let sketch = Sketch::random(&mut random);
        let run = &trace_of(&sketch.events(&mut random)).ask("gpu case")["runs"][0];

        let moments = Vec::from_iter((0..HORIZON).filter_map(|time| sketch.key_at(time)));
        let expected = keys.map(|key| moments.iter().filter(|&&moment| moment == key).count() as f64);
        assert_eq!(pick(&run["devices"], &keys), json!([expected]), "seed {seed}");
        let [busy, idle] = [&expected[..3], &expected[3..]].map(|parts| parts.iter().sum::<f64>());
        let totals = pick(&run["devices"], &["busy_us", "idle_us", "span_us"]);
        assert_eq!(totals, json!([[busy, idle, busy + idle]]), "seed {seed}");
        seen.extend(moments);

        let mut operators = items(&pick(&run["operators"], &["name", "count", "gpu_us"])).to_vec();
        operators.sort_by_key(Value::to_string);
        assert_eq!(json!(operators), sketch.operator_rows(), "seed {seed}");
    }
    assert_eq!(seen, BTreeSet::from(keys));
}
