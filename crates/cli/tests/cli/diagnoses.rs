//! Each finding about speed, on a run that has the problem and on a twin that does not.

use serde_json::{Value, json};

use crate::fixture::Sketch;
use crate::support::{assert_contains, pick};

const CUBES: usize = 8;

/// Independent tasks on all cube cores from `start`, each 20 µs. Returns them, and their end.
fn waves(run: &mut Sketch, name: &str, count: usize, start: f64, after: &[usize]) -> (Vec<usize>, f64) {
    let from = |at: usize| start + 20.4 * (at / CUBES) as f64;
    let tasks = (0..count).map(|at| run.task(&[(name, at % CUBES, from(at), from(at) + 20.0)], after)).collect();
    (tasks, from(count - 1) + 20.0)
}

fn in_waves(count: usize) -> Sketch {
    let mut run = Sketch::new(CUBES);
    waves(&mut run, "matmul", count, 1.0, &[]);
    run
}

/// Tasks that each wait for the last, on `width` vector cores.
fn chain(length: f64, gap: f64, width: usize) -> Sketch {
    let mut run = Sketch::new(CUBES);
    for at in 0..6usize {
        let start = 1.0 + (length + gap) * at as f64;
        let slices: Vec<_> = (0..width).map(|block| ("update", CUBES + block, start, start + length)).collect();
        run.task(&slices, &Vec::from_iter(at.checked_sub(1)));
    }
    run
}

fn found(run: &Sketch, code: &str) -> Value {
    run.folder().finding(code).unwrap_or_default()
}

fn codes(run: &Sketch) -> Value {
    pick(&run.folder().ask("summary case")["findings"], &["code"])
}

#[test]
fn the_greater_bound_is_the_limit() {
    assert_eq!(codes(&in_waves(24)), json!(["bound-by-cores"]));
    let message = "Bound by cube capacity: 60.0 µs of work a core, against a path of 20.0 µs. `matmul` forms a phase of 60.8 µs at 99% cube use.";
    assert_eq!(found(&in_waves(24), "bound-by-cores")["message"], message);
    assert_eq!(codes(&chain(20.0, 0.6, 4)), json!(["bound-by-dependencies"]));
    assert_eq!(found(&chain(20.0, 0.6, 4), "bound-by-dependencies")["at_stake_us"], 120.0);
}

#[test]
fn one_task_whose_waves_fill_the_chip_is_bound_by_cores() {
    let from = |block: usize| 1.0 + 20.4 * (block / CUBES) as f64;
    let mut run = Sketch::new(CUBES);
    run.task(&Vec::from_iter((0..5 * CUBES).map(|at| ("matmul", at % CUBES, from(at), from(at) + 20.0))), &[]);
    assert_eq!(codes(&run), json!(["bound-by-cores"]));
    assert_contains(&found(&run, "bound-by-cores")["message"], "a path of 20.0 µs if no block waited for a core");
}

#[test]
fn a_run_that_is_mostly_stall_says_so() {
    let mut run = Sketch::new(CUBES);
    run.task(&[("first", 0, 1.0, 11.0)], &[]);
    run.task(&[("late", 1, 501.0, 511.0)], &[]);
    assert_eq!(codes(&run), json!(["bound-by-stalls"]));
    assert_contains(&found(&run, "bound-by-stalls")["message"], "500 µs, is before `late`");
    assert!(!run.folder().text("critical-path case").contains("binds"));
    assert_eq!(found(&chain(20.0, 0.6, 4), "bound-by-stalls"), Value::Null);
}

#[test]
fn phases_have_their_own_limits_and_add_up_to_the_run() {
    let mut run = Sketch::new(CUBES);
    let (first, end) = waves(&mut run, "project", 16, 1.0, &[]);
    let lone = run.task(&[("reduce", CUBES, end + 0.5, end + 30.0)], &first);
    let (gates, end) = waves(&mut run, "gate", 16, end + 30.5, &[lone]);
    waves(&mut run, "down", 8, end + 0.4, &gates[..1]);
    let limits = &run.folder().ask("critical-path case")["runs"][0]["limits"];
    let phases = json!([
        [["project"], "cube-cores", 40.4],
        [["reduce"], "dependencies", 30.5],
        [["gate"], "cube-cores", 40.8],
        [["down"], "cube-cores", 20.0]
    ]);
    assert_eq!(pick(&limits["phases"], &["names", "limit", "total_us"]), phases);
}

#[test]
fn a_thin_last_wave() {
    let finding = found(&in_waves(17), "last-wave");
    assert_contains(&finding["message"], "`matmul` puts 17 tasks on 8 cores, so the last wave has only 1");
    assert_eq!((&finding["at_stake_us"], &finding["evidence"]["window_us"]), (&json!(17.5), &json!([40.8, 60.8])));
    assert_contains(&found(&in_waves(11), "last-wave")["message"], "has only 3");
    assert_eq!([16, 20, 5].map(|count| found(&in_waves(count), "last-wave")), [Value::Null, Value::Null, Value::Null]);
}

#[test]
fn a_last_wave_that_other_work_fills_and_nothing_awaits_is_no_problem() {
    let mut run = in_waves(17);
    (1..CUBES).for_each(|core| _ = run.task(&[("filler", core, 41.8, 120.0)], &[]));
    assert_eq!(found(&run, "last-wave"), Value::Null);
    run.task(&[("consumer", CUBES, 62.3, 121.0)], &[16]);
    assert_contains(&found(&run, "last-wave")["message"], "what depends on it waits");
}

#[test]
fn idle_cores_while_work_is_ready() {
    assert_eq!(found(&chain(20.0, 10.2, 4), "idle-while-ready")["at_stake_us"], 50.0);
    assert_eq!(found(&chain(20.0, 0.6, 4), "idle-while-ready"), Value::Null);
}

#[test]
fn tasks_that_cost_more_to_dispatch_than_to_run() {
    assert_contains(&found(&chain(0.4, 1.0, 4), "tiny-tasks")["message"], "runs for 0.40 µs, and costs 0.80 µs");
    assert_eq!(found(&chain(5.0, 1.0, 4), "tiny-tasks"), Value::Null);
}

#[test]
fn a_serial_chain_on_an_empty_chip() {
    let mut run = chain(10.0, 0.6, 1);
    assert_contains(&found(&run, "serial-chain")["message"], "6 tasks of `update`");
    waves(&mut run, "matmul", 24, 1.0, &[]);
    assert_eq!(found(&run, "serial-chain"), Value::Null);
}

#[test]
fn one_block_that_holds_up_the_others() {
    let mut run = chain(20.0, 0.6, 4);
    assert_eq!(found(&run, "uneven-blocks"), Value::Null);
    run.slices.last_mut().unwrap().end += 40.0;
    run.slices.last_mut().unwrap().finish += 40.0;
    let finding = found(&run, "uneven-blocks");
    assert_contains(&finding["message"], "in r1t5 the longest takes 60.0 µs, against a mean of 30.0 µs");
    assert_eq!(pick(&run.folder().ask("summary case")["findings"], &["at_stake_us"]), json!([160.0, 30.0]));
}

#[test]
fn a_name_is_a_wait_only_by_its_own_words() {
    for (name, is_wait) in [("llama2_attn", false), ("score_cvt", false), ("tp_all_reduce", true), ("sendrecv", true)] {
        let folder = crate::support::Folder::recorded("feed-forward/dfx_outputs");
        folder.rewrite("name_map.json", |names| names.replace("gated", name));
        assert_eq!(folder.ask("summary case").to_string().contains("a wait for other ranks"), is_wait, "{name}");
    }
}
