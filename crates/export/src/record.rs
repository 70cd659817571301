//! One build as `.tltrace.json`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use tilescope_analysis::passes::OpenBuild;
use tilescope_formats::producers::tilelang::write_record;
use tilescope_model::marking::TextKind;

use crate::privacy::Redaction;
use crate::{Exported, Exporter, only};

/// The keys of the DevKit's schema that hold a message or a path.
const PROSE_KEYS: [&str; 4] = ["message", "path", "file", "environment"];

impl Exporter<'_> {
    /// One build, as `.tltrace.json`.
    pub fn record(&self, build: Option<&str>, out: &Path) -> Result<Exported> {
        let entry =
            only(self.workspace.select_builds(build)?, |it| &it.files.name, "a record holds one build", "--build")?;
        let (_, open) = self.workspace.build(&entry.files.name)?;
        let exported = self.write(out, |writer| self.write_redacted_record(open, writer).map(|()| None))?;
        Ok(Exported { findings: self.workspace.build_findings(build), ..exported })
    }

    fn write_redacted_record(&self, open: &OpenBuild, mut out: impl Write) -> io::Result<()> {
        let write = |out: &mut dyn Write| write_record(&open.build, &open.name, &|stage| open.counts(stage), out);
        if self.redactor.is_none() {
            return write(&mut out);
        }
        // Any field may hold a path, so the finished record is redacted as a whole.
        let mut text = Vec::new();
        write(&mut text)?;
        let mut record: Value = serde_json::from_slice(&text)?;
        drop(text);
        redact(&mut record, TextKind::Code, &Redaction::new(self.workspace, self.redactor.clone(), false)?);
        Ok(serde_json::to_writer(out, &record)?)
    }
}

fn redact(value: &mut Value, kind: TextKind, redaction: &Redaction) {
    match value {
        Value::String(text) => {
            if let Some(redacted) = redaction.redacted(text, kind) {
                *text = redacted;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, kind, redaction)),
        Value::Object(fields) => {
            for (key, field) in fields {
                redact(field, if PROSE_KEYS.contains(&key.as_str()) { TextKind::Prose } else { kind }, redaction);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
