//! Takes the folders out of the texts of one workspace's export.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use tilescope_analysis::passes::Kernel;
use tilescope_model::marking::TextKind;
use tilescope_workspace::Workspace;

use super::Redactor;
use super::paths::PathFinder;

pub(crate) struct Redaction {
    /// `None` if paths stay whole.
    pub redactor: Option<Arc<Redactor>>,
    finder: PathFinder,
    pub removes_source: bool,
}

impl Redaction {
    pub fn new(workspace: &Workspace, redactor: Option<Arc<Redactor>>, removes_source: bool) -> io::Result<Redaction> {
        // Leaving out the source leaves out where it lies too, whatever else is included.
        let redactor = redactor.or_else(|| removes_source.then(Arc::default));
        let known = if redactor.is_some() { paths_in(workspace) } else { Vec::new() };
        let finder = PathFinder::knowing(&known, removes_source).map_err(io::Error::other)?;
        Ok(Redaction { redactor, finder, removes_source })
    }

    /// `None` if the text may stay as it is.
    pub fn redacted(&self, text: &str, kind: TextKind) -> Option<String> {
        self.redacted_by(self.redactor.as_ref()?, text, kind)
    }

    /// It numbers no placeholder, so it may be asked in any order.
    pub fn would_change(&self, code: &str) -> bool {
        self.redactor.is_some() && self.redacted_by(&Redactor::default(), code, TextKind::Code).is_some()
    }

    fn redacted_by(&self, redactor: &Redactor, text: &str, kind: TextKind) -> Option<String> {
        match kind {
            TextKind::Encoded => None,
            TextKind::Code if !self.removes_source => redactor.redacted(text, &self.finder, TextKind::Code),
            TextKind::Code | TextKind::Prose => redactor.redacted(text, &self.finder, TextKind::Prose),
        }
    }
}

/// The source files that a kernel names, as they were recorded.
pub(crate) fn named_files(kernel: Kernel) -> BTreeSet<String> {
    let build = &kernel.open.build;
    let texts = rustc_hash::FxHashSet::from_iter(kernel.stages.iter().flat_map(|it| [it.input, it.output]).flatten());
    // A snapshot's lines are placed through the origins, which are listed anyway.
    let stated = texts.into_iter().filter(|text| text.language != tilescope_model::Language::Pypto || build.is_capture);
    let mapped = stated.flat_map(|text| kernel.line_links(text).chains).flatten();
    let origins = kernel.origins.values().flatten().map(|origin| origin.place.clone());
    let remarks = kernel.hints.iter().chain(kernel.stages.iter().flat_map(|stage| &stage.warnings));
    let places =
        mapped.chain(origins).chain(remarks.filter_map(|it| it.source.clone())).chain(kernel.error_place.clone());
    let of_jit = kernel.jit.as_ref().and_then(|jit| Some(jit.source.as_ref()?.path.clone()));
    let script = build.script.as_ref().map(|script| script.path.clone());
    places.map(|place| place.file.to_string()).chain(of_jit).chain(script).collect()
}

/// Those that were read and those that the builds name, but none that is also a run's or a build's name.
fn paths_in(workspace: &Workspace) -> Vec<String> {
    let given = workspace.inputs.paths.iter().flat_map(|it| [Some(it.clone()), it.canonicalize().ok()]).flatten();
    let read = workspace.sources.iter().map(|it| it.path().to_owned());
    let mut paths = BTreeSet::from_iter(given.chain(read).map(|it| it.display().to_string()));
    paths.extend(workspace.artifacts.iter().map(|it| it.path.clone()));
    for kernel in workspace.all_kernels() {
        paths.extend(named_files(kernel));
    }
    for name in workspace.runs.iter().map(|it| &it.name).chain(workspace.builds.iter().map(|it| &it.files.name)) {
        paths.remove(name);
    }
    paths.into_iter().collect()
}
