//! Many ranks: their summary, and the tree of Parquet that nodes write together.

use std::fs::File;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::{Value, json};

use crate::fixture::Sketch;
use crate::support::{Folder, answer_of, assert_contains, items, pick, repository};

/// Each rank computes for 20 µs and more by its number, the slow one for 100, and all wait until the same end.
fn cluster(ranks: usize, slow: usize, place: impl Fn(usize) -> String) -> Folder {
    let folder = Folder::new();
    for rank in 0..ranks {
        let (mut run, end) = (Sketch::new(1), if rank == slow { 101.0 } else { 21.0 + rank as f64 / 10.0 });
        let computed = run.task(&[("expert", 0, 1.0, end)], &[]);
        run.task(&[("allreduce", 1, end + 1.0, 107.0)], &[computed]);
        run.write(&folder, &place(rank));
    }
    folder
}

fn rows_of(file: &Path) -> Value {
    let value = |field: &Field| match field {
        Field::Null => Value::Null,
        Field::Bool(truth) => json!(truth),
        Field::Long(number) => json!(number),
        Field::Double(number) => json!(number),
        Field::Str(text) => json!(text),
        other => panic!("no column holds {other}"),
    };
    let reader = SerializedFileReader::new(File::open(file).unwrap()).unwrap();
    let footer = &reader.metadata().file_metadata().key_value_metadata().unwrap()[0];
    assert_eq!((footer.key.as_str(), footer.value.as_deref()), ("tilescope.schema_version", Some("1")));
    let row =
        |row: parquet::record::Row| Value::from_iter(row.get_column_iter().map(|(name, it)| (name.clone(), value(it))));
    reader.into_iter().map(|it| row(it.unwrap())).collect()
}

fn paths(reply: &Value) -> Vec<&str> {
    items(&reply["files"]).iter().map(|file| file["path"].as_str().unwrap()).collect()
}

#[test]
fn a_summary_shows_rank_against_function_with_the_straggler_first() {
    let folder = cluster(120, 37, |rank| format!("rank{rank}/d0/"));
    let summary = folder.ask("summary case");
    let dispatch = &summary["dispatches"][0];
    assert_eq!((items(&summary["runs"]).len(), items(&dispatch["ranks"]).len()), (120, 120));
    assert_eq!(pick(&dispatch["functions"], &["name", "median_us"]), json!([["allreduce", 78.95], ["expert", 26.05]]));
    let ranks = pick(&dispatch["ranks"], &["name", "is_straggler", "excess_us", "excess_function", "function_us"]);
    assert_eq!(ranks[0], json!(["rank37/d0", true, 74.0, "expert", [5.0, 100.0]]));
    assert_eq!(ranks[1], json!(["rank119/d0", false, 5.9, "expert", [73.1, 31.9]]));
    assert_eq!(summary["findings"], folder.query(json!({ "kind": "summary" }))["findings"]);
    let text = folder.text("summary case");
    insta::assert_snapshot!(text.split("\n\n").nth(1).unwrap());
}

#[test]
fn nodes_write_their_own_ranks_into_one_tree() {
    let folder = cluster(4, 3, |rank| format!("dfx_outputs/node{}/rank{}/d0/", rank / 2, rank % 2));
    let export = |node| folder.ask(&format!("export case/dfx_outputs/node{node} --out tree.parquet --label a=b"));
    let (first, second) = (export(0), export(1));
    assert!(paths(&first).iter().all(|path| !paths(&second).contains(path)));
    assert_eq!(export(1)["files"], second["files"]);
    let table =
        |name: &str| rows_of(&folder.path(&format!("../tree.parquet/{name}/run=a%3Db%2Fd0/rank=1/node1.parquet")));
    assert_eq!(
        pick(&table("slices"), &["run_name", "function", "core", "start_us", "duration_us", "setup_us"]),
        json!([["node1/rank1/d0", "expert", 0, 0.0, 100.0, 0.2], ["node1/rank1/d0", "allreduce", 1, 101.0, 5.0, 0.2]])
    );
    let (tasks, edges) = (table("tasks"), table("edges"));
    assert_eq!(pick(&tasks, &["task"]), pick(&table("slices"), &["task"]));
    assert_eq!(
        pick(&tasks, &["name", "span_us", "is_on_static_path"]),
        json!([["expert", 100.0, true], ["allreduce", 5.0, true]])
    );
    assert_eq!(pick(&edges, &["pred", "succ", "fate"]), json!([[tasks[0]["task"], tasks[1]["task"], "needed"]]));
}

#[test]
fn launches_and_stages_are_those_of_the_commands() {
    let folder = Folder::new();
    folder.copy("triton-mlp/triton-sm90", "trace");
    let reply = folder.ask("export case --format parquet --out tree --rank 7");
    let [launches, stages] = [0, 1].map(|at| rows_of(&folder.path("..").join(paths(&reply)[at])));
    assert_contains(paths(&reply)[0], "/rank=7/");
    let kernels = folder.ask("kernels case")["kernels"].clone();
    for kernel in items(&kernels) {
        assert_eq!(
            json!(items(&launches).iter().filter(|it| it["hash"] == kernel["hash"]).count()),
            kernel["launches"]
        );
    }
    let listed = folder.ask("passes case")["compilations"].clone();
    let listed = Value::from_iter(items(&listed).iter().flat_map(|it| items(&it["stages"]).to_vec()));
    let keys = ["name", "kind", "status", "changed", "added", "removed"];
    assert_eq!(pick(&stages, &keys), pick(&listed, &keys));
}

#[test]
fn a_trace_of_several_row_groups_is_whole() {
    let folder = Folder::new();
    tilescope_synth::write_chrome_trace(&folder.path("trace.json"), 70_000).unwrap();
    let reply = folder.ask("export case --out tree.parquet");
    assert_eq!(paths(&reply), ["tree.parquet/slices/run=trace.json/rank=__HIVE_DEFAULT_PARTITION__/part.parquet"]);
    let rows = rows_of(&folder.path("..").join(paths(&reply)[0]));
    assert_eq!(json!(items(&rows).len()), folder.ask("functions case")["runs"][0]["slices"]);
}

/// Columns may be added, so only those of version 1 are compared.
#[test]
fn version_1_of_the_tables_is_still_written_and_documented() {
    let folder = cluster(1, 1, |_| "run/".into());
    folder.copy("capture-1", "capture");
    let manual = std::fs::read_to_string(repository().join("docs/reference/parquet.md")).unwrap();
    let reply = folder.ask("export case --out tree.parquet");
    assert_eq!(pick(&reply["files"], &["table"]), json!(["slices", "tasks", "edges", "launches", "stages"]));
    for (file, path) in items(&reply["files"]).iter().zip(paths(&reply)) {
        let table = file["table"].as_str().unwrap();
        let stored =
            rows_of(&repository().join(format!("crates/cli/tests/recorded/exported/tables-1/{table}.parquet")));
        let (now, keys) = (rows_of(&folder.path("..").join(path)), stored[0].as_object().unwrap().keys());
        let keys = Vec::from_iter(keys.map(String::as_str));
        assert_eq!(pick(&now, &keys), pick(&stored, &keys), "{table}");
        let section = manual.split(&format!("\n## `{table}`")).nth(1).unwrap().split("\n#").next().unwrap();
        now[0].as_object().unwrap().keys().for_each(|column| assert_contains(section, &format!("`{column}`")));
    }
}

#[test]
fn the_working_folder_as_a_side_has_none_of_the_runs_outside_it() {
    let folder = cluster(4, 0, |rank| format!("{}/repeat{rank}/", ["before", "after"][rank / 2]));
    let mut server = folder.command("serve --stdio . ../after");
    let catalog = answer_of(server.current_dir(folder.path("before")), json!({ "kind": "catalog" }));
    let sets = &items(&catalog["run_sets"])[..2];
    assert_eq!(Vec::from_iter(sets.iter().map(|set| items(&set["runs"]).len())), [2, 2]);
}
