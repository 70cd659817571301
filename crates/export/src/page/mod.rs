//! The answers that an exported page holds, until it is full. Each type of request says whether a page holds all its
//! answers, none, or as many as fit; the last are ranked in `runs` and `builds`.

mod builds;
mod highlights;
mod in_order;
mod link;
mod ordering;
mod recorder;
mod runs;
mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use serde::Serialize;
use tilescope_formats::exports::Recording;
use tilescope_model::marking::TextKind;
use tilescope_model::wording::{grouped, listed};
use tilescope_model::{Code, Finding, Job};
use tilescope_output::refuse_input;
use tilescope_workspace::requests::summary::SummaryRequest;
use tilescope_workspace::{InPage, Query, Request};
use ts_rs::TS;

use crate::privacy::Redaction;
use crate::{Exported, Exporter, PrivacyReport, PrivateData, private_data};
use link::Link;
pub use recorder::LeftOut;
use recorder::Recorder;
use sources::Sources;

/// For what the compressors hold back, and for the page's account of itself.
const SPARE_BYTES: u64 = 128 << 10;

#[derive(Clone, Debug)]
pub struct PageOptions {
    /// Without it, paths are shortened even if private data is included.
    pub embeds_source: bool,
    pub max_bytes: u64,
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
    /// By kind of query, what of it the page cannot answer.
    pub needs_binary: BTreeMap<String, &'static str>,
}

/// A page whose source files are known, and of which nothing is written yet.
pub struct PlannedPage<'a> {
    exporter: &'a Exporter<'a>,
    options: PageOptions,
    sources: Sources,
    link: Link,
    redaction: Redaction,
}

impl Exporter<'_> {
    pub fn plan_page(&self, options: PageOptions, job: &Job) -> Result<PlannedPage<'_>> {
        let workspace = self.workspace;
        let link = Link::parse(&options.link).and_then(|link| link.check(workspace).map(|()| link));
        let link = link.map_err(|reason| anyhow!("--link: {reason}"))?;
        let redaction = Redaction::new(workspace, self.redactor.clone(), !options.embeds_source);
        let redaction = redaction.map_err(|error| anyhow!("{error}"))?;
        let sources = if options.embeds_source { Sources::of(workspace, job) } else { Sources::default() };
        Ok(PlannedPage { exporter: self, options, sources, link, redaction })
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
        if self.exporter.redactor.is_none() {
            included = private_data(self.exporter.workspace, None);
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
    pub fn write(&self, frame: [&str; 2], out: &Path, job: &Job) -> Result<Exported> {
        refuse_input(out, self.sources.names.iter().map(Path::new))?;
        let mut left_out = Vec::new();
        let exported = self.exporter.write(out, |writer| {
            let (answers, about) = self.fit(self.options.max_bytes.saturating_sub(frame.concat().len() as u64), job)?;
            left_out = about.left_out;
            [frame[0], &answers, frame[1]].iter().try_for_each(|part| writer.write_all(part.as_bytes())).map(|()| None)
        })?;
        let findings = exported.findings.into_iter().chain(incomplete(&left_out)).collect();
        Ok(Exported { sources: self.sources(), left_out, findings, ..exported })
    }

    /// An answer's size is known only once it is in, so the last of a part can overfill the page.
    fn fit(&self, max_bytes: u64, job: &Job) -> io::Result<(String, About)> {
        let mut room = max_bytes.saturating_sub(SPARE_BYTES);
        loop {
            let (answers, about) = self.record(room, job)?;
            if answers.len() as u64 <= max_bytes || room <= max_bytes / 8 {
                return Ok((answers, about));
            }
            room /= 2;
        }
    }

    fn record(&self, room: u64, job: &Job) -> io::Result<(String, About)> {
        let workspace = self.exporter.workspace;
        let redact = |text: &str, kind| self.redaction.redacted(text, kind);
        let mut recorder = Recorder::new(workspace, &self.redaction, Recording::new(&redact), room, job);
        let findings = SummaryRequest {}.answer(workspace, job).map_err(io::Error::other)?.findings;
        let runs = runs::Runs::of(workspace, &findings);
        let builds = builds::Builds::of(workspace);

        // What matters most comes first, and gets the most room.
        let kinds = Query::kinds();
        for kind in &kinds {
            if let InPage::Listed { what, list } = kind.in_page {
                recorder.all(what, list(workspace))?;
            }
        }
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
            sources: self
                .sources
                .names
                .iter()
                .map(|name| redact(name, TextKind::Prose).unwrap_or(name.clone()))
                .collect(),
            left_out,
            private_data: self.privacy_report(),
            needs_binary: kinds.into_iter().filter_map(|kind| Some((kind.name, kind.needs_binary?))).collect(),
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
