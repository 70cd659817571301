//! What a page would ask about a sample, so that damage reaches the analyses too.

use serde_json::{Value, json};

use crate::support::{Folder, items};

fn of_run(run: &Value, has_graph: bool) -> Vec<Value> {
    let kinds = ["overview", "functions", "gpu", "workers", "deps", "critical_path", "scheduling", "cycles"];
    let mut queries = Vec::from_iter(kinds.map(|kind| json!({ "kind": kind, "run": run })));
    for scope in ["functions", "tasks"].iter().filter(|_| has_graph) {
        let options = json!({ "scope": scope, "focus": null, "depth": 2, "mode": "reduced-df", "allocations": true });
        queries.push(json!({ "kind": "picture", "run": run, "options": options }));
    }
    queries.extend(["4294967298", "8589934593"].map(|task| json!({ "kind": "task", "run": run, "task": task })));
    queries.push(json!({ "kind": "critical_path", "run": run, "scale": [{ "function": "softmax", "factor": 0.5 }] }));
    queries
}

fn of_board(board: &Value, run: &Value) -> Vec<Value> {
    let tile = |level| json!({ "kind": "tile", "board": board, "key": { "band": 0, "level": level, "column": 0 } });
    let slice = |track| json!({ "kind": "slice", "board": board, "slice": { "run": run, "track": track, "index": 0 } });
    let others = [
        json!({ "kind": "layout", "board": board }),
        json!({ "kind": "range", "board": board, "start_ns": 0, "end_ns": 1 << 30, "lanes": null }),
        json!({ "kind": "search", "board": board, "highlight": { "search": "a" }, "position": 1 }),
        json!({ "kind": "path_arrows", "board": board, "run": run, "path": "observed" }),
    ];
    [0, 4, 10, 20].map(tile).into_iter().chain((0..6).map(slice)).chain(others).collect()
}

fn of_kernel(folder: &Folder, kernel: Value) -> Vec<Value> {
    let focus = json!({ "function": null, "ignores_numbering": true });
    let stages = json!({ "kind": "stages", "kernel": kernel, "focus": focus });
    let count = items(&folder.query(stages.clone())["stages"]).len();
    let mut queries = vec![
        stages,
        json!({ "kind": "kernel_details", "kernel": kernel }),
        json!({ "kind": "memory", "build": kernel["build"], "compilation": kernel["compilation"] }),
        json!({ "kind": "launches", "kernel": kernel, "filter": "", "start": 0, "count": 9 }),
        json!({ "kind": "launch", "kernel": kernel, "position": 0 }),
        json!({ "kind": "reproducer", "kernel": kernel, "position": 0 }),
    ];
    for stage in (0..count).step_by(count.div_ceil(8).max(1)) {
        let at = json!({ "build": kernel["build"], "compilation": kernel["compilation"], "stage": stage });
        queries.extend([
            json!({ "kind": "text", "at": at, "baseline": "input", "focus": focus }),
            json!({ "kind": "source_map", "at": at, "side": "output" }),
            json!({ "kind": "tiles", "at": at, "side": "output" }),
            json!({ "kind": "history", "at": at, "side": "output", "line": 9 }),
        ]);
    }
    queries
}

/// As lines for `serve --stdio`.
pub fn requests(folder: &Folder) -> String {
    let catalog = folder.query(json!({ "kind": "catalog" }));
    let mut queries = Vec::from_iter(["catalog", "summary", "marks"].map(|kind| json!({ "kind": kind })));
    queries.extend(items(&catalog["entries"]).iter().flat_map(|it| of_run(&it["name"], it["has_graph"] == true)));
    queries.extend(items(&catalog["boards"]).iter().flat_map(|it| of_board(&it["id"], &it["runs"][0])));
    for build in items(&catalog["builds"]).iter().map(|it| &it["name"]) {
        queries.extend(["build", "kernels"].map(|kind| json!({ "kind": kind, "build": build })));
        let count = items(&folder.query(json!({ "kind": "build", "build": build }))["compilations"]).len();
        queries
            .extend((0..count.min(3)).flat_map(|at| of_kernel(folder, json!({ "build": build, "compilation": at }))));
    }
    queries
        .iter()
        .zip(1..)
        .map(|(query, id)| format!("{}\n", json!({ "type": "query", "id": id, "query": query })))
        .collect()
}
