//! The questions as tools. A tool's arguments are its request's options, and its result is that request's answer.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value, json};

use super::structured::output_schema;
use crate::command::{Absent, Tool};

/// The default for `top`, where a command would list more.
const USUAL_ROWS: usize = 12;
const PAGE: &str = "Which page of a long answer's text, from 1";

pub struct OfferedTool {
    pub tool: Tool,
    /// The whole command, with the options that all commands take.
    command: Command,
    options: Vec<Arg>,
    pub output_schema: Value,
}

fn snake_case(name: &str) -> String {
    name.replace('-', "_")
}

/// An assistant may name no file outside what is served, and may raise no limit.
fn is_offered(option: &Arg) -> bool {
    let names_a_file = option.get_value_parser().type_id() == TypeId::of::<PathBuf>();
    !names_a_file && !option.is_hide_set() && option.get_help_heading() != Some("Limits")
}

fn schema_of(option: &Arg) -> Value {
    let parsed = option.get_value_parser().type_id();
    let is_percentage = option.get_value_names().is_some_and(|names| names[0] == "PERCENT");
    let mut schema = match option.get_action() {
        ArgAction::SetTrue => json!({ "type": "boolean" }),
        ArgAction::Append => json!({ "type": "array", "items": { "type": "string" } }),
        _ if parsed == TypeId::of::<usize>() || parsed == TypeId::of::<u64>() => {
            json!({ "type": "integer", "minimum": 0 })
        }
        _ if parsed == TypeId::of::<f64>() && !is_percentage => json!({ "type": "number" }),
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

impl OfferedTool {
    pub fn new(tool: Tool, command: &Command) -> OfferedTool {
        let own = (tool.add_options)(Command::new("tool"));
        let shared = command
            .get_arguments()
            .filter(|option| option.get_long().is_some_and(|name| tool.shared_options.contains(&name)));
        let options = own.get_arguments().filter(|option| is_offered(option)).chain(shared).cloned().collect();
        OfferedTool { output_schema: output_schema(tool.output_schema), tool, command: command.clone(), options }
    }

    pub fn name(&self) -> String {
        snake_case(self.command.get_name())
    }

    fn option(&self, key: &str) -> Option<&str> {
        self.options.iter().filter_map(Arg::get_long).find(|name| snake_case(name) == key)
    }

    /// As `tools/list` gives it.
    pub fn describe(&self) -> Value {
        let mut properties = Map::new();
        for path in self.tool.paths {
            properties.insert(path.name.into(), json!({ "type": "string", "description": path.help }));
        }
        for option in &self.options {
            properties.insert(snake_case(option.get_long().unwrap_or_default()), schema_of(option));
        }
        properties.insert("page".into(), json!({ "type": "integer", "minimum": 1, "description": PAGE }));
        let required = self.tool.paths.iter().filter(|path| path.when_absent == Absent::Refused).map(|path| path.name);
        json!({
            "name": self.name(),
            "description": self.command.get_about().map(ToString::to_string),
            "inputSchema": {
                "type": "object",
                "properties": properties,
                "required": Vec::from_iter(required),
                "additionalProperties": false,
            },
            "outputSchema": self.output_schema,
            "annotations": { "readOnlyHint": true, "idempotentHint": true, "openWorldHint": false },
        })
    }

    /// A call goes through the command's own parser, so that both refuse the same.
    pub fn parse(&self, given: &Map<String, Value>, served: &[PathBuf]) -> Result<ArgMatches> {
        let words = [
            vec![self.command.get_name().into()],
            self.option_words(given)?,
            vec!["--".into()],
            self.path_words(given, served)?,
        ];
        self.command.clone().try_get_matches_from(words.concat()).map_err(|error| {
            // What follows the first paragraph is about the command line.
            anyhow!("{}", error.to_string().split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
        })
    }

    /// Values are joined to their options, so that none can pass for another option.
    fn option_words(&self, given: &Map<String, Value>) -> Result<Vec<OsString>> {
        let mut words = Vec::new();
        if self.option("top").is_some() && given.get("top").is_none_or(Value::is_null) {
            words.push(format!("--top={USUAL_ROWS}").into());
        }
        let is_option = |key: &str| key != "page" && self.tool.paths.iter().all(|path| path.name != key);
        for (key, value) in given.iter().filter(|(key, _)| is_option(key)) {
            let option = self.option(key).with_context(|| format!("`{}` has no argument `{key}`", self.name()))?;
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
        Ok(words)
    }

    fn path_words(&self, given: &Map<String, Value>, served: &[PathBuf]) -> Result<Vec<OsString>> {
        let mut words = Vec::new();
        for path in self.tool.paths {
            match (given.get(path.name).filter(|value| !value.is_null()), &path.when_absent) {
                (Some(Value::String(text)), _) => words.push(within(served, text)?.into()),
                (None, Absent::AllServed) => words.extend(served.iter().map(Into::into)),
                (None, Absent::AllowedWith(other)) if given.contains_key(*other) => {}
                _ => bail!("`{}` must be a path", path.name),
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
