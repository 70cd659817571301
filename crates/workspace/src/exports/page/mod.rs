//! The answers that an exported page holds: each enumerable query, as the views ask it, until the page is full.

mod builds;
mod link;
mod recorder;
mod redaction;
mod runs;
mod sources;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use tilescope_model::wording::{grouped, listed};
use tilescope_model::{Code, Finding};
use ts_rs::TS;

use super::{Exported, refuse_input};
use crate::privacy::Context;
use crate::{PrivacyReport, PrivateData, QueryError, Workspace};
use link::Link;
use recorder::Recorder;
pub(super) use redaction::Redaction;
use sources::Sources;

/// For what the compressors hold back, and for the page's account of itself.
const SPARE_BYTES: u64 = 128 << 10;

#[derive(Clone, Debug)]
pub struct PageOptions {
    /// Without it, paths are shortened even if private data is included.
    pub embeds_source: bool,
    pub most_bytes: u64,
    /// The view to start on, as an address or what follows its `#`.
    pub link: String,
}

/// What an exported page says of itself.
#[derive(Clone, Debug, Serialize, TS)]
pub struct About {
    /// The version of tilescope that wrote it.
    pub writer: String,
    pub link: String,
    pub embeds_source: bool,
    pub sources: Vec<String>,
    pub left_out: Vec<LeftOut>,
    pub private_data: PrivacyReport,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct LeftOut {
    pub what: &'static str,
    pub kept: usize,
    /// `None` where counting would take as long as keeping.
    pub total: Option<usize>,
}

/// A page whose source files are known, and of which nothing is written yet.
pub struct PlannedPage<'a> {
    workspace: &'a Workspace,
    options: PageOptions,
    sources: Sources,
    link: Link,
    redaction: Redaction,
}

impl Workspace {
    pub fn plan_page(&self, options: PageOptions) -> Result<PlannedPage<'_>, QueryError> {
        let link = Link::parse(&options.link).and_then(|link| link.check(self).map(|()| link));
        let link = link.map_err(|reason| QueryError::Invalid(format!("--link: {reason}")))?;
        let redaction = Redaction::new(self, !options.embeds_source);
        let redaction = redaction.map_err(|error| QueryError::Invalid(error.to_string()))?;
        let sources = if options.embeds_source { Sources::of(self) } else { Sources::default() };
        Ok(PlannedPage { workspace: self, options, sources, link, redaction })
    }
}

impl PlannedPage<'_> {
    pub fn sources(&self) -> Vec<String> {
        self.sources.names.iter().cloned().collect()
    }

    /// It is complete once the page is written.
    pub fn privacy_report(&self) -> PrivacyReport {
        let mut left_out = BTreeSet::from_iter(self.redaction.redactor.iter().flat_map(|redactor| redactor.removed()));
        let mut included = BTreeSet::new();
        if self.workspace.options.redactor.is_none() {
            included = self.workspace.private_data(None);
        }
        if self.redaction.removes_source {
            // These two may quote source.
            left_out
                .extend([PrivateData::Output, PrivateData::Tracebacks].iter().filter_map(|kind| included.take(kind)));
            included.retain(|kind| !PrivateData::IN_PATHS.contains(kind));
        }
        PrivacyReport::new(included, left_out)
    }

    /// The answers go between the two parts of `frame`.
    pub fn write(&self, frame: [&str; 2], out: &Path) -> Result<Exported, QueryError> {
        refuse_input(out, self.sources.names.iter().map(Path::new))?;
        let mut left_out = Vec::new();
        let exported = self.workspace.export(out, |writer| {
            let (answers, about) = self.fit(self.options.most_bytes.saturating_sub(frame.concat().len() as u64))?;
            left_out = about.left_out;
            [frame[0], &answers, frame[1]].iter().try_for_each(|part| writer.write_all(part.as_bytes())).map(|()| None)
        })?;
        let findings = exported.findings.into_iter().chain(incomplete(&left_out)).collect();
        Ok(Exported { sources: self.sources(), left_out, findings, ..exported })
    }

    /// An answer's size is known only once it is in, so the last of a part can overfill the page.
    fn fit(&self, most_bytes: u64) -> io::Result<(String, About)> {
        let mut room = most_bytes.saturating_sub(SPARE_BYTES);
        loop {
            let (answers, about) = self.record(room)?;
            if answers.len() as u64 <= most_bytes || room <= most_bytes / 8 {
                return Ok((answers, about));
            }
            room /= 2;
        }
    }

    fn record(&self, room: u64) -> io::Result<(String, About)> {
        let mut recorder = Recorder::new(self.workspace, &self.redaction, room);
        let (runs, builds) = (runs::Runs::of(self.workspace), builds::Builds::of(self.workspace));
        // What matters most comes first, and gets the most room.
        runs.record_overviews(&mut recorder)?;
        builds.record_overviews(&mut recorder)?;
        self.sources.record(&mut recorder)?;
        runs.record_timelines(&mut recorder)?;
        builds.record_stages(&mut recorder)?;
        runs.record_details(&mut recorder)?;
        builds.record_comparisons(&mut recorder)?;
        runs.record_variants(&mut recorder)?;
        builds.record_variants(&mut recorder)?;
        let (recording, left_out) = recorder.finish();
        let about = About {
            writer: env!("CARGO_PKG_VERSION").into(),
            link: self.link.redacted(&self.redaction),
            embeds_source: self.options.embeds_source,
            sources: self.sources.names.iter().map(|name| self.redaction.apply_to_text(name, Context::Prose)).collect(),
            left_out,
            private_data: self.privacy_report(),
        };
        Ok((recording.finish(&serde_json::to_value(&about)?)?, about))
    }
}

fn incomplete(left_out: &[LeftOut]) -> Option<Finding> {
    let part = |it: &LeftOut| match it.total {
        Some(total) => format!("{} ({} of {} kept)", it.what, grouped(it.kept as u64), grouped(total as u64)),
        None => it.what.to_owned(),
    };
    let parts = Some(Vec::from_iter(left_out.iter().map(part))).filter(|parts| !parts.is_empty())?;
    let finding = Finding::new(Code::IncompletePage, format!("The page lacks some {}.", listed(&parts, usize::MAX)));
    Some(finding.remedy("Raise --max-size, or export a folder further down.").counting(parts.len()))
}
