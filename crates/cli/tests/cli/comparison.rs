use serde_json::{Value, json};

use crate::fixture::{Generation, RECORDS, Sketch};
use crate::support::{Folder, assert_contains, pick};

const COMPARE: &str = "compare case/before case/after";

/// A folder of repeated runs on each side, with these makespans.
fn repeats(before: &[f64], after: &[f64]) -> Folder {
    let folder = Folder::new();
    for (side, makespans) in [("before", before), ("after", after)] {
        for (at, makespan) in makespans.iter().enumerate() {
            let mut run = Sketch::new(1);
            run.task(&[("matmul", 0, 1.0, 1.0 + makespan)], &[]);
            run.write(&folder, &format!("{side}/run{at}/dfx_outputs/"));
        }
    }
    folder
}

fn verdict_and_status(before: &[f64], after: &[f64]) -> (Value, Option<i32>) {
    let folder = repeats(before, after);
    (
        folder.ask(COMPARE)["comparisons"][0]["makespan_us"]["verdict"].clone(),
        folder.run(&format!("{COMPARE} --fail-above 10%")).status.code(),
    )
}

#[test]
fn noise_is_not_a_change_but_is_no_excuse_at_the_gate() {
    assert_eq!(verdict_and_status(&[762.0], &[883.0, 867.0]), (json!("noise"), Some(1)));
    assert_eq!(verdict_and_status(&[762.0, 883.0, 867.0], &[940.0, 1010.0, 890.0]), (json!("noise"), Some(1)));
    assert_eq!(verdict_and_status(&[800.0, 830.0, 815.0], &[810.0, 840.0, 820.0]), (json!("noise"), Some(0)));
    assert_eq!(verdict_and_status(&[762.0, 883.0, 867.0], &[1150.0, 1210.0, 1090.0]), (json!("higher"), Some(1)));
    assert_eq!(verdict_and_status(&[800.0, 802.0, 801.0], &[840.0, 842.0, 841.0]), (json!("higher"), Some(0)));
    assert_eq!(verdict_and_status(&[800.0, 802.0, 801.0], &[600.0, 602.0]), (json!("lower"), Some(0)));
    assert_eq!(verdict_and_status(&[800.0], &[800.0]), (json!("same"), Some(0)));
}

#[test]
fn an_outlier_does_not_hide_a_regression() {
    let (before, after) = ([762.0, 883.0, 867.0], [1200.0, 1250.0, 2400.0]);
    assert_eq!(verdict_and_status(&before, &after), (json!("unconfirmed"), Some(1)));
    let comment = repeats(&before, &after).run(&format!("{COMPARE} --fail-above 10% --markdown")).stdout;
    assert_contains(String::from_utf8_lossy(&comment), "❌ The makespan rose by 93.1%");
}

#[test]
fn a_run_that_cannot_be_read_fails_the_gate() {
    let folder = repeats(&[800.0, 800.0], &[800.0, 800.0]);
    folder.write(&format!("after/run1/dfx_outputs/{RECORDS}"), "{ nonsense");
    assert_eq!(folder.run(&format!("{COMPARE} --fail-above 10%")).status.code(), Some(1));
    assert_eq!(folder.run(COMPARE).status.code(), Some(0));
}

#[test]
fn one_run_a_side_can_fail_the_gate_but_is_called_unconfirmed() {
    assert_eq!(verdict_and_status(&[762.0], &[883.0]), (json!("unconfirmed"), Some(1)));
    let folder = repeats(&[762.0], &[883.0]);
    let (_, reply) = crate::checking::reply(&folder, &format!("{COMPARE} --fail-above 10%"));
    assert_eq!(pick(&reply["findings"], &["code"]), json!(["regression", "single-runs"]));
    assert_eq!(repeats(&[762.0, 770.0], &[883.0]).ask(COMPARE)["findings"], json!([]));
    assert_contains(folder.refusal(&format!("{COMPARE} --fail-above 0.1")), "such as 10%");
}

fn rewritten(new_name: &str) -> Folder {
    let folder = Folder::new();
    Sketch::standard().write(&folder, "before/");
    folder.put(&format!("before/{RECORDS}"), &Sketch::standard().records(Generation::Joined));
    let mut after = Sketch::new(2);
    let first = after.task(&[(new_name, 2, 1.0, 5.0)], &[]);
    after.task(&[("matmul", 0, 6.0, 26.0)], &[first]);
    after.write(&folder, "after/");
    folder
}

#[test]
fn functions_go_by_name_across_generations_and_ids() {
    let comparison = &rewritten("prefetch").ask(COMPARE)["comparisons"][0];
    assert_eq!(
        pick(&comparison["functions"], &["name"]),
        json!(["matmul", "softmax", "fused_mul", "fused_add", "fused_aic", "prefetch"])
    );
    let changes = pick(&pick(&comparison["functions"], &["total_us"]), &["difference", "verdict"]);
    assert_eq!(
        [&changes[0], &changes[1], &changes[5]],
        [&json!([-30.0, "unconfirmed"]), &json!([-15.0, "vanished"]), &json!([4.0, "new"])]
    );
    assert_eq!(comparison["critical_path"]["static_us"]["difference"], -31.5);
    assert_eq!(
        (&comparison["graph"]["edges"]["difference"], &comparison["graph"]["new_dependencies"]),
        (&json!(-2.0), &json!([["prefetch", "matmul"]]))
    );
}

#[test]
fn markdown_keeps_names_as_text() {
    insta::assert_snapshot!(rewritten("a|<b>@team_*x*").text(&format!("{COMPARE} --markdown --top 6")));
}

#[test]
fn ranks_are_compared_with_themselves() {
    let folder = Folder::new();
    ["before/rank0/d0/", "before/rank1/d0/", "after/rank0/d0/", "after/rank1/d0/"]
        .iter()
        .for_each(|it| Sketch::standard().write(&folder, it));
    let reply = folder.ask(COMPARE);
    assert_eq!(pick(&reply["comparisons"], &["name"]), json!(["rank0/d0", "rank1/d0"]));
    assert_eq!(folder.run(&format!("{COMPARE} --strict")).status.code(), Some(0));
    Sketch::standard().write(&folder, "after/rank2/d0/");
    assert_eq!(pick(&folder.ask(COMPARE)["findings"], &["code"]), json!(["unmatched-runs", "unaligned-clocks"]));
}
