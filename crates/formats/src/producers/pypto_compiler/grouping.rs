//! Finds the rest of a build: its snapshots, generated code, reports and runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tilescope_model::Compiler;
use tilescope_model::paths::{above, folder_of};

use super::{generated, read, reports};
use crate::dumps::folder_if_numbered;
use crate::file_names::{folder_name, is_numbered, plain_name};
use crate::producer::{BuildFiles, BuildFormat, Content, FileKind, OUTPUTS, Producer, Role, Search};
use crate::{ReadOptions, Result, Source};

const DUMP: &str = "passes_dump";
const OUTPUT_FOLDERS: [&str; 5] = ["kernels", "ptoas", "orchestration", "report", "next_levels"];
/// `next_levels/<function>/kernels/aiv/<file>`.
const DEEPEST_OUTPUT: usize = 5;

pub struct PyptoCompiler;

/// PyPTO's printed IR.
static SNAPSHOT: FileKind = FileKind {
    id: "passes-dump",
    noun: "PyPTO dump",
    content: Content::Text(|sample| sample.has_line_starting("# pypto.program:")),
    has_usual_name: |path, name| {
        let is_in_dump = path.parent().is_some_and(|folder| plain_name(folder).starts_with(DUMP));
        is_in_dump && is_numbered(path) && name.ends_with(".py")
    },
    reads_past_damage: false,
    role: Role::Build(&BuildFormat {
        path_of_build: folder_if_numbered,
        usual_folder: Some(DUMP),
        ..BuildFormat::new(Compiler::Pypto, read)
    }),
};

fn is_dump(folder: &Path) -> bool {
    folder_name(folder).starts_with(DUMP)
}

fn dumps_in(build: &Path) -> Vec<PathBuf> {
    let entries = build.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut dumps = Vec::from_iter(entries.filter(|path| is_dump(path) && path.is_dir()));
    dumps.sort();
    dumps
}

impl Producer for PyptoCompiler {
    fn kinds(&self) -> &'static [&'static FileKind] {
        static KINDS: [&FileKind; 1] = [&SNAPSHOT];
        &KINDS
    }

    /// A build's `kernels` or `report` folder stands for the build.
    fn stands_for(&self, root: &Path) -> Vec<PathBuf> {
        if OUTPUT_FOLDERS.contains(&folder_name(root).as_str()) { dumps_in(&above(root, 1)) } else { Vec::new() }
    }

    /// A run brings its build's dumps, and a dump its build's runs unless others were found.
    fn related_folders(&self, search: &Search) -> Vec<PathBuf> {
        if search.runs.is_empty() {
            let folders = BTreeSet::from_iter(search.build_files.iter().map(|file| folder_of(file.path())));
            let outputs = folders.into_iter().filter(|folder| is_dump(folder)).map(|dump| above(dump, 1).join(OUTPUTS));
            return outputs.filter(|folder| folder.is_dir()).collect();
        }
        let mut builds = BTreeSet::new();
        for run in &search.runs {
            let Some(file) = run.main_file() else { continue };
            let outputs = above(folder_of(file.path()), run.place.levels_to_build());
            if folder_name(&outputs) == OUTPUTS {
                builds.insert(above(&outputs, 1));
            }
        }
        builds.iter().flat_map(|build| dumps_in(build)).collect()
    }

    fn complete_builds(&self, builds: &mut Vec<BuildFiles>, search: &mut Search) -> Result<()> {
        for build in builds.iter_mut().filter(|build| build.kind == &SNAPSHOT && build.path.is_dir()) {
            let folder = above(&build.path, 1);
            // The code beside several dumps is that of the one that was not renamed.
            let is_current = folder_name(&build.path) == DUMP || (is_dump(&build.path) && dumps_in(&folder).len() == 1);
            build.folder = is_current.then_some(folder);
            let (companions, searched) = find_companions(&build.path, build.folder.as_deref(), search.options);
            build.companions = companions;
            for folder in searched {
                search.folders.watch(&folder);
            }
        }
        Ok(())
    }
}

/// The files that complete the snapshots in `dump`, and the folders that were searched for them.
fn find_companions(dump: &Path, build: Option<&Path>, options: &ReadOptions) -> (Vec<Source>, Vec<PathBuf>) {
    let entries = |folder: &Path| {
        let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        paths.sort();
        paths
    };
    let mut paths: Vec<_> = entries(dump).into_iter().filter(|path| plain_name(path).ends_with(".log")).collect();
    for name in ["compiled_meta.json", "distributed_meta.json"] {
        paths.extend(build.map(|build| build.join(name)));
    }
    let mut folders: Vec<_> = build.into_iter().flat_map(|build| OUTPUT_FOLDERS.map(|name| build.join(name))).collect();
    let mut searched = Vec::from_iter(build.map(Path::to_owned));
    for _ in 1..DEEPEST_OUTPUT {
        folders.retain(|folder| folder.is_dir());
        searched.extend(folders.iter().cloned());
        let (below, files) = folders.iter().flat_map(|folder| entries(folder)).partition(|path| path.is_dir());
        folders = below;
        paths.extend::<Vec<_>>(files);
    }
    paths.retain(|path| generated::language_of(path).is_some() || reports::is_report(path));
    let sources = paths.iter().filter_map(|path| Source::new(path.strip_prefix(".").unwrap_or(path), options).ok());
    (sources.collect(), searched)
}
