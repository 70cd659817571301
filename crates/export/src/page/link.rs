//! The link on which a page opens, such as `view=memory&fn=attention`. One that cannot be followed is refused.

use super::builds::USUAL_BASELINES;
use crate::cells::word;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tilescope_analysis::SliceRef;
use tilescope_analysis::graph::{EdgeMode, Scope};
use tilescope_analysis::passes::{Kernel, Side};
use tilescope_analysis::schedule::Scale;
use tilescope_analysis::tensors::Layer;
use tilescope_analysis::timeline::Highlight;
use tilescope_model::marking::TextKind;
use tilescope_model::wording::listed;
use tilescope_model::{Job, Platform, Space};
use tilescope_workspace::requests::compare::run_sets;
use tilescope_workspace::requests::function::compiled_function;
use tilescope_workspace::requests::summary::SummaryRequest;
use tilescope_workspace::{KernelRef, Request, RequestError, StageRef, TensorRef, Workspace};

use crate::privacy::{Redaction, for_each_text};

enum FieldType {
    Text,
    Index,
    Amount,
    Flag,
    /// JSON that passes the test, and an example of it.
    Json(fn(&Value) -> bool, &'static str),
    OneOf(Vec<String>),
}

/// The choices are spelt as JSON spells them.
fn one_of(choices: impl IntoIterator<Item: Serialize>) -> FieldType {
    FieldType::OneOf(choices.into_iter().filter_map(word).collect())
}

/// The tabs under the views. A browser test checks that each of them is here.
const PANELS: &[&str] = &[
    "analyses",
    "c",
    "calls",
    "compiled",
    "cycles",
    "details",
    "dump",
    "environment",
    "failures",
    "find",
    "function",
    "functions",
    "gaps",
    "gpu",
    "hints",
    "ir",
    "launches",
    "layout",
    "line",
    "logs",
    "metadata",
    "path",
    "phases",
    "pipes",
    "range",
    "ranks",
    "report",
    "rings",
    "scheduling",
    "source",
    "stack",
    "tiles",
    "tuning",
    "varies",
    "what-if",
    "workers",
];

fn reads_as<T: DeserializeOwned>(value: &Value) -> bool {
    T::deserialize(value).is_ok()
}

fn is_span(value: &Value) -> bool {
    <[f64; 2]>::deserialize(value).is_ok_and(|[start, end]| start <= end)
}

fn json_type(name: &str) -> Option<FieldType> {
    let (is_valid, example): (fn(&Value) -> bool, _) = match name {
        "baseline" => (reads_as::<StageRef>, r#"{"build":"a","compilation":0,"stage":3}"#),
        "pair" => (reads_as::<[KernelRef; 2]>, r#"[{"build":"a","compilation":0},{"build":"a","compilation":1}]"#),
        "window" => (is_span, "[0,5000]"),
        "tensor" => (reads_as::<TensorRef>, r#"{"of":"output","name":"a"}"#),
        "part" => (reads_as::<[[usize; 2]; 2]>, "[[0,16],[0,64]]"),
        "markers" => (reads_as::<Vec<f64>>, "[1000,2000]"),
        "pinned" | "toggled" => (reads_as::<Vec<String>>, r#"["a"]"#),
        "lines" | "panes" => (reads_as::<Vec<usize>>, "[3,4]"),
        "scales" => (reads_as::<Vec<Scale>>, r#"[{"function":"a","factor":0.5}]"#),
        "slice" => (reads_as::<SliceRef>, r#"{"run":"a","track":0,"index":0}"#),
        "highlight" => (reads_as::<Highlight>, r#"{"functions":["a"]}"#),
        "task" => (|task| task["run"].is_string() && task["id"].is_string(), r#"{"run":"a","id":"7"}"#),
        "range" => {
            (|range| is_span(&range["span"]) && reads_as::<Option<Vec<usize>>>(&range["lanes"]), r#"{"span":[0,5000]}"#)
        }
        "source" => (|place| place["file"].is_string() && place["line"].is_u64(), r#"{"file":"a.py","line":3}"#),
        _ => return None,
    };
    Some(FieldType::Json(is_valid, example))
}

/// The fields are those of `web/src/state/view-state.ts`. A browser test checks that each of them is here.
fn field_type(name: &str, value: &str) -> Option<FieldType> {
    Some(match name {
        "view" => one_of(["timeline", "graph", "ranks", "kernels", "passes", "source", "memory", "tensor", "compare"]),
        "labels" => one_of(["function", "task", "both", "none"]),
        "scope" => one_of([Scope::Functions, Scope::Tasks, Scope::Around]),
        "edges" => one_of(EdgeMode::all()),
        "side" => one_of([Side::Input, Side::Output]),
        "stages" => one_of(["all", "changed", "unchanged"]),
        "platform" => one_of(Platform::ALL),
        "addresses" => one_of(["even", "used", "capacity"]),
        "layer" => one_of([Layer::Values, Layer::Expected, Layer::Error]),
        "panel" => one_of(PANELS),
        "baseline" if !value.starts_with('{') => one_of(USUAL_BASELINES),
        "board" | "run" | "search" | "focus" | "before" | "after" => FieldType::Text,
        "build" | "fn" | "find" | "space" | "tile" | "where" => FieldType::Text,
        "finding" | "depth" | "compilation" | "stage" | "mapStage" | "launch" => FieldType::Index,
        "gap" => FieldType::Amount,
        "setup" | "squeezed" | "allocations" | "downward" | "comparesBuilds" => FieldType::Flag,
        "renumbering" | "split" | "wrap" | "foldTypes" | "innermost" => FieldType::Flag,
        _ => return json_type(name),
    })
}

pub(super) struct Link {
    fields: Vec<(String, Value)>,
}

fn parse_field(name: &str, text: &str) -> Result<Value, String> {
    let field_type = field_type(name, text).ok_or_else(|| format!("a link has no field `{name}`"))?;
    let value = match field_type {
        FieldType::Text | FieldType::OneOf(_) => Value::from(text),
        _ => serde_json::from_str(text).unwrap_or_default(),
    };
    let (is_valid, expected) = match field_type {
        FieldType::Text => return Ok(value),
        FieldType::Index => (value.is_u64(), "a whole number".into()),
        FieldType::Amount => {
            (value.as_f64().is_some_and(|amount| amount >= 0.0), "a number that is not negative".into())
        }
        FieldType::Flag => (value.is_boolean(), "true or false".into()),
        FieldType::Json(is_valid, example) => (is_valid(&value), format!("JSON such as {example}")),
        FieldType::OneOf(choices) => {
            (choices.iter().any(|choice| choice == text), format!("one of {}", choices.join(", ")))
        }
    };
    if is_valid { Ok(value) } else { Err(format!("`{name}` cannot be `{text}`; it is {expected}")) }
}

impl Link {
    /// Takes the window's whole address, or what follows its `#`.
    pub fn parse(address: &str) -> Result<Link, String> {
        let query = match address.split_once('#') {
            Some((_, query)) => query,
            // An address without a view is still no view, and it holds the server's token.
            None if address.contains("://") => "",
            None => address,
        };
        let mut fields = Vec::new();
        for (name, text) in form_urlencoded::parse(query.as_bytes()) {
            let value = parse_field(&name, &text)?;
            fields.push((name.into_owned(), value));
        }
        Ok(Link { fields })
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.get(name)?.as_u64().map(|position| position as usize)
    }

    fn expect_among(&self, field: &str, noun: &str, names: &[String]) -> Result<(), String> {
        match self.get(field).and_then(Value::as_str) {
            Some(name) if !names.iter().any(|known| known == name) => {
                let found = if names.is_empty() { "none".into() } else { listed(names, 8) };
                Err(format!("no {noun} is called `{name}`; found {found}"))
            }
            _ => Ok(()),
        }
    }

    /// Checks that the workspace has all that the link names.
    pub fn check(&self, workspace: &Workspace) -> Result<(), String> {
        let runs = Vec::from_iter(workspace.runs.iter().map(|entry| entry.name.clone()));
        let builds = Vec::from_iter(workspace.builds.iter().map(|build| build.files.name.clone()));
        let boards = workspace.timelines.iter().map(|board| board.id.clone());
        let run_sets = run_sets(workspace).into_iter().map(|set| set.id);
        let sides = Vec::from_iter(run_sets.chain(builds.clone()));
        let mut timelines = Vec::from_iter(boards.chain(runs.clone()));
        timelines.sort();
        timelines.dedup();
        self.expect_among("run", "run", &runs)?;
        self.expect_among("board", "run", &timelines)?;
        self.expect_among("build", "build", &builds)?;
        self.expect_among("before", "run or build", &sides)?;
        self.expect_among("after", "run or build", &sides)?;
        if let Some(space) = self.get("space").and_then(Value::as_str)
            && Space::of_any_chip(space).is_none_or(|known| known.as_str() != space)
        {
            return Err(format!("`space` cannot be `{space}`; it is a space such as Vec, Mat or Acc"));
        }
        if let Some(position) = self.position("finding") {
            let summary = SummaryRequest {}.answer(workspace, &Job::default()).map_err(|error| error.to_string())?;
            if position >= summary.findings.len() {
                return Err(format!("there is no finding {position}; the first is 0"));
            }
        }
        self.check_other_sides(workspace).map_err(|error| error.to_string())?;
        self.check_kernel(workspace)
    }

    fn check_other_sides(&self, workspace: &Workspace) -> Result<(), RequestError> {
        if let Some(Ok(baseline)) = self.get("baseline").map(StageRef::deserialize) {
            workspace.kernel_with(&baseline)?;
        }
        for kernel in self.get("pair").and_then(|pair| Vec::<KernelRef>::deserialize(pair).ok()).unwrap_or_default() {
            workspace.kernel(&kernel)?;
        }
        Ok(())
    }

    /// A link that names no build or kernel may mean any of them.
    fn check_kernel(&self, workspace: &Workspace) -> Result<(), String> {
        let mut kernels: Vec<Kernel> = workspace.all_kernels().collect();
        if let Some(build) = self.get("build") {
            kernels.retain(|kernel| *build == kernel.open.name);
        }
        if let Some(position) = self.position("compilation") {
            kernels.retain(|kernel| kernel.position == position);
            if kernels.is_empty() {
                return Err(format!("there is no compilation {position}; the first is 0"));
            }
        }
        for field in ["stage", "mapStage"] {
            if let Some(position) = self.position(field)
                && kernels.iter().all(|kernel| position >= kernel.stages.len())
            {
                return Err(format!("there is no stage {position}; the first is 0"));
            }
        }
        if let Some(position) = self.position("launch")
            && kernels.iter().all(|kernel| kernel.jit.as_ref().is_none_or(|jit| position >= jit.launches.len()))
        {
            return Err(format!("there is no launch {position}; the first is 0"));
        }
        if let Some(name) = self.get("fn").and_then(Value::as_str)
            && kernels.iter().all(|&kernel| compiled_function(workspace, kernel, name).is_err())
        {
            let mut functions = Vec::from_iter(kernels.iter().flat_map(Kernel::functions));
            functions.sort();
            functions.dedup();
            return self.expect_among("fn", "function", &functions);
        }
        Ok(())
    }

    /// With the names and paths as the page's answers have them.
    pub fn redacted(&self, redaction: &Redaction) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        for (name, value) in &self.fields {
            let mut value = value.clone();
            redact(&mut value, redaction);
            query.append_pair(name, &value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        query.finish()
    }
}

fn redact(value: &mut Value, redaction: &Redaction) {
    for_each_text(value, &mut |text| *text = redaction.redacted(text, TextKind::Code).unwrap_or(text.clone()));
}
