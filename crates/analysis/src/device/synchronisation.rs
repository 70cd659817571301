//! Checks the synchronisation of the C++ that a PyPTO build generated.

use rayon::prelude::*;
use tilescope_model::{BuildPlace, Code, Compiler, Document, Finding, Language, StageKind};

use crate::passes::Kernel;

impl Kernel<'_> {
    /// A build may hold a kernel twice: as ptoas wrote it, and with the wrapper that the runtime calls. The device runs
    /// the second, so only that is checked.
    fn generated_cpp(&self) -> Vec<(usize, &str, Document)> {
        let mut files = Vec::new();
        for (position, stage) in self.stages.iter().enumerate() {
            if let (Some(output), Some(location)) = (stage.output, &stage.location)
                && stage.kind == StageKind::Codegen
                && output.language == Language::Cpp
                && location.file.contains(".cpp")
            {
                files.push((position, location.file.as_str(), output));
            }
        }
        let is_of_ptoas = |file: &str| file.rsplit(['/', '\\']).nth(1) == Some("ptoas");
        let wrapped = files.iter().filter(|(_, file, _)| !is_of_ptoas(file));
        let wrapped = Vec::from_iter(wrapped.map(|(position, ..)| &self.stages[*position].unit));
        files.retain(|(position, file, _)| !is_of_ptoas(file) || !wrapped.contains(&&self.stages[*position].unit));
        files
    }

    fn check_generated(&self, stage: usize, file: &str, document: Document) -> Vec<Finding> {
        let text = self.open.build.texts.string(document);
        if !tilescope_sync::is_kernel_source(&text) {
            return Vec::new();
        }
        let platform = self.platform.as_ref().map(|(platform, _)| *platform);
        let mut findings = Vec::new();
        for finding in tilescope_sync::check(file, &text, platform).findings {
            // Nobody edits generated code to take a wait out.
            if finding.code == Code::NeedlessSync {
                continue;
            }
            let line = finding.location.as_ref().and_then(|location| location.line);
            let place = BuildPlace { lines: Vec::from_iter(line.map(|line| line as u32)), ..self.place(Some(stage)) };
            findings.push(self.locate(finding, place));
        }
        findings
    }

    pub fn sync_findings(&self) -> Vec<Finding> {
        if self.open.build.producer != Compiler::Pypto {
            return Vec::new();
        }
        let check_all = || {
            let files = self.generated_cpp().into_par_iter();
            files.flat_map_iter(|(stage, file, document)| self.check_generated(stage, file, document)).collect()
        };
        self.open.sync_findings.get(self.position, check_all).to_vec()
    }
}
