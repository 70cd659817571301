//! What an editor shows in source files: each kernel's figures, and the findings and hints that have a place.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use tilescope_analysis::kernels::Residency;
use tilescope_analysis::passes::Kernel;
use tilescope_model::kernel_names::PART_ENDINGS;
use tilescope_model::{Code, Finding, Job, Provenance, Severity, SourcePlace};
use ts_rs::TS;

use super::function::{SpaceUse, compiled_function};
use super::summary::SummaryRequest;
use crate::sources::{RecordedText, built_at, find_source, is_newer_than_build, language_of, read_source};
use crate::{BuildEntry, InPage, Request, RequestError, Workspace};

/// For an editor. It gives paths on this machine.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct MarksRequest {}

impl Request for MarksRequest {
    type Answer = Marks;
    const IN_PAGE: InPage<Self> = InPage::NotAsked;
    const IS_LONG: bool = true;

    fn answer(&self, workspace: &Workspace, job: &Job) -> Result<Self::Answer, RequestError> {
        let findings = SummaryRequest {}.answer(workspace, job)?.findings;
        Ok(marks(workspace, &findings))
    }
}

/// For an editor: where a file that a build names is on this machine.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LocateRequest {
    pub build: String,
    pub file: String,
}

impl Request for LocateRequest {
    type Answer = Option<String>;
    const IN_PAGE: InPage<Self> = InPage::NotAsked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        locate_source(workspace, &self.build, &self.file)
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Marks {
    pub sites: Vec<Site>,
    pub problems: Vec<Problem>,
    pub files: Vec<BuiltFile>,
}

/// A source file as a build saw it. The lines of sites and problems count in this text, whatever was edited since.
#[derive(Clone, Debug, Serialize, TS)]
pub struct BuiltFile {
    pub build: String,
    /// Where it is here.
    pub path: String,
    /// Tells this build from a later one in the same place. It counts milliseconds.
    pub built_at: Option<f64>,
    /// Empty if the file has been edited, and the build has no copy. A trace has only the lines of its kernels.
    pub lines: Vec<Option<String>>,
}

/// A kernel, or one of a PyPTO kernel's functions, with its lines.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Site {
    pub build: String,
    pub compilation: usize,
    pub name: String,
    pub function: Option<String>,
    /// As recorded, and where that file is here.
    pub place: SourcePlace,
    pub last_line: u32,
    pub path: Option<String>,
    /// A slice's mean, or the autotuner's median.
    pub time_us: Option<f64>,
    pub time_provenance: Provenance,
    pub run: Option<String>,
    pub compile_ms: Option<f64>,
    pub fullest: Option<SpaceUse>,
    pub shared_bytes: Option<u64>,
    pub registers: Option<u64>,
    pub residency: Option<Residency>,
    /// The lines of a Triton kernel's report, each with what it says.
    pub report: Vec<(u32, String)>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Problem {
    /// The build whose source file it is in.
    pub build: Option<String>,
    pub path: String,
    pub line: Option<u64>,
    pub severity: Severity,
    pub code: Code,
    pub message: String,
}

fn site(kernel: Kernel, place: SourcePlace, last_line: u32) -> Site {
    Site {
        build: kernel.open.name.clone(),
        compilation: kernel.position,
        name: kernel.name.clone(),
        function: None,
        place,
        last_line,
        path: None,
        time_us: None,
        time_provenance: kernel.open.build.provenance,
        run: None,
        compile_ms: None,
        fullest: None,
        shared_bytes: None,
        registers: None,
        residency: None,
        report: Vec::new(),
    }
}

/// From the lines that its first text with any comes from.
fn whole_kernel(kernel: Kernel) -> Option<Site> {
    let map = kernel
        .stages
        .iter()
        .filter_map(|stage| stage.output)
        .map(|text| kernel.source_map(text))
        .find(|it| !it.is_empty())?;
    let places = || map.values().filter_map(|frames| Some(&frames.last()?.0));
    let file = &places().next()?.file;
    let own = || places().filter(|it| it.file == *file);
    let times = kernel.stages.iter().filter(|stage| stage.depth == 0).filter_map(|stage| stage.duration_ms);
    Some(Site { compile_ms: times.reduce(|a, b| a + b), ..site(kernel, own().min()?.clone(), own().max()?.line) })
}

fn locate_source(workspace: &Workspace, build: &str, file: &str) -> Result<Option<String>, RequestError> {
    let found = find_source(workspace, workspace.build(build)?.0, file).filter(|_| language_of(file).is_some());
    Ok(found.map(|path| path.display().to_string()))
}

fn functions_of(workspace: &Workspace, kernel: Kernel) -> Vec<Site> {
    let function = |name: String| {
        let source = kernel.function_source(&name).filter(|_| !PART_ENDINGS.iter().any(|it| name.ends_with(it)))?;
        let found = compiled_function(workspace, kernel, &name).ok()?;
        let timing = found.timings.iter().max_by(|a, b| a.mean_us.total_cmp(&b.mean_us));
        let share = |it: &SpaceUse| it.limit_bytes.map_or(0, |limit| it.peak_bytes * 1000 / limit.max(1));
        Some(Site {
            time_us: timing.map(|it| it.mean_us),
            time_provenance: timing.map(|it| it.provenance).unwrap_or_default(),
            run: timing.map(|it| it.run.clone()),
            fullest: found.memory.iter().max_by_key(|it| share(it)).cloned(),
            function: Some(name.clone()),
            name,
            ..site(kernel, source.place, *source.lines.last()?)
        })
    };
    kernel.functions().into_iter().filter_map(function).collect()
}

fn report_in(kernel: Kernel, file: &str) -> Vec<(u32, String)> {
    let Some(report) = kernel.jitted().map(|kernel| kernel.report()) else { return Vec::new() };
    let rows = report.lines.iter().filter(|row| *row.place.file == *file);
    rows.map(|row| (row.place.line, row.summary.clone())).collect()
}

fn sites_of(workspace: &Workspace, entry: &BuildEntry) -> Vec<Site> {
    let Ok(open) = entry.open() else { return Vec::new() };
    let (rows, tunings) =
        (BTreeMap::from_iter(open.kernel_rows().into_iter().map(|it| (it.compilation, it))), open.tunings());
    let of_kernel = |kernel: Kernel| {
        let Some(row) = rows.get(&kernel.position) else {
            return if kernel.overview().is_pypto {
                functions_of(workspace, kernel)
            } else {
                Vec::from_iter(whole_kernel(kernel))
            };
        };
        let recorded = kernel.jit.as_ref().and_then(|jit| jit.source.as_ref()).map(|it| {
            site(
                kernel,
                SourcePlace { file: it.path[..].into(), line: it.function.start },
                it.function.end.saturating_sub(1),
            )
        });
        let won = tunings
            .iter()
            .flat_map(|it| &it.configs)
            .rfind(|it| it.is_winner && it.compilation == Some(kernel.position));
        Vec::from_iter(recorded.or_else(|| whole_kernel(kernel)).map(|site| Site {
            time_us: won.and_then(|it| it.median_ms).map(|ms| ms * 1e3),
            compile_ms: row.compile_ms,
            shared_bytes: row.shared_bytes,
            registers: row.resources.registers,
            residency: row.residency,
            report: report_in(kernel, &site.place.file),
            ..site
        }))
    };
    open.kernels().flat_map(of_kernel).collect()
}

fn marks(workspace: &Workspace, findings: &[Finding]) -> Marks {
    let mut known = BTreeMap::new();
    let mut locate = |build: &str, file: &str| {
        known
            .entry((build.to_owned(), file.to_owned()))
            .or_insert_with(|| locate_source(workspace, build, file).ok().flatten())
            .clone()
    };
    let mut sites = Vec::from_iter(workspace.builds.iter().flat_map(|entry| sites_of(workspace, entry)));
    sites.iter_mut().for_each(|site| site.path = locate(&site.build, &site.place.file));
    let mut problems = Vec::new();
    for finding in findings.iter().filter(|it| !matches!(it.code, Code::PerfHint | Code::CompileUnfinished)) {
        let Some(location) = &finding.location else { continue };
        let path = match workspace.sources.iter().any(|it| it.path() == Path::new(&location.file)) {
            true => Some(location.file.clone()),
            false => finding.build.as_ref().and_then(|build| locate(&build.name, &location.file)),
        };
        let message =
            [Some(&finding.message[..]), finding.remedy.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" ");
        problems.extend(path.map(|path| Problem {
            build: finding.build.as_ref().map(|build| build.name.clone()),
            path,
            line: location.line,
            severity: finding.severity,
            code: finding.code,
            message,
        }));
    }
    for open in workspace.builds.iter().filter_map(|entry| entry.open().ok()) {
        for (hint, place) in
            open.build.compilations.iter().flat_map(|it| &it.hints).filter_map(|it| Some((it, it.source.as_ref()?)))
        {
            let (line, message) = (Some(place.line.into()), hint.message.clone());
            problems.extend(locate(&open.name, &place.file).map(|path| Problem {
                build: Some(open.name.clone()),
                path,
                line,
                severity: Severity::Note,
                code: Code::PerfHint,
                message,
            }));
        }
    }
    let files =
        known.into_iter().filter_map(|((build, file), path)| built_file(workspace, build, &file, path?)).collect();
    Marks { sites, problems, files }
}

fn built_file(workspace: &Workspace, build: String, file: &str, path: String) -> Option<BuiltFile> {
    let (entry, open) = workspace.build(&build).ok()?;
    let recorded = RecordedText::of(open, file);
    let mut lines = recorded.lines_with_gaps();
    if let Ok((source, text)) = read_source(&workspace.options, Path::new(&path)) {
        let is_as_built =
            if recorded.is_empty() { !is_newer_than_build(&source, entry) } else { recorded.is_in_place(&text) };
        if is_as_built {
            lines = text.lines().map(|line| Some(line.to_owned())).collect();
        }
    }
    let since_epoch = built_at(entry).and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Some(BuiltFile { build, path, built_at: since_epoch.map(|time| time.as_millis() as f64), lines })
}
