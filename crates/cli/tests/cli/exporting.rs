//! Traces, graphs and CSV for other programs, and what `export` refuses. The page itself is tested in a browser.

use serde_json::{Value, json};

use crate::fixture::Sketch;
use crate::support::{Folder, assert_contains, items, pick, row};

/// `a` leads to `b` and `c`, and `b` to `c`, so that one edge is implied.
fn triangle(names: [&str; 3]) -> Sketch {
    let mut run = Sketch::new(1);
    let first = run.task(&[(names[0], 0, 1.0, 11.0)], &[]);
    let second = run.task(&[(names[1], 1, 12.0, 17.5), (names[1], 2, 12.0, 15.0)], &[first]);
    run.task(&[(names[2], 0, 20.0, 22.0)], &[first, second]);
    run
}

fn written(folder: &Folder, name: &str, options: &str) -> String {
    folder.text(format!("export case --out {name} {options}").trim());
    folder.read(&format!("../{name}"))
}

#[test]
fn a_perfetto_trace_has_each_slice_and_a_flow_for_each_edge() {
    let folder = triangle(["a", "b", "c"]).folder();
    let trace: Value = serde_json::from_str(&written(&folder, "trace.json", "")).unwrap();
    let events = |phase: &'static str| items(&trace["traceEvents"]).iter().filter(move |event| event["ph"] == phase);
    let slice_at = |end: &Value| events("X").find(|it| ["tid", "ts"].iter().all(|key| it[key] == end[key])).unwrap();
    let ends = events("s").zip(events("f")).inspect(|(from, to)| assert_eq!(from["id"], to["id"]));
    let flows = ends.map(|(from, to)| json!([slice_at(from)["name"], slice_at(to)["name"], slice_at(from)["dur"]]));
    assert_eq!(Value::from_iter(flows), json!([["a", "b", 10.0], ["a", "c", 10.0], ["b", "c", 5.5]]));

    let workers = events("M").filter(|it| it["args"]["name"].as_str().is_some_and(|it| it.starts_with("Worker View")));
    let workers = Vec::from_iter(workers.map(|it| &it["pid"]));
    let on_cores = Value::from_iter(events("X").filter(|it| workers.contains(&&it["pid"])).cloned());
    assert_eq!(pick(&on_cores, &["name", "dur"]), json!([["a", 10.0], ["c", 2.0], ["b", 5.5], ["b", 3.0]]));
    let named = |name: &str| events("X").filter(|it| it["name"] == name).count();
    assert_eq!([named("a"), named("a (scheduled)")], [1, 1]);
    assert_eq!((&on_cores[0]["args"]["setup_us"], &on_cores[0]["args"]["task"]), (&json!(0.2), &json!("r1t0")));
}

#[test]
fn a_chrome_trace_keeps_its_nesting_counters_and_flows() {
    let slice =
        |name, tid, ts: f64, dur: f64| json!({ "ph": "X", "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur });
    let end = |ph, tid, ts| json!({ "ph": ph, "name": "launch", "cat": "c", "id": 1, "bp": "e", "pid": 1, "tid": tid, "ts": ts });
    let counter = json!({ "ph": "C", "name": "bytes", "pid": 1, "ts": 3, "args": { "value": 7 } });
    let events = [
        slice("outer", 1, 0.0, 10.0),
        slice("inner", 1, 2.001, 3.0),
        slice("far", 2, 20.0, 1.0),
        end("s", 1, 3),
        end("f", 2, 20),
        counter,
    ];
    let folder = Folder::with("trace.json", &json!(events));
    let text = written(&folder, "copy.json", "");
    let copy = Folder::with("trace.json", &serde_json::from_str(&text).unwrap());
    let table = |it: &Folder| pick(&it.ask("functions case")["runs"][0]["functions"], &["name", "total_us", "self_us"]);
    assert_eq!(table(&copy), table(&folder));
    assert_eq!(
        pick(&copy.first_slice("trace.json", "inner")["links"], &["name", "other_name"]),
        json!([["launch", "far"]])
    );
    assert_contains(&text, r#""ts":2.001,"#);
    assert_contains(&text, r#""args":{"value":7.0}"#);
}

#[test]
fn a_graph_keeps_names_as_text_and_marks_implied_edges() {
    let folder = triangle(["say \"x\"]; evil", "back\\N &amp;", "line\nbreak"]).folder();
    insta::assert_snapshot!(written(&folder, "graph.dot", ""));
    assert_eq!(written(&folder, "graph.gv", "--edges reduced").matches(" -> ").count(), 2);
    triangle(["a", "b", "c"]).write(&folder, "other/");
    assert_contains(folder.refusal("export case --out graph.dot"), "choose with --run");
    assert_contains(written(&folder, "graph.dot", "--run other"), "label=\"a\\n");
}

#[test]
fn no_cell_of_csv_is_a_formula() {
    let folder = triangle(["=SUM(A1,\"x\")", " -1;@b", "\u{1b}[2J"]).folder();
    for text in [written(&folder, "slices.csv", ""), folder.text("functions case --csv functions")] {
        for cell in [r#","'=SUM(A1,""x"")","#, ", '-1;'@b,", r",\u{1b}[2J,"] {
            assert_contains(&text, cell);
        }
    }
    let edges = written(&folder, "edges.csv", "--table edges");
    assert_eq!(edges.lines().next(), Some("rank,run_name,pred,succ,sources,fate"));
    assert_eq!(edges.lines().filter(|line| line.ends_with(",redundant")).count(), 1);
}

#[test]
fn cycles_have_no_times_unless_their_rate_is_known() {
    let folder = Folder::new();
    folder.write("run.log", "_Add took 500 cycles\n");
    assert_contains(written(&folder, "slices.csv", ""), ",_Add,,,,,,,0,500,\n");
    assert_contains(written(&folder, "slices.csv", "--clock-hz 5M"), ",_Add,,0,100,");
}

#[test]
fn any_list_of_any_command_is_csv_with_the_names_of_what_it_lies_in() {
    let folder = Folder::new();
    folder.copy("feed-forward", "build");
    let (text, reply) = (folder.text("memory case --csv buffers"), folder.ask("memory case"));
    let buffers = items(&reply["memory"]).iter().map(|map| items(&map["buffers"]).len());
    assert_eq!(text.lines().count(), 1 + buffers.sum::<usize>());
    assert!(
        text.starts_with("memory.build,memory.compilation,memory.function,memory.space,name,base,offset,size,"),
        "{text}"
    );
    assert!(text.lines().next().unwrap().ends_with(",source.file,source.line"));
    let map = items(&reply["memory"]).iter().find(|map| map["function"] == "rms_norm").unwrap();
    let tile = row(&map["buffers"], "unit__tile");
    assert_contains(
        &text,
        &format!("build,0,rms_norm,Vec,unit__tile,{},{},", tile["base"].as_str().unwrap(), tile["offset"]),
    );
    assert_contains(folder.refusal("passes case --csv stage"), "compilations.stages");
    assert_contains(folder.refusal("scheduling case --csv rows"), "runs.chains.rows");
    assert_contains(folder.text("scheduling case --csv longest_setups"), "runs.name,");
    assert_contains(folder.refusal("open case --csv runs"), "needs a command that prints");
}

#[test]
fn in_csv_a_list_within_a_nameless_row_has_that_row_s_number() {
    let folder = Folder::new();
    folder.copy("decode", "run");
    let chains = folder.ask("scheduling case")["runs"][0]["chains"]["rows"].take();
    let mut expected = Vec::new();
    for (number, chain) in (1..).zip(items(&chains)) {
        expected.extend(items(&chain["tasks"]).iter().map(|task| format!("{number},{}", task["id"].as_str().unwrap())));
    }
    assert!(items(&chains).len() > 1);
    let text = folder.text("scheduling case --csv chains.rows.tasks");
    let rows = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(','))[1..3].join(",")));
    assert_eq!(rows[0], "rows.number,id");
    assert_eq!(rows[1..], expected);
}

#[test]
fn a_page_names_its_sources_first_and_says_what_it_lacks() {
    let folder = Folder::new();
    folder.copy("rotation", "build");
    let output = folder.run("export case --out page.html");
    assert_contains(String::from_utf8(output.stderr).unwrap(), "build/kernel.py\n");
    assert_contains(folder.refusal("export case --format html --out case/build/kernel.py"), "is one of the inputs");
    let whole = folder.ask("export case --out page.html --no-source");
    assert_eq!(pick(&json!([whole]), &["sources", "left_out", "findings"]), json!([[[], [], []]]));

    tilescope_synth::write_chrome_trace(&folder.path("trace.json"), 50_000).unwrap();
    let cut = folder.ask("export case/trace.json --out page.html --max-size 1M");
    assert_eq!(pick(&cut["findings"], &["code"]), json!(["incomplete-page"]));
    assert!(cut["files"][0]["bytes"].as_u64().unwrap() < 1 << 20);
}

#[test]
fn what_cannot_be_written_is_refused() {
    let folder = triangle(["a", "b", "c"]).folder();
    for (options, reason) in [
        ("--out x.txt", "end the name in .html"),
        ("--out - --format csv", "not to standard output"),
        ("--out slices.csv --csv slices", "choose with --table"),
        ("--out x.csv --no-source", "--no-source does not apply to the format csv"),
        ("--out case/deps.json", "is one of the inputs"),
        ("--out x.csv --table stages", "there is no compiler output"),
        ("--out x.parquet --table launches", "there are no rows"),
        ("--out case/deps.json/x.html", "cannot write"),
        ("--out case/deps.json --format parquet", "cannot write"),
        ("--out x.html --max-size 10K", "at least 1M"),
    ] {
        assert_contains(folder.refusal(&format!("export case {options}")), reason);
    }
    assert_eq!(folder.path("..").read_dir().unwrap().count(), 1);
}

#[test]
fn a_record_of_the_build_never_replaces_a_file_of_its_run() {
    let folder = Folder::recorded("feed-forward");
    let graph = folder.read("dfx_outputs/deps.json");
    assert_contains(folder.refusal("export case --format tltrace --out case/dfx_outputs/deps.json"), "input");
    assert_eq!(folder.read("dfx_outputs/deps.json"), graph);
}

#[test]
fn a_rank_that_is_exported_again_keeps_no_table_of_its_old_run() {
    let folder = Folder::recorded("feed-forward");
    let has_edges = || {
        folder.text("export case/dfx_outputs --format parquet --label nightly --out tables");
        folder.path("../tables/edges").exists()
    };
    assert!(has_edges());
    folder.remove("dfx_outputs/deps.json");
    assert!(!has_edges());
}

#[test]
fn a_table_is_not_chosen_by_a_name_of_the_other_kind() {
    let folder = Folder::recorded("feed-forward");
    assert_contains(folder.refusal("export case --table stages --run case --out a.csv"), "are of builds");
    assert_contains(folder.refusal("export case --table slices --build case --out a.csv"), "are of runs");
}

#[test]
fn a_record_of_a_capture_names_the_version_of_python() {
    let folder = Folder::recorded("tilelang-softmax");
    folder.text("export case --out run.tltrace.json");
    let record: Value = serde_json::from_str(&folder.read("../run.tltrace.json")).unwrap();
    assert!(record["environment"]["python"].as_str().unwrap().starts_with("3."), "{}", record["environment"]);
}
