//! Each finding, with a planted fault and its clean twin.

mod common;

use common::{codes, faults, kernel};
use tilescope_model::Code::{FlagLeftSet, NeedlessSync, PipeDeadlock, PipeHazard, SyncUnchecked};
use tilescope_sync::check;

const SET: &str = "set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);";
const WAIT: &str = "wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);";

fn sync(source: &str, waiter: &str) -> String {
    format!("set_flag(PIPE_{source}, PIPE_{waiter}, EVENT_ID1); wait_flag(PIPE_{source}, PIPE_{waiter}, EVENT_ID1);")
}

#[track_caller]
fn assert_twins(faulty: &str, clean: &str) {
    assert_eq!(codes(&kernel(faulty)), [PipeHazard]);
    assert_eq!(faults(&kernel(clean)), []);
}

#[test]
fn a_hazard_names_both_lines_the_buffer_and_the_remedy() {
    let text = include_str!("kernels/missing_wait.cpp");
    let report = check("missing_wait.cpp", text, None);
    assert_eq!(report.functions, 1);
    let [finding] = &report.findings[..] else { panic!("{:#?}", report.findings) };
    assert_eq!(
        finding.message,
        "In `double_rows`, `TLOAD` at line 17 (pipe MTE2) writes bytes 0 to 1023 of Vec while `TADD` at line 21 \
         (pipe V), from an earlier trip or call, may still be reading there."
    );
    assert_eq!(finding.location.as_ref().unwrap().line, Some(17));
    assert!(finding.remedy.as_ref().unwrap().contains("`set_flag(PIPE_V, PIPE_MTE2, id)` after line 21"));
    assert_eq!(faults(&text.replace("TLOAD(", &format!("{} TLOAD(", sync("V", "MTE2")))), []);
}

#[test]
fn a_hazard_names_the_loop_that_makes_no_trip() {
    let text = format!("TLOAD(a, in);\nfor (int i = 0; i < n; ++i) {{ {SET} {WAIT} }}\nTABS(b, a);");
    assert!(faults(&kernel(&text))[0].message.contains("when the loop at line 2 makes no trip"));
    assert_twins(&text, &format!("if (n < 1) return; {text}"));
}

#[test]
fn both_arms_of_a_branch_are_followed() {
    let text = format!("TLOAD(a, in);\nif (n) {{ {SET} {WAIT} }} else {{ }}\nTABS(b, a);");
    assert!(faults(&kernel(&text))[0].message.contains("the condition at line 2 is false"));
    assert_twins(&text, &text.replace("{ }", "{ pipe_barrier(PIPE_ALL); }"));
}

#[test]
fn tests_of_one_value_go_together() {
    let text = format!("TLOAD(a, in); if (n > 2) {SET} if (n >= 3) {{ {WAIT} TABS(b, a); }}");
    assert_eq!(faults(&kernel(&text)), []);
    assert_eq!(codes(&kernel(&text.replace("n >= 3", "n >= 2"))), [PipeDeadlock]);
    assert_eq!(codes(&kernel(&text.replace("n >= 3", "m >= 3"))), [PipeDeadlock, FlagLeftSet]);
}

#[test]
fn only_addresses_say_which_tiles_overlap() {
    assert_twins("TASSIGN(b, 224); TLOAD(a, in); TABS(c, b);", "TLOAD(a, in); TABS(c, b);");
    let halves = "Tile<TileType::Vec, float, 4, 16, BLayout::RowMajor, 4, 8> left, right; \
                  TASSIGN(left, 1024); TASSIGN(right, 1056); TLOAD(left, in); TABS(right, right);";
    assert_twins(&halves.replace("1056", "1088"), halves);
}

#[test]
fn order_is_transitive() {
    let through_v = format!("TLOAD(a, in); {} {} TSTORE(out, a);", sync("MTE2", "V"), sync("V", "MTE3"));
    let backwards = format!("TLOAD(a, in); {} {} TSTORE(out, a);", sync("V", "MTE3"), sync("MTE2", "V"));
    assert_twins(&backwards, &through_v);
}

#[test]
fn a_wait_of_the_scalar_pipe_holds_up_all() {
    assert_twins("TSTORE(out, a); TLOAD(a, in);", "TSTORE(out, a); pipe_sync(); TLOAD(a, in);");
    assert_twins("a.SetValue(0, 1.0f); TABS(b, a);", &format!("a.SetValue(0, 1.0f); {} TABS(b, a);", sync("S", "V")));
}

#[test]
fn a_store_must_end_before_its_window_is_loaded() {
    let text = "Window part(y + 32); TSTORE(out, a); TLOAD(b, part);";
    assert_twins(text, &text.replace("32", "64"));
}

#[test]
fn the_vector_pipe_needs_barriers_on_a2a3() {
    let chain = "TABS(b, a); TEXP(c, b);";
    assert_twins(chain, "TABS(b, a); pipe_barrier(PIPE_V); TEXP(c, b);");
    assert_eq!(check("kernel.cpp", &kernel(chain), Some(tilescope_model::Platform::A5)).findings, []);
    assert_eq!(check("a5/kernel.cpp", &kernel(chain), None).findings, []);
    for include in ["#include <a5/tiles.hpp>", "#include \"a5/tiles.hpp\"", "#include <pto/a5/tiles.hpp>"] {
        assert_eq!(check("kernel.cpp", &format!("{include}\n{}", kernel(chain)), None).findings, [], "{include}");
    }
    let long = "Tile<TileType::Vec, float, 16, 64> t; TASSIGN(t, 0); TABS(t, t); TEXP(t, t);";
    assert_twins(&long.replace("16", "15"), long);
}

#[test]
fn a_reduction_writes_its_scratch_tile() {
    assert_twins("TSTORE(out, c); TROWSUM(b, a, c);", "TSTORE(out, a); TROWSUM(b, a, c);");
}

#[test]
fn the_cube_has_its_own_pipes_and_buffers() {
    let steps = [
        "Tile<TileType::Mat, half, 16, 16> staged; TileLeft<half, 16, 16> left; TileRight<half, 16, 16> right; \
         TileAcc<float, 16, 16> sum; TASSIGN(staged, 0); TASSIGN(left, 0); TASSIGN(right, 0); TASSIGN(sum, 0); \
         TLOAD(staged, in);",
        &sync("MTE2", "MTE1"),
        "TMOV(left, staged); TMOV(right, staged);",
        &sync("MTE1", "M"),
        "TMATMUL(sum, left, right);",
        &sync("M", "FIX"),
        "TSTORE(out, sum);",
    ];
    for missing in [1, 3, 5] {
        assert_twins(&steps.concat().replace(steps[missing], ""), &steps.concat());
    }
}

#[test]
fn a_queue_pops_into_its_slots_in_turn() {
    let text = format!(
        "auto queue = TPipe<0, Direction::DIR_C2V, 256, 2, 2>(x, 4096, 0); Row popped; \
         TPOP(queue, popped); {SET} {WAIT} TABS(a, popped); TPOP(queue, popped);"
    );
    assert_twins(&format!("{text} TPOP(queue, popped);"), &text);
}

#[test]
fn an_empty_tile_has_no_hazard() {
    let text = "TLOAD(a, in); TABS(b, a);";
    assert_twins(text, &format!("a.SetValidShape(0, 0); {text}"));
}

#[test]
fn a_wait_with_no_set_is_a_deadlock() {
    let text = format!("\nfor (int i = 0; i < n; ++i) {{\n{WAIT} {SET} }} {WAIT}");
    let found = faults(&kernel(&text));
    assert_eq!((found.len(), found[0].code), (1, PipeDeadlock));
    assert_eq!(found[0].location.as_ref().unwrap().line, Some(3));
    assert_eq!(faults(&kernel(&format!("{SET} {text}"))), []);
}

#[test]
fn a_wait_before_its_set_hangs_only_if_it_holds_that_set_up() {
    assert_eq!(codes(&kernel(&format!("{WAIT} {} {SET}", sync("V", "MTE2")))), [PipeDeadlock]);
    assert_eq!(codes(&kernel(&format!("{WAIT} {SET}"))), [SyncUnchecked]);
}

#[test]
fn a_set_with_no_wait_is_left() {
    assert_eq!(codes(&kernel(&format!("{SET} if (n) return; {WAIT}"))), [FlagLeftSet]);
    assert_eq!(codes(&kernel(&format!("for (int i = 0; i < 500; ++i) {SET}"))), [FlagLeftSet]);
    assert_eq!(faults(&kernel(&format!("if (n) return; {SET} {WAIT}"))), []);
}

#[test]
fn needless_barriers_that_are_not_named_are_counted() {
    let barriers = "pipe_barrier(PIPE_V);\n".repeat(15);
    let findings = check("kernel.cpp", &kernel(&format!("TABS(b, a);\n{barriers}")), None).findings;
    assert_eq!((findings[0].code, findings[0].count), (NeedlessSync, Some(15)));
    assert!(findings[0].message.ends_with("; and 3 more groups."), "{}", findings[0].message);
}

#[test]
fn of_two_equal_waits_only_one_is_needless() {
    let twice = format!("TLOAD(a, in);\n{SET}\n{WAIT}\n{SET}\n{WAIT}\nTABS(b, a);\npipe_barrier(PIPE_V);\nTABS(c, a);");
    let findings = check("kernel.cpp", &kernel(&twice), None).findings;
    assert_eq!((findings.len(), findings[0].code), (1, NeedlessSync));
    assert!(findings[0].message.ends_with(": lines 2 and 3; line 7."), "{}", findings[0].message);
    let once = format!("TLOAD(a, in);\n{SET}\n{WAIT}\nTABS(b, a);\npipe_barrier(PIPE_V);\nTABS(c, b);");
    assert_eq!(check("kernel.cpp", &kernel(&once), None).findings, []);
}

#[test]
fn a_wait_that_may_guard_global_memory_is_not_needless() {
    let text = format!("Window other(y + n); TSTORE(out, a);\n{}\nTLOAD(b, other);", sync("MTE3", "MTE2"));
    assert_eq!(check("kernel.cpp", &kernel(&text), None).findings, []);
}
