//! Real compilers' output for our own kernels. `../recorded/README.md` says how each was made.

use std::path::Path;

use serde_json::Value;

use crate::support::{Folder, items, repository};

pub const AFTER_REUSE: &str = "passes_dump/34_after_MemoryReuse.py";
pub const AFTER_ALLOCATION: &str = "passes_dump/35_after_AllocateMemoryAddr.py";

impl Folder {
    pub fn recorded(name: &str) -> Folder {
        let folder = Folder::new();
        folder.copy(name, "");
        folder
    }

    /// Copies a recording, or an example, to a place in the folder.
    pub fn copy(&self, name: &str, to: &str) -> &Folder {
        fn copy(folder: &Folder, from: &Path, to: &Path) {
            match from.read_dir() {
                Ok(entries) => entries.flatten().for_each(|it| copy(folder, &it.path(), &to.join(it.file_name()))),
                Err(_) => _ = folder.write(to.to_str().unwrap(), std::fs::read(from).unwrap()),
            }
        }
        let parent =
            if repository().join("examples").join(name).exists() { "examples" } else { "crates/cli/tests/recorded" };
        copy(self, &repository().join(parent).join(name), Path::new(to));
        self
    }

    pub fn rewrite(&self, name: &str, change: impl FnOnce(String) -> String) -> &Folder {
        self.write(name, change(self.read(name)))
    }

    pub fn stages(&self, options: &str) -> Value {
        self.ask(format!("passes case {options}").trim_end())["compilations"][0]["stages"].take()
    }

    pub fn codes(&self, line: &str) -> Vec<String> {
        items(&self.ask(line)["findings"]).iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn names_where(stages: &Value, is_wanted: impl Fn(&Value) -> bool) -> Vec<&str> {
    items(stages).iter().filter(|it| is_wanted(it)).map(|it| it["name"].as_str().unwrap()).collect()
}
