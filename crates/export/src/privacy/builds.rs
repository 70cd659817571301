//! Removes what a build recorded about its script: arguments, output, tracebacks and environment variables.

use std::collections::BTreeSet;
use tilescope_formats::producers::capture::{ENDED_BY_SIGNAL, EXITED_WITH};

use rustc_hash::FxHashMap;
use tilescope_model::{Build, Failure, Finding, JitKernel, LogEntry, Value, Values};

use super::secrets::{Secrets, arguments_of};
use super::{PrivateData, Redactor};

const OUTPUT_NOTICE: &str = "The script's output was left out of this export.\n";

fn compiler_failures(build: &Build) -> impl Iterator<Item = &Failure> {
    build.compilations.iter().flat_map(|compilation| {
        compilation.stages.iter().filter_map(|stage| stage.error.as_ref()).chain(&compilation.error)
    })
}

/// Whether the run ended with the script's own error. Its message is then a part of the script's output.
fn has_script_failure(build: &Build) -> bool {
    let Some(error) = &build.error else { return false };
    let is_from_compiler = compiler_failures(build).any(|failure| failure.message == error.message);
    !is_from_compiler && (error.phase == "script" || build.script.is_some())
}

/// Triton puts each variable that affects a compilation among its options, whose own names are in lower case.
fn is_variable_name(key: &str) -> bool {
    key.starts_with(|letter: char| letter.is_ascii_uppercase()) && !key.contains(char::is_lowercase)
}

pub(super) fn private_data_in(build: &Build) -> BTreeSet<PrivateData> {
    let has_variables = |jit: &JitKernel| build.values.entries(jit.metadata).any(|(key, _)| is_variable_name(key));
    let mut failures = compiler_failures(build).chain(&build.error);
    let mut jits = build.compilations.iter().filter_map(|compilation| compilation.jit.as_deref());
    let kinds = [
        (PrivateData::Arguments, build.script.as_ref().is_some_and(|script| !arguments_of(script).is_empty())),
        (PrivateData::Output, !build.logs.is_empty() || has_script_failure(build)),
        (PrivateData::Tracebacks, failures.any(|failure| failure.traceback.is_some())),
        (PrivateData::EnvironmentValues, jits.any(has_variables)),
    ];
    kinds.into_iter().filter_map(|(kind, is_there)| is_there.then_some(kind)).collect()
}

/// Keeps the exit status or the exception's class, and drops what the script itself said.
fn without_details(message: &str) -> String {
    if message.starts_with(EXITED_WITH) || message.starts_with(ENDED_BY_SIGNAL) {
        return message.split_inclusive('.').next().unwrap_or_default().to_owned();
    }
    match message.split_once(':') {
        Some((class, _)) if class.chars().all(|letter| letter.is_alphanumeric() || letter == '_') => {
            format!("{class}. Its message was left out of this export.")
        }
        _ => "Its message was left out of this export.".into(),
    }
}

impl tilescope_workspace::BuildFilter for Redactor {
    fn filter(&self, build: &mut Build, findings: &mut [Finding]) {
        self.state().removed.extend(private_data_in(build));
        let secrets = Secrets::of(build, self);
        if has_script_failure(build)
            && let Some(error) = &mut build.error
        {
            error.message = without_details(&error.message);
        }
        if let Some(script) = &mut build.script {
            script.args.iter_mut().for_each(Vec::clear);
            script.keywords = "{}".into();
            script.cwd = None;
        }
        if let Some(first) = build.logs.first() {
            let timestamp = first.timestamp.clone();
            build.logs = vec![LogEntry { timestamp, stream: "system".into(), text: OUTPUT_NOTICE.into() }];
        }
        let redact_failure = |failure: &mut Failure| {
            failure.traceback = None;
            secrets.hide_in(&mut failure.message);
        };
        build.error.iter_mut().for_each(redact_failure);
        let mut rewriter = ValueRewriter { values: &mut build.values, secrets: &secrets, done: FxHashMap::default() };
        for compilation in &mut build.compilations {
            compilation.error.iter_mut().for_each(redact_failure);
            compilation.hints.iter_mut().for_each(|hint| secrets.hide_in(&mut hint.message));
            for stage in &mut compilation.stages {
                stage.error.iter_mut().for_each(redact_failure);
                stage.warnings.iter_mut().for_each(|warning| secrets.hide_in(&mut warning.message));
            }
            if let Some(jit) = &mut compilation.jit {
                rewriter.rewrite_kernel(jit);
            }
        }
        for key in build.tunings.iter_mut().filter_map(|tuning| tuning.key.as_mut()) {
            let mut parts = Vec::from_iter(key.split('\'').map(str::to_owned));
            // A tensor's type tells which kernel a configuration was compiled to.
            parts.iter_mut().filter(|part| !part.starts_with("torch.")).for_each(|part| secrets.hide_in(part));
            *key = parts.join("'");
        }
        for finding in findings {
            secrets.hide_in(&mut finding.message);
        }
    }
}

/// What a value is, by the keys that lead to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Metadata,
    Variable,
    /// What the script passed to a kernel, which may be one of its own arguments.
    KernelArgument,
    Other,
}

impl Role {
    fn of_field(self, key: &str) -> Role {
        match (self, key) {
            (Role::Variable | Role::KernelArgument, _) => self,
            (Role::Metadata, _) if key == "env" || is_variable_name(key) => Role::Variable,
            (_, "compilation_metadata") => Role::Metadata,
            (_, "value" | "repr" | "src_constants") => Role::KernelArgument,
            _ => Role::Other,
        }
    }
}

struct ValueRewriter<'a> {
    values: &'a mut Values,
    secrets: &'a Secrets<'a>,
    /// Launches share most of their values, so each is rewritten once.
    done: FxHashMap<(Value, Role), Value>,
}

impl ValueRewriter<'_> {
    fn rewrite_kernel(&mut self, jit: &mut JitKernel) {
        jit.metadata = jit.metadata.map(|metadata| self.rewritten(metadata, Role::Metadata));
        for (_, constant) in &mut jit.constants {
            *constant = self.rewritten(*constant, Role::KernelArgument);
        }
        for launch in &mut jit.launches {
            launch.fields = self.rewritten(launch.fields, Role::Other);
        }
    }

    fn rewritten(&mut self, value: Value, role: Role) -> Value {
        if matches!((value, role), (Value::Leaf(_), Role::Metadata | Role::Other)) {
            return value;
        }
        if let Some(&rewritten) = self.done.get(&(value, role)) {
            return rewritten;
        }
        let rewritten = match value {
            Value::Leaf(_) => self.rewritten_leaf(value, role),
            Value::Object(_) => {
                let mut fields = self.values.fields(value).to_vec();
                for (key, field) in &mut fields {
                    let role = role.of_field(&self.values.texts[*key]);
                    *field = self.rewritten(*field, role);
                }
                self.values.add_object(&fields)
            }
        };
        self.done.insert((value, role), rewritten);
        rewritten
    }

    fn rewritten_leaf(&mut self, leaf: Value, role: Role) -> Value {
        let text = self.values.json(leaf);
        let mut json = serde_json::from_str(&text).unwrap_or(serde_json::Value::String(text));
        let original = json.clone();
        if role == Role::Variable {
            json = self.secrets.placeholder(PrivateData::EnvironmentValues, &self.values.shown(leaf)).into();
        } else {
            self.secrets.hide_in_json(&mut json);
        }
        if json == original { leaf } else { Value::Leaf(self.values.texts.intern(&json.to_string())) }
    }
}
