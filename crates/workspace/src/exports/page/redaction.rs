//! Takes folders, and if asked quoted source, out of a page's queries and answers.

use std::io;
use std::sync::Arc;

use serde_json::Value;

use super::sources::paths_in;
use crate::Workspace;
use crate::privacy::{Context, PathFinder, Redactor};

/// Fields that quote source, or that may: such as a stack frame's line, or a traceback that a script printed.
const QUOTING_FIELDS: [&str; 6] = ["loc", "excerpt", "source_lines", "traceback", "logs", "loop_schedules"];

pub(in crate::exports) struct Redaction {
    /// `None` if paths stay whole.
    pub redactor: Option<Arc<Redactor>>,
    finder: PathFinder,
    pub removes_source: bool,
}

impl Redaction {
    pub fn new(workspace: &Workspace, removes_source: bool) -> io::Result<Redaction> {
        // Leaving out the source leaves out where it lies too, whatever else is included.
        let redactor = workspace.options.redactor.clone().or_else(|| removes_source.then(Arc::default));
        let known = if redactor.is_some() { paths_in(workspace) } else { Vec::new() };
        let finder = PathFinder::knowing(&known, removes_source).map_err(io::Error::other)?;
        Ok(Redaction { redactor, finder, removes_source })
    }

    pub fn apply(&self, value: &mut Value, context: Context) {
        if self.removes_source {
            remove_quoted_source(value);
        }
        if let Some(redactor) = &self.redactor {
            redactor.redact_json(value, &self.finder, if self.removes_source { Context::Prose } else { context });
        }
    }

    pub fn apply_to_text(&self, text: &str, context: Context) -> String {
        let mut value = Value::from(text);
        self.apply(&mut value, context);
        value.as_str().unwrap_or_default().to_owned()
    }
}

fn remove_quoted_source(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_quoted_source),
        Value::Object(fields) => {
            for (key, field) in fields {
                if QUOTING_FIELDS.contains(&key.as_str()) {
                    *field = if field.is_array() { Value::Array(Vec::new()) } else { Value::Null };
                }
                remove_quoted_source(field);
            }
        }
        _ => {}
    }
}
