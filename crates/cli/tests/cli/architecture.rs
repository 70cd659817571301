//! The rules of `docs/architecture.md` that a program can check.

use crate::support::{inflated, recording_in};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value;
use tilescope_workspace::{InPage, Query};

use crate::support::{Folder, items, repository};

type Uses = BTreeMap<String, BTreeSet<String>>;

fn names_in_code_font(cell: &str) -> BTreeSet<String> {
    cell.split('`').skip(1).step_by(2).map(String::from).collect()
}

/// By crate, from the column "May use".
fn allowed_uses() -> Uses {
    let page = std::fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let mut allowed = Uses::new();
    for row in page.lines().filter_map(|line| line.strip_prefix("| `crates/")) {
        let cells = Vec::from_iter(row.split('|'));
        allowed.insert(cells[0].trim().trim_end_matches('`').into(), names_in_code_font(cells[2]));
    }
    allowed
}

fn actual_uses() -> Uses {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let output = cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(repository()).output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let crates = repository().join("crates").canonicalize().unwrap();
    // A crate in another's folder is a part of that one.
    let crate_at = |path: &Value| {
        let path = PathBuf::from(path.as_str()?).canonicalize().ok()?;
        Some(path.strip_prefix(&crates).ok()?.iter().next()?.to_str()?.to_owned())
    };
    let mut uses = Uses::new();
    for package in items(&metadata["packages"]) {
        let name = crate_at(&package["manifest_path"]).unwrap();
        let needed = items(&package["dependencies"]).iter().filter(|dependency| dependency["kind"] != "dev");
        let own = needed.filter_map(|dependency| crate_at(&dependency["path"])).filter(|used| used != "typescript");
        uses.entry(name).or_default().extend(own);
    }
    uses
}

#[test]
fn each_crate_uses_the_crates_that_the_page_lists_for_it() {
    assert_eq!(actual_uses(), allowed_uses());
}

/// The lines of a crate's source that hold one of `words`, each with its file.
fn lines_with(name: &str, words: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    let files = walkdir::WalkDir::new(repository().join("crates").join(name).join("src"));
    for file in files.into_iter().map(Result::unwrap).filter(|file| file.path().extension() == Some("rs".as_ref())) {
        for line in std::fs::read_to_string(file.path()).unwrap().lines() {
            if words.iter().any(|word| line.contains(word)) {
                found.push(format!("{}: {line}", file.path().display()));
            }
        }
    }
    found
}

#[test]
fn the_crates_that_compute_touch_no_file_process_or_socket() {
    let outside = ["std::fs", " fs::", "std::process", "std::net", "std::env", ".exists()", ".canonicalize()"];
    assert!(!lines_with("output", &outside).is_empty());
    for name in ["model", "syntax", "simd", "ir", "probes", "sync", "layouts", "analysis", "semantics", "compiler"] {
        assert_eq!(lines_with(name, &outside), [""; 0]);
    }
}

#[test]
fn what_follows_the_readers_names_no_producer_s_folder() {
    assert!(!lines_with("formats", &["producers::"]).is_empty());
    for name in ["discovery", "workspace", "session", "server"] {
        let mut lines = lines_with(name, &["producers::"]);
        lines.retain(|line| !line.contains("PRODUCERS") && !line.contains("producers::kinds"));
        assert_eq!(lines, [""; 0]);
    }
}

/// The kinds of the requests that a page of all the examples can answer.
fn kinds_in_a_page() -> BTreeSet<String> {
    let folder = Folder::new();
    for example in ["decode", "decode-tuned", "feed-forward", "mlp-cycles", "serving", "triton-mlp"] {
        folder.copy(example, example);
    }
    folder.copy("device", "device").copy("gpu", "gpu").copy("rotation", "rotation").text("export case --out page.html");
    let index = inflated(&recording_in(&folder.read("../page.html"))["index"]);
    let answered = index.lines().map(|line| line.rsplit_once('\t').unwrap()).filter(|(_, line)| !line.starts_with('-'));
    answered.map(|(query, _)| query.parse::<Value>().unwrap()["kind"].as_str().unwrap().into()).collect()
}

#[test]
fn a_page_answers_each_kind_of_request_or_says_why_not() {
    let answered = kinds_in_a_page();
    for kind in Query::kinds() {
        let is_promised = matches!(kind.in_page, InPage::Listed { .. } | InPage::Ranked);
        assert_eq!(answered.contains(&kind.name), is_promised, "{}", kind.name);
        if matches!(kind.in_page, InPage::Never) {
            assert!(kind.needs_binary.is_some(), "{}", kind.name);
        }
    }
}
