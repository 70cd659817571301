//! What a compilation's outcome, caches, warnings and hints say.

use rustc_hash::FxHashMap;
use tilescope_model::wording::counted;
use tilescope_model::{BuildPlace, Cache, Code, Failure, Finding, Language, SourcePlace, StageKind, Status};

use super::{Kernel, OpenBuild};

fn first_line(failure: &Failure) -> &str {
    failure.message.lines().find(|line| !line.trim().is_empty()).unwrap_or("No reason was recorded.")
}

impl OpenBuild {
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.kernels().flat_map(|kernel| kernel.findings()).collect();
        let build = &self.build;
        let is_explained = build.compilations.iter().any(|it| it.status != Status::Succeeded);
        let own = match (build.status, &build.error) {
            _ if is_explained && build.compilations.iter().any(|it| it.status == build.status) => None,
            (Status::Failed, Some(error)) => Some(Finding::new(
                Code::CompileFailed,
                format!("The run failed in `{}`: {}", error.phase, first_line(error)),
            )),
            (Status::Failed, None) => Some(Finding::new(Code::CompileFailed, "The run failed.")),
            (Status::Succeeded, _) => build.compilations.is_empty().then(|| {
                let remedy = if build.is_capture {
                    "Check `--kernel`, and that the script calls a TileLang, Triton or PyPTO kernel. Python started \
                     with `-I`, `-E` or `-S` is not recorded."
                } else {
                    "The DevKit does not see `tilelang.lower`, or a compilation in another process; `tilescope \
                     capture` does."
                };
                Finding::new(Code::NoPasses, "The script ran, but no compilation was recorded.").remedy(remedy)
            }),
            (status, _) => Some(unfinished("The run", status, None)),
        };
        findings.extend(own.map(|finding| finding.in_file(&build.path).in_build(&self.name)));
        findings.extend(self.repeats().into_iter().chain(self.jit_findings()));
        findings
    }

    fn repeats(&self) -> Vec<Finding> {
        let mut by_program = FxHashMap::<_, Vec<Kernel>>::default();
        for kernel in self
            .kernels()
            .filter(|kernel| kernel.cache == Cache::Miss && kernel.status == Status::Succeeded && kernel.jit.is_none())
        {
            let ends = [StageKind::Frontend, StageKind::Codegen]
                .map(|kind| kernel.stages.iter().find(|it| it.kind == kind)?.output);
            if let [Some(frontend), code] = ends {
                by_program.entry((frontend, code)).or_default().push(kernel);
            }
        }
        let mut groups: Vec<_> = by_program.into_values().filter(|kernels| kernels.len() > 1).collect();
        groups.sort_by_key(|kernels| kernels[0].position);
        let finding = |kernels: Vec<Kernel>| {
            let message = format!(
                "`{}` missed the cache {} times with the same IR and the same result.",
                kernels[0].name,
                kernels.len()
            );
            let finding = Finding::new(Code::RepeatedCompile, message).counting(kernels.len());
            kernels[1].locate(
                finding.remedy("Look for an option or flag that differs between the calls."),
                kernels[1].place(None),
            )
        };
        groups.into_iter().map(finding).collect()
    }
}

fn unfinished(subject: &str, status: Status, stage: Option<&str>) -> Finding {
    let state = if status == Status::Running { "has not ended".into() } else { format!("was {}", status.as_str()) };
    Finding::new(
        Code::CompileUnfinished,
        format!("{subject} {state}{}.", stage.map_or(String::new(), |it| format!(" in `{it}`"))),
    )
}

impl Kernel<'_> {
    fn findings(&self) -> impl Iterator<Item = Finding> + use<> {
        [self.outcome(), self.cache_hit(), self.warnings(), self.hint_finding()].into_iter().flatten()
    }

    fn outcome(&self) -> Option<Finding> {
        // The innermost stage is the one at fault.
        let at = self.stages.iter().rposition(|stage| stage.status == self.status);
        let (stage, subject) = (at.map(|at| &self.stages[at]), format!("The compilation of `{}`", self.name));
        let finding = match self.status {
            Status::Succeeded => return None,
            Status::Failed => {
                let error = stage.and_then(|stage| stage.error.as_ref()).or(self.error.as_ref()).or(self
                    .open
                    .build
                    .error
                    .as_ref());
                let place = stage.map_or(String::new(), |stage| format!(" in `{}`", stage.name));
                Finding::new(
                    Code::CompileFailed,
                    format!("{subject} failed{place}. {}", error.map_or("", first_line)).trim_end(),
                )
            }
            status => unfinished(&subject, status, stage.map(|stage| &stage.name[..])),
        };
        let finding = self.locate(finding, self.place(at.or(self.stages.len().checked_sub(1))));
        let source = self.error_place.clone().or_else(|| self.place_of_assembler_error());
        let source = source.or_else(|| self.place_of_tilelang_error(stage?.error.as_ref()?));
        Some(finding.at_source(source.as_ref()))
    }

    /// A pass ends its message with `--> file:line:column` if it knows the statement. Otherwise the kernel is named.
    fn place_of_tilelang_error(&self, error: &Failure) -> Option<SourcePlace> {
        let marked = error.message.lines().find_map(|line| SourcePlace::parse(line.trim().strip_prefix("--> ")?));
        let frontend = self.stages.first()?.output.filter(|text| text.language == Language::Python)?;
        marked.or_else(|| Some(self.source_map(frontend).values().next()?.last()?.0.clone()))
    }

    /// `ptxas` names a line of the PTX, as in `line 45; error`.
    fn place_of_assembler_error(&self) -> Option<SourcePlace> {
        let line =
            self.error.as_ref()?.message.split("line ").find_map(|rest| rest.split_once("; ")?.0.parse().ok())?;
        let ptx = self.stages.iter().find(|stage| stage.name == "ptx")?.output?;
        Some(self.source_map(ptx).get(&line)?.last()?.0.clone())
    }

    fn cache_hit(&self) -> Option<Finding> {
        let is_only_use = || self.open.kernels().all(|other| other.name != self.name || other.cache == Cache::Hit);
        let layer = self.cache_source.as_deref().filter(|_| self.cache == Cache::Hit && is_only_use())?;
        let finding =
            Finding::new(Code::NoPasses, format!("`{}` came from the {layer} cache, so no pass ran.", self.name));
        let remedy = if self.open.build.is_capture {
            "Capture with `--no-cache` to see its passes."
        } else {
            "Set `TILELANG_DISABLE_CACHE=1` to see its passes."
        };
        Some(self.locate(finding.remedy(remedy), self.place(None)))
    }

    fn warnings(&self) -> Option<Finding> {
        let (at, stage) = self.stages.iter().enumerate().find(|(_, stage)| !stage.warnings.is_empty())?;
        let (first, count) = (&stage.warnings[0], self.stages.iter().map(|stage| stage.warnings.len()).sum());
        let message = format!(
            "The compiler gave {}, the first after `{}`: {}",
            counted(count, "warning"),
            stage.name,
            first.message
        );
        let place = BuildPlace { lines: first.line.into_iter().collect(), ..self.place(Some(at)) };
        Some(self.locate(Finding::new(Code::CompilerWarning, message).counting(count), place))
    }

    fn hint_finding(&self) -> Option<Finding> {
        let first = self.hints.first()?;
        let gist = first.message.split(['(', ';']).next().unwrap_or_default().trim().trim_end_matches('.');
        let message = format!("The compiler gave {}, such as: {gist}.", counted(self.hints.len(), "performance hint"));
        let finding = self.locate(Finding::new(Code::PerfHint, message).counting(self.hints.len()), self.place(None));
        Some(finding.at_source(first.source.as_ref()).remedy("`tilescope passes --hints` lists them."))
    }
}
