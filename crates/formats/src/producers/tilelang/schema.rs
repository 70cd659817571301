//! The objects of `.tltrace.json`, version 1. The DevKit refuses a key that it does not know, and a missing one.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tilescope_model::{Build, Failure, Language, Script, Stage, StageKind, Status, Texts};

pub(super) const VERSION: u64 = 1;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StageRecord {
    #[serde(default)]
    pub id: String,
    pub sequence: Option<u64>,
    pub kind: StageKind,
    pub name: String,
    pub phase: Option<String>,
    pub parent_id: Option<String>,
    #[serde(default)]
    pub depth: u32,
    pub status: Status,
    pub before_text: Option<String>,
    pub after_text: Option<String>,
    #[serde(default)]
    pub before_language: String,
    #[serde(default)]
    pub after_language: String,
    pub duration_ms: Option<f64>,
    pub changed: Option<bool>,
    #[serde(skip_deserializing)]
    pub added: Option<u32>,
    #[serde(skip_deserializing)]
    pub deleted: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorRecord>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ErrorRecord {
    pub phase: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceback: Option<tilescope_model::Quoted<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage_id: Option<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct EntryRecord {
    pub path: String,
    pub function: String,
    pub kwargs: serde_json::Map<String, Value>,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

impl From<ErrorRecord> for Failure {
    fn from(ErrorRecord { phase, message, traceback, .. }: ErrorRecord) -> Failure {
        Failure { phase, message, traceback }
    }
}

impl StageRecord {
    pub fn into_stage(self, texts: &mut Texts) -> Stage {
        let mut add = |text: Option<String>, language: &str| {
            Some(texts.add(text.as_ref()?, language_of(text.as_ref()?, language)))
        };
        let (input, output) =
            (add(self.before_text, &self.before_language), add(self.after_text, &self.after_language));
        Stage {
            name: self.name,
            kind: self.kind,
            depth: self.depth,
            sequence: self.sequence,
            phase: self.phase,
            status: self.status,
            input,
            output,
            stated_change: self.changed.filter(|_| input.is_none() && output.is_none()),
            duration_ms: self.duration_ms,
            error: self.error.map(Into::into),
            ..Stage::default()
        }
    }
}

/// The format knows three languages. Records that we wrote hold others, which their text gives away.
fn language_of(text: &str, stated: &str) -> Language {
    match stated {
        "python" if text.starts_with("# pypto.program") => Language::Pypto,
        "python" => Language::Python,
        "cpp" => Language::Cpp,
        _ => {
            let has_function = |language: &Language| text.lines().any(|line| language.function_name(line).is_some());
            [Language::Llvm, Language::Mlir].into_iter().find(has_function).unwrap_or(Language::Text)
        }
    }
}

impl EntryRecord {
    pub fn into_script(self, texts: &mut Texts) -> Option<Script> {
        (!self.path.is_empty() || !self.source.is_empty()).then(|| Script {
            source: texts.add(&self.source, Language::Python),
            keywords: Value::Object(self.kwargs).to_string(),
            path: self.path,
            function: self.function,
            args: self.args,
            cwd: self.cwd,
        })
    }
}

/// Flattens `{"target": {"kind": "c"}}` to `target.kind`.
pub(super) fn set_environment(build: &mut Build, environment: &Value) {
    let fields = |object: &Value| object.as_object().cloned().unwrap_or_default();
    let flat = fields(environment).into_iter().flat_map(|(key, value)| match value.is_object() {
        true => fields(&value).into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)).collect(),
        false => vec![(key, value)],
    });
    let written = flat.map(|(key, value)| (key, value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    build.environment = written.filter(|(_, value)| !value.is_empty()).collect();
}
