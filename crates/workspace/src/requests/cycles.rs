//! Logs of cycles, joined with the C that they measure.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use tilescope_model::paths::nearest_folder;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tilescope_analysis::cycles::{self, CycleTable};
use tilescope_analysis::diff::{Excerpt, TextDiff};
use tilescope_discovery::{Inputs, find, walk_visible};
use tilescope_formats::producer::Role;
use tilescope_formats::{Error, ReadOptions, Source, read_cycles};
use tilescope_model::paths::folder_of;
use tilescope_model::wording::listed;
use tilescope_model::{CycleProfile, Job, Language, ranked};
use tilescope_probes::Block;
use ts_rs::TS;

use crate::loading::clock_of;
use crate::{InPage, OpenError, OpenOptions, Reply, Request, RequestError, Workspace};

/// Under one folder. The working folder may be a whole home.
const MAX_SEARCHED: usize = 20_000;
const MAX_PARSED: usize = 8;

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Cycles {
    #[serde(flatten)]
    pub table: CycleTable,
    /// The C file, if it was found.
    pub source: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct BlockSource {
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub path: String,
    pub text: TextDiff,
    /// Of a tiled block, the line of its loop over the tiles.
    pub tile_loop: Option<u32>,
}

/// A C file as it is without probes.
struct Measured {
    path: PathBuf,
    text: Vec<u8>,
    blocks: Vec<Block>,
}

/// Our report has a fingerprint of its file. For any other, it is the nearest `Network.c` that has all its blocks.
fn find_measured(profile: &CycleProfile, opened: &[PathBuf], options: &OpenOptions) -> Option<Measured> {
    let (name, fingerprint) = profile.source.as_ref().map_or(("Network.c", 0), |it| (&it.name, it.fingerprint));
    let folders = opened.iter().map(|it| nearest_folder(it));
    let near = (!opened.is_empty()).then(|| folder_of(&profile.file));
    let roots = options.source_roots.iter().map(PathBuf::as_path).chain(near).chain(folders).chain([Path::new(".")]);
    let named = |root| {
        let mut found = Vec::from_iter(
            walk_visible(root, false)
                .take(MAX_SEARCHED)
                .flatten()
                .filter(|it| it.file_type().is_file() && it.file_name() == name),
        );
        found.sort_by_key(|it| (it.depth(), it.path().to_owned()));
        found.into_iter().map(|entry| entry.into_path())
    };
    let read = |path: PathBuf| {
        let text = tilescope_probes::remove(&options.source(&path).ok()?.bytes().ok()?).ok()?;
        let blocks = if fingerprint == 0 { tilescope_probes::blocks(&text).ok()? } else { Vec::new() };
        let is_known = |name: &str| blocks.iter().any(|it| it.name == name);
        // A block with no name comment has a name only in the log.
        let unknown =
            std::collections::BTreeSet::from_iter(profile.blocks.iter().map(|it| it.node()).filter(|it| !is_known(it)))
                .len();
        let has_all = unknown <= blocks.iter().filter(|it| it.op.is_none()).count()
            && profile.blocks.iter().any(|it| is_known(it.node()));
        (if fingerprint == 0 { has_all } else { tilescope_probes::fingerprint(&text) == fingerprint })
            .then_some(Measured { path, text, blocks })
    };
    roots.flat_map(named).take(MAX_PARSED).find_map(read)
}

fn answer(profile: &CycleProfile, opened: &[PathBuf], options: &OpenOptions) -> Cycles {
    let measured = find_measured(profile, opened, options);
    let op_of = |node: &str| measured.as_ref()?.blocks.iter().find(|it| it.name == node)?.op.clone();
    let table = cycles::table(profile, clock_of(profile, options.clock_hz), op_of);
    Cycles { table, source: measured.map(|it| it.path.display().to_string()) }
}

/// About the log that a run of the workspace comes from. A command gives the log itself, to [`of_log`].
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct CyclesRequest {
    pub run: String,
}

impl Request for CyclesRequest {
    type Answer = Cycles;
    const IN_PAGE: InPage<Self> = InPage::Listed {
        what: "tables of cycles",
        list: |workspace| workspace.runs.iter().map(|run| Self { run: run.name.clone() }).collect(),
    };

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        Ok(answer(profile_of(workspace, &self.run)?, &workspace.inputs.paths, &workspace.options))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct BlockSourceRequest {
    pub run: String,
    pub label: String,
}

impl Request for BlockSourceRequest {
    type Answer = BlockSource;
    const IN_PAGE: InPage<Self> = InPage::Ranked;

    fn answer(&self, workspace: &Workspace, _: &Job) -> Result<Self::Answer, RequestError> {
        let label = self.label.as_str();
        let (profile, unavailable) =
            (profile_of(workspace, &self.run)?, |reason: String| RequestError::Unavailable(reason));
        let block = profile
            .blocks
            .iter()
            .find(|it| it.label == label)
            .ok_or_else(|| RequestError::Invalid(format!("no block is `{label}`")))?;
        let name = profile.source.as_ref().map_or("Network.c", |it| &it.name);
        let missing = || {
            unavailable(format!(
                "no `{name}` under the open folders is the one that was measured; name its folder with `--source-root`"
            ))
        };
        let Measured { path, text, blocks } =
            find_measured(profile, &workspace.inputs.paths, &workspace.options).ok_or_else(missing)?;
        let named = || blocks.iter().find(|it| it.name == block.node()).map(|it| [it.first_line, it.last_line]);
        let [first, last] = block
            .lines
            .or_else(named)
            .ok_or_else(|| unavailable(format!("`{name}` has no comment that names this block")))?;
        let closures = tilescope_probes::closures(&text, block.node()).unwrap_or_default();
        let level = block.tiling.as_ref().and_then(|tiling| tiling.level);
        let tile_loop = closures.iter().filter_map(|closure| closure.tile_loop).find(|(own, _)| Some(*own) == level);
        let ranges = Vec::from_iter(closures.iter().map(|closure| closure.lines).chain([[first, last]]));
        let is_shown = |number: u32| ranges.iter().any(|&[first, last]| (first..=last).contains(&number));
        let text = String::from_utf8_lossy(&text);
        let (numbers, lines) = (1..).zip(text.lines()).filter(|(number, _)| is_shown(*number)).unzip();
        Ok(BlockSource {
            path: path.display().to_string(),
            text: TextDiff::of_one(Excerpt { label: label.into(), language: Language::Cpp, numbers, lines }),
            tile_loop: tile_loop.map(|(_, line)| line),
        })
    }
}

fn profile_of<'a>(workspace: &'a Workspace, run: &str) -> Result<&'a CycleProfile, RequestError> {
    let cycles = workspace.run(run)?.cycles();
    Ok(cycles.ok_or_else(|| RequestError::Unavailable("this is not a log of cycles".into()))?.0)
}

/// It takes a log without any block too, which a workspace could not show. `is_spooled` says that the file only holds
/// what came on standard input.
pub fn of_log(log: &Path, is_spooled: bool, options: &OpenOptions, job: &Job) -> Result<Reply<Cycles>, OpenError> {
    let log = if log.is_dir() { only_log_under(log, options)? } else { log.to_owned() };
    let shown = if is_spooled { Path::new("standard input") } else { &log };
    let reading_job = Arc::new(job.clone());
    let reading = ReadOptions { limits: options.limits, job: Arc::downgrade(&reading_job) };
    let mut findings = Vec::new();
    let profile = Source::new(&log, &reading).and_then(|source| {
        job.begin("Reading", source.size());
        read_cycles(&source, &mut findings)
    });
    let profile = profile.map_err(|error| Error { file: shown.into(), ..error })?;

    findings.extend(cycles::findings(&profile));
    for location in findings.iter_mut().flat_map(|finding| &mut finding.location) {
        location.file = shown.display().to_string();
    }
    let opened = if is_spooled { Vec::new() } else { vec![log.clone()] };
    Ok(Reply { answer: answer(&profile, &opened, options), findings: ranked(findings) })
}

fn only_log_under(folder: &Path, options: &OpenOptions) -> Result<PathBuf, OpenError> {
    let inputs = Inputs { is_lenient: true, ..Inputs::new(&[folder.to_owned()]) };
    let found = find(&inputs, &options.limits.into(), options.max_files)?;
    let logs = found.runs.iter().flat_map(|run| &run.timed).filter(|file| matches!(file.kind.role, Role::CycleLog(_)));
    let cause = match &Vec::from_iter(logs.map(|file| file.path()))[..] {
        [only] => return Ok(only.into()),
        [] => "it holds no log of cycles".into(),
        several => {
            let paths = Vec::from_iter(several.iter().map(|path| path.display().to_string()));
            format!("it holds several logs of cycles; name one of {}", listed(&paths, 8))
        }
    };
    Err(Error::new(folder, cause).into())
}
