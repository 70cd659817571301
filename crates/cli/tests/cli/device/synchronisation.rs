//! The ways to the check of C++. `crates/sync` tests its rules.

use serde_json::{Value, json};

use crate::checking::reply;
use crate::support::{Folder, assert_contains, gzip, items};

const MISSING_WAIT: &str = include_str!("../../../../sync/tests/kernels/missing_wait.cpp");

fn hazard_lines(answer: &Value) -> Value {
    let hazards = items(&answer["findings"]).iter().filter(|finding| finding["code"] == "pipe-hazard");
    hazards.map(|finding| finding["location"]["line"].clone()).collect()
}

#[test]
fn check_finds_a_hazard_however_the_file_was_saved() {
    let with_gbk_comment = [MISSING_WAIT.as_bytes(), b"// \xB2\xE2\xCA\xD4\n"].concat();
    for (name, content) in [
        ("kernel.cpp", MISSING_WAIT.into()),
        ("kernel.cpp", format!("\u{FEFF}{}", MISSING_WAIT.replace('\n', "\r\n")).into()),
        ("kernel.cpp", with_gbk_comment),
        ("kernel.txt", MISSING_WAIT.into()),
        ("kernel.cpp.gz", gzip(MISSING_WAIT.as_bytes())),
    ] {
        let (status, answer) = reply(Folder::new().write(name, content), &format!("check case/{name}"));
        assert_eq!((status, hazard_lines(&answer)), (1, json!([17])), "{name}");
    }
}

#[test]
fn a_folder_has_its_kernels_checked_and_other_cpp_passes_nothing() {
    let folder = Folder::new();
    folder.write("host.cpp", "int main() { return 0; }\n");
    assert_contains(folder.refusal("check case"), "no C++ file has a kernel");
    assert_contains(&reply(&folder, "check case/host.cpp").1["findings"], "no-kernel");
    let answer = reply(folder.write("aiv/kernel.cpp", MISSING_WAIT), "check case").1;
    assert_eq!((items(&answer["files"]).len(), hazard_lines(&answer)), (1, json!([17])));
}

#[test]
fn a_build_has_the_findings_of_its_generated_code_once() {
    let folder = Folder::recorded("feed-forward");
    folder.write("ptoas/rms_norm.cpp", MISSING_WAIT);
    assert_contains(&folder.finding("pipe-hazard").unwrap()["location"]["file"], "ptoas");
    folder.write("kernels/aiv/rms_norm.cpp", MISSING_WAIT);
    assert_eq!(hazard_lines(&folder.ask("summary case")), json!([17]));
    assert_contains(&folder.finding("pipe-hazard").unwrap()["location"]["file"], "aiv");
}
