//! `parse`: a trace in the layout that TritonParse's tools read.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use tilescope_formats::producers::triton::FILE_LIST;

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_analysis::kernels::Jitted;
use tilescope_formats::producers::triton::{Derived, Layout, ParsedFile, write_parsed};
use tilescope_model::wording::listed;
use tilescope_model::{Finding, SourceMap, Status};

use tilescope_output::{OutputFolder, TemporaryFolder, WriteError, has_record, is_empty_folder};
use tilescope_workspace::Workspace;

const RECORD: &str = "parsed";

#[derive(Clone, Debug, Default)]
pub struct ParseQuery {
    /// Without one, a new temporary folder.
    pub out: Option<PathBuf>,
    pub overwrites: bool,
    pub keeps_frames_together: bool,
    /// The inner `None` is for processes without a rank.
    pub rank: Option<Option<u32>>,
    pub allowed_names: Vec<glob::Pattern>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Parsed {
    pub file_list: PathBuf,
    pub files: Vec<ParsedFile>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

fn derived(kernel: &Jitted) -> Derived {
    let mut estimator = kernel.estimator();
    let maps = kernel
        .stages()
        .filter_map(|stage| Some((stage.name.clone(), SourceMap::clone(&kernel.kernel.source_map(stage.output?)))));
    Derived {
        maps: maps.collect(),
        loop_schedules: kernel.loop_schedules(),
        buffer_operations: kernel.buffer_operations(),
        work: kernel.jit.launches.iter().map(|launch| estimator.work(launch)).collect(),
    }
}

pub fn parse(workspace: &Workspace, query: &ParseQuery) -> Result<Parsed> {
    let invalid = |reason: String| Err::<Parsed, _>(anyhow!(reason));
    let (entry, open) = match &Vec::from_iter(workspace.builds.iter().filter(|it| it.files.format.has_triton_events))[..]
    {
        [only] => workspace.build(&only.files.name)?,
        [] => return invalid("there is no Triton trace".into()),
        several => {
            let paths = Vec::from_iter(several.iter().map(|it| it.path().display().to_string()));
            return invalid(format!("there are several traces; name one of {}", listed(&paths, 8)));
        }
    };
    let is_wanted = |it: &Jitted| {
        it.kernel.status == Status::Succeeded
            && query.rank.is_none_or(|rank| rank == it.jit.rank)
            && (query.allowed_names.is_empty()
                || query.allowed_names.iter().any(|pattern| pattern.matches(&it.kernel.name)))
    };
    let kernels = Vec::from_iter(open.kernels().filter_map(|it| it.jitted()).filter(is_wanted));
    if kernels.is_empty() && (query.rank.is_some() || !query.allowed_names.is_empty()) {
        return invalid("no kernel has that rank and name; `tilescope kernels` lists them".into());
    }
    let write = |out: &Path| -> Result<Parsed, WriteError> {
        let folder = OutputFolder::new(out, workspace.input_files());
        let mut files = write_parsed(
            &open.build,
            Layout { files: &entry.files, splits_frames: !query.keeps_frames_together },
            &Vec::from_iter(kernels.iter().map(|it| it.kernel.position)),
            &|at| derived(&kernels[at]),
            &folder.staged_root()?,
        )
        .map_err(WriteError::at(out))?;
        for file in &mut files {
            folder.add_staged(RECORD, &file.path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))?;
            file.path = out.join(&file.path);
        }
        folder.add_staged(RECORD, FILE_LIST)?;
        folder.replace_all(RECORD);
        folder.commit()?;
        let file_list = std::path::absolute(out.join(FILE_LIST)).map_err(WriteError::at(out))?;
        Ok(Parsed { file_list, files, findings: workspace.build_findings(Some(&open.name)) })
    };
    if let Some(out) = &query.out {
        check_replaceable(workspace, out, query.overwrites)?;
        return Ok(write(out)?);
    }
    let temporary = TemporaryFolder::new().map_err(WriteError::at(&std::env::temp_dir()))?;
    let out = temporary.path().join("parsed");
    let parsed = write(&out)?;
    temporary.keep().map_err(WriteError::at(&out))?;
    Ok(parsed)
}

fn check_replaceable(workspace: &Workspace, out: &Path, overwrites: bool) -> Result<()> {
    let Ok(folder) = out.canonicalize() else { return Ok(()) };
    let reason = if workspace.input_files().any(|file| file.canonicalize().is_ok_and(|real| real.starts_with(&folder)))
    {
        "holds the input; choose another folder"
    } else if is_empty_folder(&folder) {
        return Ok(());
    } else if !folder.join(FILE_LIST).is_file() && !has_record(&folder, RECORD) {
        "is there already and is not a parsed trace, so it is not replaced; choose another folder"
    } else if !overwrites {
        "is there already; add --overwrite to replace it"
    } else {
        return Ok(());
    };
    Err(anyhow!("{} {reason}", out.display()))
}
