//! Files that tests generate. `UPDATE_DOCS=1` rewrites them.

/// `file` is named from the root of the repository.
pub fn path_of(file: &str) -> String {
    format!("{}/../../{file}", env!("CARGO_MANIFEST_DIR"))
}

pub fn require_current(file: &str, text: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path_of(file), text).unwrap();
    }
    assert!(std::fs::read_to_string(path_of(file)).unwrap() == text, "{file} is stale; run with UPDATE_DOCS=1");
}
