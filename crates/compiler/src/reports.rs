//! A build folder's files, laid out as PyPTO lays out its own.

use serde_json::{Value, json};
use tilescope_ir::{Parameter, Type};
use tilescope_model::Platform;
use tilescope_syntax::names::in_source;

use crate::c::File;
use crate::compilation::Compiled;
use crate::passes::peak_bytes;

/// What PyPTO's folders do not hold: where each statement comes from, and why a compile failed.
const MANIFEST: &str = "report/tilescope_build.json";
const MANIFEST_VERSION: u32 = 1;

impl Compiled {
    pub fn files(&self) -> Vec<File> {
        let file = |path: &str, text: String| File { path: path.into(), text };
        let mut files = Vec::from_iter(self.snapshots.iter().enumerate().map(|(at, it)| {
            file(&format!("passes_dump/{at:02}_{}{}.py", if at == 0 { "" } else { "after_" }, it.pass), it.text.clone())
        }));
        files.push(file(MANIFEST, format!("{}\n", self.manifest())));
        files.push(file("report/pipeline_profile.json", format!("{:#}\n", self.profile())));
        if self.failure.is_none() {
            files.push(file("compiled_meta.json", format!("{:#}\n", self.meta())));
            files.push(file("report/perf_hints.log", crate::hints::of(&self.program)));
            files.push(file("report/memory_after_AllocateMemoryAddr.txt", self.memory()));
            files.extend(self.code.iter().map(|it| file(&it.path, it.text.clone())));
        }
        files
    }

    fn manifest(&self) -> Value {
        let mut files: Vec<String> = Vec::new();
        let mut span = |(line, place): &(u32, tilescope_model::SourcePlace)| {
            let at = files.iter().position(|it| **it == *place.file).unwrap_or(files.len());
            files.extend((at == files.len()).then(|| place.file.to_string()));
            [*line, at as u32, place.line]
        };
        let spans = Vec::from_iter(self.snapshots.iter().map(|it| Vec::from_iter(it.spans.iter().map(&mut span))));
        let failure = self.failure.as_ref().map(|(pass, it)| json!({ "pass": pass, "message": it.to_string() }));
        json!({
            "version": MANIFEST_VERSION,
            "platform": self.platform,
            "failure": failure,
            "files": files,
            "spans": spans,
        })
    }

    fn profile(&self) -> Value {
        let passes = Vec::from_iter(
            self.snapshots.iter().skip(1).map(|it| json!({ "name": it.pass, "seconds": it.took.as_secs_f64() })),
        );
        let seconds: f64 = self.snapshots.iter().map(|it| it.took.as_secs_f64()).sum();
        let stage = json!({ "name": "passes", "seconds": seconds, "children": passes });
        json!({ "total_seconds": self.took.as_secs_f64(), "stages": [stage] })
    }

    fn backend(&self) -> &'static str {
        if self.platform == Platform::A5 { "Ascend950" } else { "Ascend910B" }
    }

    /// Those of the entry, as `compiled_meta.json` lists them.
    pub fn parameters(&self) -> Vec<Value> {
        let mut parameters = Vec::new();
        if let Some(entry) = self.program.function(&self.entry) {
            for Parameter { value, direction, .. } in &entry.parameters {
                let (shape, data_type) = match entry.ty(*value) {
                    Type::Scalar(data_type) => (None, Some(*data_type)),
                    Type::Array(array) => (array.known_shape(), Some(array.data_type)),
                    _ => (None, None),
                };
                parameters.push(json!({
                    "name": in_source(entry.name_of(*value)),
                    "direction": format!("{direction:?}"),
                    "shape": shape.as_deref(),
                    "dtype": data_type.map(|data_type| data_type.as_str().to_lowercase()),
                }));
            }
        }
        parameters
    }

    fn meta(&self) -> Value {
        json!({ "schema": 1, "params": self.parameters(), "platform": self.platform, "backend_type": self.backend() })
    }

    fn memory(&self) -> String {
        let mut text =
            format!("Backend: {}\n\n{:<40} {:<6} {:>9} {:>9}\n", self.backend(), "Function", "Space", "Bytes", "Limit");
        for function in &self.program.functions {
            for (space, bytes) in peak_bytes(function) {
                text += &format!(
                    "{:<40} {:<6} {bytes:>9} {:>9}\n",
                    function.name,
                    space.as_str(),
                    self.platform.capacity(space).unwrap_or(0)
                );
            }
        }
        text
    }
}
