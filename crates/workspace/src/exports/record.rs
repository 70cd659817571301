//! One build as `.tltrace.json`.

use std::io::{self, Write};

use serde_json::Value;
use tilescope_analysis::passes::OpenBuild;
use tilescope_formats::builds::write_record;

use super::page::Redaction;
use crate::Workspace;
use crate::privacy::Context;

impl Workspace {
    pub(super) fn write_redacted_record(&self, open: &OpenBuild, mut out: impl Write) -> io::Result<()> {
        let write = |out: &mut dyn Write| write_record(&open.build, &open.name, &|stage| open.counts(stage), out);
        if self.options.redactor.is_none() {
            return write(&mut out);
        }
        // Any field may hold a path, so the finished record is redacted as a whole.
        let mut text = Vec::new();
        write(&mut text)?;
        let mut record: Value = serde_json::from_slice(&text)?;
        drop(text);
        Redaction::new(self, false)?.apply(&mut record, Context::Code);
        Ok(serde_json::to_writer(out, &record)?)
    }
}
