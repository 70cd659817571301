//! `parse` and `info`, which stand in for TritonParse's.

use crate::support::gunzipped;
use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, pick};
use crate::triton::{TRACE, events, ndjson, traced};

fn two_ranks() -> Folder {
    let (events, folder) = (events("sm90"), Folder::new());
    let name =
        |rank: &str, pid: u32| format!("logs/dedicated_log_triton_trace_a_b_rank_{rank}_pid_{pid}_host_c_.ndjson");
    folder.write(&name("none", 7), ndjson(&events[..1])).write(&name("0", 7), ndjson(&events[1..2]));
    folder.write(&name("1", 8), ndjson(&events[events.len() - 2..]));
    folder
}

#[test]
fn a_parsed_trace_reads_as_its_raw_one() {
    let folder = traced(&events("sm90"));
    assert_contains(folder.text("parse case -o out"), "tritonparse log file list: /");
    let [raw, parsed] = ["case", "out"].map(|path| folder.ask(&format!("kernels {path} --lines --launches")));
    assert_eq!(parsed["tunings"], raw["tunings"]);
    assert_eq!(
        parsed["kernels"].to_string().replace("\"build\":\"out\"", "\"build\":\"case\""),
        raw["kernels"].to_string()
    );

    let text = gunzipped(folder.path("../out").join(TRACE.replace(".ndjson", "_mapped.ndjson.gz")));
    let written = Vec::from_iter(text.lines().map(|line| line.parse::<Value>().unwrap()));
    let maps =
        &written.iter().find(|it| it["payload"]["metadata"]["name"] == "mix").unwrap()["payload"]["source_mappings"];
    assert_eq!((&maps["ptx"]["62"]["line"], &maps["ptx"]["62"]["inlined_at_line"]), (&json!(8), &json!(33)));
    assert_contains(&maps["python"]["33"]["ptx_lines"], "\"62\"");
    assert_eq!(written.iter().filter(|it| it["event_type"] == "launch_diff").count(), 6);
}

#[test]
fn ranks_and_names_choose_what_is_written() {
    let folder = two_ranks();
    let kernels = |options: &str| {
        folder.text(&format!("parse case/logs -o out --overwrite {options}"));
        pick(&folder.ask("kernels out")["kernels"], &["name", "rank", "launches"])
    };
    assert_eq!(kernels("--all-ranks"), json!([["project", 0, 1], ["mix", 1, 1]]));
    assert_eq!(kernels("-r 1"), json!([["mix", 1, 1]]));
    assert_eq!(kernels("--kernel-allowlist pro*,other"), json!([["project", 0, 1]]));
    assert_eq!(kernels("--no-pre-init-attribution --rank none"), json!([["project", null, 0]]));
}

#[test]
fn only_an_earlier_result_is_replaced() {
    let folder = two_ranks();
    folder.write("notes/keep.txt", "mine").text("parse case/logs -o out");
    assert_contains(folder.refusal("parse case/logs -o out"), "--overwrite");
    assert_contains(folder.refusal("parse case/logs -o case --overwrite"), "holds the input");
    assert_contains(folder.refusal("parse case/logs -o case/notes --overwrite"), "not a parsed trace");
    assert_eq!(folder.read("notes/keep.txt"), "mine");
}

#[test]
fn info_numbers_launches_by_name_and_line() {
    let folder = traced(&events("sm90"));
    assert_eq!(pick(&folder.ask("info case")["kernels"], &["name", "launches"]), json!([["mix", 6], ["project", 4]]));
    assert_contains(
        folder.text("info case --kernel mix --args-list a.shape[0]=192"),
        &format!("-\n  id=  3  line    12  grid=[1]\n{}\nTotal: 1 of 6 launches.\n", "-".repeat(60)),
    );
    assert_contains(folder.refusal("info case --kernel proj"), "found project and mix");
}
