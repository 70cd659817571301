//! `compare --fail-above` passes only what it has compared like with like.

use crate::support::Folder;

/// Copies some files of an example's run.
fn put_run(folder: &Folder, place: &str, names: &[&str]) {
    for name in names {
        let example = crate::support::repository().join("examples/feed-forward/dfx_outputs").join(name);
        folder.write(&format!("{place}/{name}"), std::fs::read(example).unwrap());
    }
}

const WHOLE: [&str; 2] = ["chip_swimlane_records.json", "deps.json"];

fn gate(folder: &Folder) -> Option<i32> {
    folder.run("compare case/before case/after --fail-above 5%").status.code()
}

#[test]
fn one_dispatch_does_not_stand_in_for_another() {
    for (dispatch, status) in [("d0", 0), ("d1", 1)] {
        let folder = Folder::new();
        put_run(&folder, "before/rank0/d0", &WHOLE);
        put_run(&folder, &format!("after/rank0/{dispatch}"), &WHOLE);
        assert_eq!(gate(&folder), Some(status));
    }
}

#[test]
fn a_graph_that_was_recorded_apart_does_not_excuse_a_crashed_repeat() {
    let folder = Folder::new();
    for side in ["before", "after"] {
        put_run(&folder, &format!("{side}/first"), &WHOLE);
        put_run(&folder, &format!("{side}/graph"), &["deps.json"]);
    }
    assert_eq!(gate(&folder), Some(0));
    put_run(&folder, "after/second", &["deps.json"]);
    assert_eq!(gate(&folder), Some(1));
}
