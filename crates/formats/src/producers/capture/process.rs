//! Folds one file's events into the build.

use rustc_hash::FxHashMap;
use tilescope_model::{
    Code, Compilation, Compiler, Finding, Language, LineId, LogEntry, Platform, Script, SourcePlace,
};
use tilescope_model::{Stage, StageKind, Status, Value};

use super::events::{Event, Header};
use super::texts::TextTable;
use super::{VERSION, Whole, timestamp};
use crate::dumps::location;
use crate::producers::triton::split;
use crate::skipped::{Skip, SkippedLines};
use crate::{Result, Source, json};

const COLLECTORS_CODES: [Code; 5] =
    [Code::MissingPypto, Code::UnknownVersion, Code::CodeMismatch, Code::NotRecorded, Code::MissingLaunches];

pub(super) struct Process<'a> {
    pub whole: &'a mut Whole,
    pub source: &'a Source,
    pub line: u64,
    pub header: Option<Header>,
    pub texts: TextTable,
    pub values: FxHashMap<u64, Value>,
    /// By id: a compilation's position, and a stage's in its compilation.
    compilations: FxHashMap<u64, usize>,
    stages: FxHashMap<u64, (usize, usize)>,
    pub findings: Vec<Finding>,
    /// Of all its texts. They repeat earlier lines by number, which is a kind of compression.
    text_lines: u64,
}

impl<'a> Process<'a> {
    pub fn read(source: &'a Source, whole: &'a mut Whole, findings: &mut Vec<Finding>) -> Result<()> {
        let (texts, values, compilations, stages) = Default::default();
        let mut process = Process {
            whole,
            source,
            line: 0,
            header: None,
            texts,
            values,
            compilations,
            stages,
            findings: Vec::new(),
            text_lines: 0,
        };
        let mut skipped = SkippedLines::default();
        let was_cut_off = source.try_for_each_line(|line| {
            process.line += 1;
            if let Err(skip) = process.take(line) {
                skipped.add(process.line, skip);
            }
            source.require_version(process.header.as_ref().map_or(VERSION, |header| header.version), VERSION)?;
            source.check_unpacked(process.text_lines * size_of::<LineId>() as u64)
        })?;
        if process.header.is_none() {
            return Err(source.error("it lacks the line that a capture starts with"));
        }
        findings.extend((skipped.take_cut(process.line) || was_cut_off).then(|| json::cut_off(source)));
        findings.extend(skipped.findings(source, "being damaged, or for needing a line that is", "event"));
        findings.append(&mut process.findings);
        Ok(())
    }

    fn take(&mut self, line: &str) -> Result<(), Skip> {
        let Some(line) = json::record_in(line)? else { return Ok(()) };
        let fields = split(line)?;
        let field = |name: &str| fields.iter().find(|it| it.0 == name).map(|it| it.1).ok_or(Skip::Damaged);
        match field("event").or(Err(Skip::Unknown))? {
            r#""launch""# => self.launch(line).ok_or(Skip::Damaged),
            r#""value""# => {
                let id = field("id")?.parse().or(Err(Skip::Damaged))?;
                self.values.insert(id, self.whole.interner.value(field("value")?, 1, false));
                Ok(())
            }
            _ => match serde_json::from_str(line).or(Err(Skip::Damaged))? {
                Event::Unknown => Err(Skip::Unknown),
                event => self.apply(event).ok_or(Skip::Damaged),
            },
        }
    }

    fn state(&mut self, name: &str, value: String) {
        let (environment, entry) = (&mut self.whole.build.environment, (name.to_owned(), value));
        if !environment.contains(&entry) {
            environment.push(entry);
        }
    }

    fn begin_file(&mut self, mut header: Header) {
        header.python.take().into_iter().for_each(|version| self.state("Python", version));
        self.whole.has_version_1 |= header.version == 1;
        let Whole { build, has_runner, started, .. } = &mut self.whole;
        if let Some(script) = &header.script {
            let source = build.texts.add(&script.source, Language::Python);
            let (path, args, cwd) = (script.path.clone(), Some(script.args.clone()), Some(script.cwd.clone()));
            build.script = Some(Script { path, function: "__main__".into(), source, args, cwd, keywords: "{}".into() });
            *has_runner = true;
        }
        *started = Some(started.map_or(header.time, |it| it.min(header.time)));
        build.created_at = started.map(timestamp);
        // Files that were joined into one each number their own things.
        (self.texts, self.values, self.compilations, self.stages) = Default::default();
        self.header = Some(header);
    }

    fn language(&self, compilation: usize, stage: &Stage, is_input: bool) -> Language {
        match (self.whole.beginnings[compilation].1, stage.kind) {
            (Compiler::Pypto, StageKind::Codegen) if stage.name.ends_with(".pto") => Language::Mlir,
            (_, StageKind::Codegen) if !is_input => Language::Cpp,
            (_, StageKind::Jit) => Language::Cpp,
            (Compiler::Pypto, _) => Language::Pypto,
            _ => Language::Python,
        }
    }

    fn apply(&mut self, event: Event) -> Option<()> {
        let build = &mut self.whole.build;
        match event {
            Event::Capture(header) => self.begin_file(header),
            Event::Compiler { name, version } => self.state(&name, version),
            Event::Folder { of, path } => {
                if let Some(&at) = of.and_then(|id| self.compilations.get(&id)) {
                    build.compilations[at].folder = Some(path.clone().into());
                }
                self.state("build folder", path);
            }
            Event::Text { id, first, lines } => {
                let most = self.source.limits().most_lines() as usize;
                self.text_lines += self.texts.add(id, first, &lines, most, &mut build.texts)? as u64;
            }
            Event::Source { path, text } => {
                _ = build.sources.insert(path, self.texts.get(Some(text), Language::Python)?)
            }
            Event::Spans { text, files } => {
                let text = self.texts.get(Some(text), Language::Text)?;
                let places = files.iter().flat_map(|(path, numbers)| {
                    let file = std::sync::Arc::<str>::from(&path[..]);
                    numbers.chunks_exact(2).map(move |it| (it[0], SourcePlace { file: file.clone(), line: it[1] }))
                });
                build.add_spans(text, places);
            }
            Event::Begin { id, compiler, name, time } => {
                self.compilations.insert(id, build.compilations.len());
                build.compilations.push(Compilation { name, status: Status::Running, ..Compilation::default() });
                self.whole.beginnings.push((time, compiler));
            }
            Event::Stage { id, of, kind, name, depth, phase, input } => {
                let (at, location) = (*self.compilations.get(&of)?, location(self.source, Some(self.line)));
                let mut stage =
                    Stage { kind, name, depth, phase, status: Status::Running, location, ..Stage::default() };
                stage.input = self.texts.get(input, self.language(at, &stage, true));
                let stages = &mut self.whole.build.compilations[at].stages;
                self.stages.insert(id, (at, stages.len()));
                stages.push(stage);
            }
            Event::Done { id, output, ms } => {
                let (at, place) = *self.stages.get(&id)?;
                let output =
                    self.texts.get(output, self.language(at, &self.whole.build.compilations[at].stages[place], false));
                let stage = &mut self.whole.build.compilations[at].stages[place];
                (stage.status, stage.output, stage.duration_ms) = (Status::Succeeded, output, ms);
            }
            Event::End { of, status, error, cache, layer, platform } => {
                let compilation = &mut build.compilations[*self.compilations.get(&of)?];
                for stage in compilation.stages.iter_mut().filter(|stage| stage.status == Status::Running) {
                    (stage.status, stage.error) = (status, error.clone());
                }
                (compilation.status, compilation.error, compilation.cache, compilation.cache_source) =
                    (status, error, cache, layer);
                let platform =
                    platform.and_then(|name| Platform::named(&name)).map(|it| (it, self.source.path().to_owned()));
                compilation.platform = platform.or(compilation.platform.take());
            }
            Event::Kernel(kernel) => self.kernel(*kernel)?,
            Event::Refusal { site, time, message } => self.refusal(site, time, message)?,
            Event::Result { site, time, args } => self.result(site, time, &args)?,
            Event::Tuning { fields } => self.tuning(fields),
            Event::Finding { code, message } => {
                let code = COLLECTORS_CODES.into_iter().find(|it| it.as_str() == code).unwrap_or(Code::CollectorFault);
                self.findings.push(Finding::new(code, message).at(self.source.path(), Some(self.line)));
            }
            Event::Log { time, stream, text } => build.logs.push(LogEntry { timestamp: timestamp(time), stream, text }),
            Event::Finish { time, status, error } => {
                let header = self.header.as_ref()?;
                (build.ended_at, build.duration_ms) = (Some(timestamp(time)), Some((time - header.time) * 1e3));
                build.error = error.or(build.error.take());
                self.whole.endings.push((header.script.is_some(), status));
            }
            Event::Unknown => {}
        }
        Some(())
    }
}
