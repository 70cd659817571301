//! What the repository says of itself stays true.

use tilescope_model::Code;

use crate::support::{Folder, repository};

#[test]
fn every_finding_is_documented_with_its_severity() {
    let manual = std::fs::read_to_string(repository().join("docs/findings.md")).unwrap();
    let rows = manual.lines().skip_while(|line| !line.starts_with("## ")).filter(|line| line.starts_with("| `"));
    let mut documented: Vec<String> =
        rows.map(|line| line.split('|').skip(1).take(2).collect::<String>().replace('`', "")).collect();
    let mut codes: Vec<String> =
        Code::ALL.iter().map(|code| format!(" {}  {:?} ", code.as_str(), code.severity()).to_lowercase()).collect();
    documented.sort();
    codes.sort();
    assert_eq!(documented, codes);
}

#[test]
fn the_examples_are_what_the_generator_writes() {
    let folder = Folder::new();
    tilescope_synth::write_examples(&folder.path("")).unwrap();
    let summary = folder.ask("summary case");
    for artifact in summary["artifacts"].as_array().unwrap() {
        let name = artifact["path"].as_str().unwrap().trim_start_matches("case/");
        let committed = std::fs::read_to_string(repository().join("examples").join(name)).unwrap();
        assert!(committed == folder.read(name), "{name} is stale: cargo run -p tilescope-synth -- examples examples");
    }
    assert_eq!(
        crate::support::pick(&summary["runs"], &["provenance"]),
        serde_json::json!(["synthetic", "synthetic", "synthetic", "synthetic"])
    );
}
