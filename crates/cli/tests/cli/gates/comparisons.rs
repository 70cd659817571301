//! `compare --fail-above` passes only what it has compared like with like.

use crate::support::Folder;

/// Copies some files of an example's run.
fn put_run(folder: &Folder, place: &str, names: &[&str]) {
    for name in names {
        folder.copy(&format!("feed-forward/dfx_outputs/{name}"), &format!("{place}/{name}"));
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

#[test]
fn a_snapshot_that_fails_only_when_it_is_read_fails_the_gate() {
    let folder = Folder::new();
    folder.copy("feed-forward", "old").copy("feed-forward", "new");
    let line = "compare case/old case/new --fail-above 5%";
    assert_eq!(super::faults(&folder, line).0, 0);
    let last = folder.files().into_iter().rfind(|name| name.starts_with("new/passes_dump")).unwrap();
    let mut packed = crate::support::gzip(folder.read(&last).as_bytes());
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    folder.write(&last, packed);
    assert_eq!(super::faults(&folder, line).0, 1);
}
