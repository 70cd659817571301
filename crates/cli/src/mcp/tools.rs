//! The commands that an assistant may call. Each tool's schema comes from its command's own options.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgAction, CommandFactory};
use serde_json::{Map, Value, json};

use crate::arguments::Arguments;

/// The default for `top`, where a command would list more.
const USUAL_ROWS: usize = 12;
const PATH: &str = "A file or folder under those that are served, to ask about that alone";
const OPTIONAL_PATHS: [&str; 2] = ["path", "after"];
const PAGE: &str = "Which page of a long answer, from 1";

pub struct Tool {
    pub command: &'static str,
    /// None of them writes, or names a file.
    options: &'static [&'static str],
    /// The arguments that are paths.
    paths: &'static [(&'static str, &'static str)],
}

const fn tool(command: &'static str, options: &'static [&'static str]) -> Tool {
    Tool { command, options, paths: &[("path", PATH)] }
}

pub const TOOLS: [Tool; 13] = [
    tool("summary", &[]),
    tool("functions", &["run", "sort", "reverse", "filter", "by-core-kind", "top"]),
    tool("workers", &["run", "sort", "reverse", "filter", "top"]),
    tool("deps", &["run", "edges", "task", "top"]),
    tool("critical-path", &["run", "gap", "steps", "scale", "top"]),
    tool("scheduling", &["run", "top"]),
    tool(
        "passes",
        &[
            "build",
            "kernel",
            "function",
            "diff",
            "against",
            "context",
            "show",
            "find",
            "hints",
            "logs",
            "changed",
            "ignore-numbering",
        ],
    ),
    tool("memory", &["build", "kernel", "function", "stage", "space", "platform", "top"]),
    tool("kernels", &["build", "kernel", "filter", "launches", "top"]),
    tool("verify", &["build", "kernel", "function", "each-function", "races", "run"]),
    Tool {
        command: "check",
        options: &["entry", "shape", "constant", "platform"],
        paths: &[("kernel", "A kernel's Python file, or a folder of them")],
    },
    Tool { command: "cycles", options: &["clock-hz", "top"], paths: &[("log", "A log of cycles")] },
    Tool {
        command: "compare",
        options: &["kernels", "top"],
        paths: &[
            ("before", "A run, a folder of repeated runs, or a build"),
            ("after", "The same, after the change. With `kernels` it may be left out"),
        ],
    },
];

fn spelt(name: &str) -> String {
    name.replace('-', "_")
}

fn schema_of(option: &Arg) -> Value {
    let parsed = option.get_value_parser().type_id();
    let mut schema = match option.get_action() {
        ArgAction::SetTrue => json!({ "type": "boolean" }),
        ArgAction::Append => json!({ "type": "array", "items": { "type": "string" } }),
        _ if parsed == TypeId::of::<usize>() => json!({ "type": "integer", "minimum": 0 }),
        _ if parsed == TypeId::of::<f64>() => json!({ "type": "number" }),
        _ => json!({ "type": "string" }),
    };
    let choices = Vec::from_iter(option.get_possible_values().iter().map(|it| it.get_name().to_owned()));
    if schema["type"] == "string" && !choices.is_empty() {
        schema["enum"] = choices.into();
    }
    let help = option.get_help().map(ToString::to_string).unwrap_or_default();
    let form = option.get_value_names().and_then(<[_]>::first).filter(|name| name.contains(['=', ',']));
    schema["description"] = match (option.get_long(), form) {
        (Some("top"), _) => format!("The most rows in each list; {USUAL_ROWS} by default"),
        (_, Some(form)) => format!("{help}. As {form}"),
        _ => help,
    }
    .into();
    schema
}

impl Tool {
    pub fn name(&self) -> String {
        spelt(self.command)
    }

    /// What it does, and the JSON schema of its arguments.
    pub fn describe(&self) -> (String, Value) {
        let mut all = Arguments::command();
        // It gives each command the shared options.
        all.build();
        let command = all.find_subcommand(self.command).cloned().unwrap_or_default();
        let paths =
            self.paths.iter().map(|(name, help)| (spelt(name), json!({ "type": "string", "description": help })));
        let offered =
            command.get_arguments().filter_map(|it| Some((it.get_long().filter(|it| self.options.contains(it))?, it)));
        let page = ("page".to_owned(), json!({ "type": "integer", "minimum": 1, "description": PAGE }));
        let properties =
            Map::from_iter(paths.chain(offered.map(|(name, it)| (spelt(name), schema_of(it)))).chain([page]));
        let required = Vec::from_iter(self.paths.iter().map(|it| it.0).filter(|name| !OPTIONAL_PATHS.contains(name)));
        let schema =
            json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
        (command.get_about().map(ToString::to_string).unwrap_or_default(), schema)
    }

    /// The command line for a call. Values are joined to their options, so that none can pass for another option.
    pub fn command_line(&self, given: &Map<String, Value>, served: &[PathBuf]) -> Result<Vec<OsString>> {
        let mut words = vec![OsString::from(self.command)];
        if self.options.contains(&"top") && given.get("top").is_none_or(Value::is_null) {
            words.push(format!("--top={USUAL_ROWS}").into());
        }
        let is_option = |key: &str| key != "page" && self.paths.iter().all(|path| path.0 != key);
        for (key, value) in given.iter().filter(|(key, _)| is_option(key)) {
            let option = self.options.iter().find(|option| spelt(option) == *key);
            let option = option.with_context(|| format!("`{}` has no argument `{key}`", self.name()))?;
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                match value {
                    Value::Null | Value::Bool(false) => {}
                    Value::Bool(true) => words.push(format!("--{option}").into()),
                    Value::String(text) => words.push(format!("--{option}={text}").into()),
                    Value::Number(number) => words.push(format!("--{option}={number}").into()),
                    _ => bail!("`{key}` takes text, a number or a truth value"),
                }
            }
        }
        words.push("--".into());
        for (name, _) in self.paths {
            match given.get(*name).filter(|it| !it.is_null()) {
                Some(Value::String(path)) => words.push(within(served, path)?.into()),
                None if *name == "path" => words.extend(served.iter().map(Into::into)),
                None if *name == "after" && given.contains_key("kernels") => {}
                _ => bail!("`{name}` must be a path"),
            }
        }
        Ok(words)
    }
}

/// As the answers print it, or relative to a served folder.
fn within(served: &[PathBuf], path: &str) -> Result<PathBuf> {
    let roots = Vec::from_iter(served.iter().filter_map(|root| root.canonicalize().ok()));
    let is_served = |path: &PathBuf| path.canonicalize().is_ok_and(|it| roots.iter().any(|root| it.starts_with(root)));
    ensure!(!path.is_empty(), "a path cannot be empty");
    let found = served.iter().map(|root| root.join(path)).chain([Path::new(path).into()]).find(is_served);
    found.with_context(|| format!("`{path}` is not a file or folder under those that are served"))
}
