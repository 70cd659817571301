//! The link on which a page opens, such as `view=memory&fn=attention`. One that cannot be followed is refused.

use serde_json::Value;
use tilescope_analysis::passes::Kernel;
use tilescope_model::marking::TextKind;
use tilescope_model::wording::listed;
use tilescope_workspace::Workspace;
use tilescope_workspace::requests::compare::run_sets;
use tilescope_workspace::requests::function::compiled_function;

use crate::privacy::Redaction;

#[derive(Clone, Copy)]
enum FieldType {
    Text,
    Index,
    Number,
    Flag,
    List,
    Object,
    OneOf(&'static [&'static str]),
}

/// The fields are those of `web/src/state/view-state.ts`. A browser test checks that each of them is here.
fn field_type(name: &str, value: &str) -> Option<FieldType> {
    Some(match name {
        "view" => FieldType::OneOf(&["timeline", "graph", "kernels", "passes", "source", "memory", "compare"]),
        "labels" => FieldType::OneOf(&["function", "task", "both", "none"]),
        "scope" => FieldType::OneOf(&["functions", "tasks", "around"]),
        "edges" => FieldType::OneOf(&["full", "reduced", "omitted", "reduced-df", "omitted-df"]),
        "side" => FieldType::OneOf(&["input", "output"]),
        "stages" => FieldType::OneOf(&["all", "changed", "unchanged"]),
        "platform" => FieldType::OneOf(&["a2a3", "a5"]),
        "addresses" => FieldType::OneOf(&["even", "used", "capacity"]),
        "baseline" if value.starts_with('{') => FieldType::Object,
        "baseline" => FieldType::OneOf(&["nothing", "input", "previous"]),
        "board" | "run" | "panel" | "search" | "focus" | "before" | "after" => FieldType::Text,
        "build" | "fn" | "find" | "space" | "tile" | "where" => FieldType::Text,
        "finding" | "depth" | "compilation" | "stage" | "mapStage" | "launch" => FieldType::Index,
        "gap" => FieldType::Number,
        "setup" | "squeezed" | "allocations" | "downward" | "comparesBuilds" => FieldType::Flag,
        "renumbering" | "split" | "wrap" | "foldTypes" | "innermost" => FieldType::Flag,
        "window" | "markers" | "pinned" | "toggled" | "scales" | "lines" | "panes" | "pair" => FieldType::List,
        "slice" | "highlight" | "task" | "range" | "source" => FieldType::Object,
        _ => return None,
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
        FieldType::Number => (value.is_number(), "a number".into()),
        FieldType::Flag => (value.is_boolean(), "true or false".into()),
        FieldType::List => (value.is_array(), "a list in JSON".into()),
        FieldType::Object => (value.is_object(), "an object in JSON".into()),
        FieldType::OneOf(choices) => (choices.contains(&text), format!("one of {}", choices.join(", "))),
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
        self.check_kernel(workspace)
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
    match value {
        Value::String(text) => *text = redaction.redacted(text, TextKind::Code).unwrap_or(text.clone()),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, redaction)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact(field, redaction)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
