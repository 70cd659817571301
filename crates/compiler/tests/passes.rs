//! Each pass, from text to text. A case is `passes/PASS.CASE.py`, and what the pass makes of it is a snapshot.

use std::collections::BTreeSet;
use std::path::Path;

use tilescope_compiler::Pass;
use tilescope_ir::lower::lower_snapshot;
use tilescope_ir::print::to_syntax;
use tilescope_ir::verify::verify;
use tilescope_model::Platform;
use tilescope_syntax::read_snapshot;

fn lowered(text: &str) -> tilescope_ir::Program {
    let snapshot = read_snapshot(text);
    assert!(snapshot.problems.is_empty(), "{:?}", snapshot.problems);
    let program = lower_snapshot(&snapshot);
    verify(&program, None).unwrap();
    program
}

#[test]
fn each_pass_gives_the_expected_text() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    let mut untested = BTreeSet::from_iter(Pass::all().map(Pass::name));
    for file in std::fs::read_dir(folder).unwrap() {
        let path = file.unwrap().path();
        let case = path.file_stem().unwrap().to_str().unwrap();
        let pass = Pass::all().find(|pass| case.split('.').next() == Some(pass.name())).unwrap();
        untested.remove(pass.name());

        let input = lowered(&std::fs::read_to_string(&path).unwrap());
        let text = match pass.run(&input, "main", Platform::A2a3) {
            Ok(output) => to_syntax(&output).to_string(),
            Err(refusal) => format!("Refused: {refusal}"),
        };
        assert_eq!(text.starts_with("Refused"), case.ends_with(".refused"), "{case}: {text}");
        if !case.ends_with(".refused") {
            assert_ne!(text, to_syntax(&input).to_string(), "{case} gives its pass nothing to do");
            lowered(&text);
        }
        insta::assert_snapshot!(case, text);
    }
    assert_eq!(untested, BTreeSet::new());
}
