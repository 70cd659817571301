//! Launches that cannot be joined to a compilation, and kernels that keep being compiled.

use std::collections::BTreeSet;

use tilescope_model::wording::{counted, duration, listed};
use tilescope_model::{Code, Finding, LaunchRole};

use super::{Jitted, lost_launches, names, tuning, variants};
use crate::passes::{Kernel, OpenBuild};

/// Fewer variants than this are what specialising usually gives.
const MANY: usize = 4;

impl OpenBuild {
    pub(crate) fn jit_findings(&self) -> Vec<Finding> {
        let all = Vec::from_iter(self.kernels().filter_map(Kernel::jitted));
        let uncompiled = |has_hash: bool| {
            Vec::from_iter(all.iter().filter(|it| {
                it.jit.event.is_none() && !it.jit.launches.is_empty() && it.jit.hash.is_some() == has_hash
            }))
        };
        let orphans = [
            (
                Code::LaunchWithoutHash,
                uncompiled(false),
                "no hash and no arguments, so they are grouped by name",
                "The kernel was compiled before tracing began, or by `torch.compile`. Start tracing earlier, and set `TORCHINDUCTOR_RUN_JIT_POST_COMPILE_HOOK=1`.",
            ),
            (
                Code::LaunchWithoutCompilation,
                uncompiled(true),
                "no compilation in the trace, so there is no IR",
                "Another process compiled the kernel, or this one did before tracing began. Open the folder that holds all the traces of the run.",
            ),
        ];
        let orphans = orphans.into_iter().filter(|it| !it.1.is_empty()).map(|(code, kernels, lack, remedy)| {
            let count = kernels.iter().map(|it| it.jit.launches.len()).sum();
            let (launches, verb) = (counted(count, "launch"), if count == 1 { "has" } else { "have" });
            let finding = Finding::new(code, format!("{launches} of {} {verb} {lack}.", names(&kernels)))
                .counting(count)
                .remedy(remedy);
            kernels[0].kernel.locate(finding, kernels[0].kernel.place(None))
        });
        let namesakes = self.namesakes();
        let mut findings = Vec::from_iter(orphans);
        findings.extend(all.iter().filter_map(lost_launches::refused));
        findings.extend(lost_launches::in_graphs(&all));
        findings.extend(lost_launches::of_inductor(&namesakes));
        findings.extend(namesakes.iter().filter_map(|group| recompiled(group)));
        findings
    }
}

/// The variants that the autotuner asked for count as one.
fn recompiled(group: &[Jitted]) -> Option<Finding> {
    let group = Vec::from_iter(group.iter().copied().filter(|it| it.jit.event.is_some()));
    let configs = group.get(MANY - 1)?.recorded_tunings().flat_map(|tuning| &tuning.timings);
    let tuned = BTreeSet::from_iter(configs.flat_map(|it| tuning::settings_in(&it.0)).map(|it| it.0));
    if tuned.is_empty()
        && group.iter().flat_map(|it| &it.jit.launches).any(|launch| launch.role == LaunchRole::Benchmark)
    {
        return None;
    }
    let mut causes = variants::differing(&group);
    // What follows from the tuned settings, as a heuristic's does, is the tuner's too.
    let configs = Vec::from_iter(
        (0..group.len())
            .map(|at| Vec::from_iter(causes.iter().filter(|it| tuned.contains(&it.0[..])).map(|it| it.1[at]))),
    );
    causes.retain(|(_, own)| BTreeSet::from_iter(configs.iter().zip(own)).len() > BTreeSet::from_iter(&configs).len());
    if BTreeSet::from_iter((0..group.len()).map(|at| Vec::from_iter(causes.iter().map(|it| it.1[at])))).len() < MANY {
        return None;
    }
    let (chief, own) = &causes[0];
    let mut seen = BTreeSet::new();
    let values = Vec::from_iter(
        own.iter().filter(|&&it| seen.insert(it)).map(|it| it.map_or("nothing".into(), |it| group[0].values.shown(it))),
    );
    let (cause, remedy) = match chief.strip_prefix("assumed of ") {
        Some(name) => (
            format!("`{name}` is sometimes a multiple of 16 and sometimes not"),
            "Name such arguments in `do_not_specialize`.",
        ),
        None if values.len() == 2 && values.contains(&"1".into()) && own.contains(&None) => (
            format!("`{chief}` is sometimes 1, which Triton compiles in"),
            "Name such arguments in `do_not_specialize`.",
        ),
        None if chief.ends_with(".dtype") || chief.starts_with("signature.") => (
            format!("`{}` is {}", chief.trim_start_matches("signature."), listed(&values, 5)),
            "Give it arguments of fewer types.",
        ),
        None if chief != "src_cache_key"
            && group[0].jit.metadata.is_some_and(|it| group[0].values.get(it, chief).is_some()) =>
        {
            (
                format!("the option `{chief}` takes the values {}", listed(&values, 5)),
                "Keep to one value, or let the autotuner choose.",
            )
        }
        None if chief == "src_cache_key" => {
            ("its source text differs".into(), "Define the kernel once, and pass what varies as an argument.")
        }
        None => (
            format!("`{chief}` takes the values {}", listed(&values, 5)),
            "Pass it as a plain argument if it need not be a `tl.constexpr`, or round it to fewer values.",
        ),
    };
    let others = Vec::from_iter(causes[1..].iter().map(|it| format!("`{}`", it.0.trim_start_matches("assumed of "))));
    let others = if others.is_empty() { String::new() } else { format!(" Also varying: {}.", listed(&others, 3)) };
    let spent = group
        .iter()
        .filter_map(|it| it.jit.compile_ms)
        .reduce(|a, b| a + b)
        .map_or(String::new(), |it| format!(" in {}", duration(it * 1e3)));
    let message = format!("`{}` was compiled {} times{spent}: {cause}.{others}", group[0].kernel.name, group.len());
    Some(group[0].kernel.locate(
        Finding::new(Code::ManyCompilations, message).counting(group.len()).remedy(remedy),
        group[0].kernel.place(None),
    ))
}
