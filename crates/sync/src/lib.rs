//! Checks the synchronisation of an Ascend kernel in C++ on pto-isa's tile instructions. `docs/concepts/synchronisation.md` has
//! the rules.
//!
//! ```text
//! text ─parse→ syntax tree ─unroll→ graph of instructions and flags ─order→ faults ─messages→ findings
//! ```
//!
//! What no stage understands makes the kernel unchecked, and never clean.

mod graph;
mod instructions;
mod integer;
mod kernels;
mod kind;
mod limits;
mod messages;
mod needless;
mod order;
mod parse;
mod region;
mod syntax;
mod unroll;

use std::collections::BTreeSet;
use tilescope_model::paths::file_name_in;

use tilescope_model::{Code, Finding, Platform};

pub use kernels::is_kernel_source;

use graph::Graph;
use limits::{MAX_FILE_BYTES, MAX_KERNELS, MAX_ORDER_WORK, PLANS, Unchecked};
use messages::Subject;
use order::{Outcome, Rules};
use syntax::{Function, Line, Program};

/// The macros that tell a vector core from a cube core. A file that asks for them is compiled once for each.
const CORES: [&str; 2] = ["__DAV_VEC__", "__DAV_CUBE__"];

#[derive(Debug, Default)]
pub struct Report {
    /// How many kernels were found, checked or not.
    pub functions: usize,
    pub findings: Vec<Finding>,
}

/// A kernel is taken to be for a5 if a folder in its path or in an `#include` is named so.
fn platform_of(file: &str, text: &str) -> Platform {
    let names_a5 = |path: &str| path.split(['/', '\\', '"', '<']).any(|folder| folder == "a5");
    let is_a5 = names_a5(file) || text.lines().any(|line| line.starts_with("#include") && names_a5(line));
    if is_a5 { Platform::A5 } else { Platform::A2a3 }
}

pub fn check(file: &str, text: &str, platform: Option<Platform>) -> Report {
    let platform = platform.unwrap_or_else(|| platform_of(file, text));
    let mut kernels = Vec::new();
    let mut findings = Vec::new();
    let whole_file = Subject { file, function: file_name_in(file) };
    if text.len() > MAX_FILE_BYTES {
        let reason = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Report { functions: 0, findings: vec![whole_file.unchecked(&Unchecked::new(1, reason))] };
    }
    let code = parse::without_comments(text);
    let builds = if CORES.iter().any(|core| code.contains(core)) { &CORES[..] } else { &CORES[..1] };
    for core in builds {
        if let Err(unchecked) = check_build(platform, file, &code, core, &mut kernels) {
            findings.push(whole_file.unchecked(&unchecked));
        }
    }
    if kernels.is_empty() && findings.is_empty() && is_kernel_source(text) {
        findings.push(whole_file.unchecked(&Unchecked::new(1, "no function was found that starts a kernel")));
    }
    let functions = kernels.len();
    for mut kernel in kernels {
        // A line that one core can do without may be needed by the other.
        if kernel.busy_cores > 1 || kernel.findings.iter().any(|finding| finding.code != Code::NeedlessSync) {
            kernel.findings.retain(|finding| finding.code != Code::NeedlessSync);
        }
        findings.extend(kernel.findings);
    }
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.message.clone()));
    findings.sort_by_key(|finding| finding.severity);
    Report { functions, findings }
}

/// What the builds for both kinds of core say about one function.
struct Kernel {
    line: Line,
    name: String,
    busy_cores: usize,
    findings: Vec<Finding>,
}

fn check_build(
    platform: Platform,
    file: &str,
    code: &str,
    core: &str,
    kernels: &mut Vec<Kernel>,
) -> Result<(), Unchecked> {
    let source = parse::preprocess(code, core)?;
    let program = parse::parse(&source.text)?;
    let functions = kernels::kernels(&program, &source);
    let of_calls = program.functions.iter().find_map(|function| source.doubtful_words.get(&function.name)).cloned();
    let doubt =
        source.doubt.or(of_calls).or(program.unparsed.map(|line| Unchecked::new(line, "the text could not be parsed")));
    for (index, function) in functions.iter().enumerate() {
        if index == MAX_KERNELS {
            return Err(Unchecked::new(function.line, format!("the file has more than {MAX_KERNELS} kernels")));
        }
        let subject = Subject { file, function: &function.name };
        let known = kernels.iter().position(|kernel| kernel.line == function.line && kernel.name == function.name);
        let position = known.unwrap_or_else(|| {
            kernels.push(Kernel {
                line: function.line,
                name: function.name.clone(),
                busy_cores: 0,
                findings: Vec::new(),
            });
            kernels.len() - 1
        });
        let kernel = &mut kernels[position];
        let (graph, outcome) = match follow(&program, function, platform) {
            Ok(followed) => followed,
            Err(unchecked) => {
                kernel.findings.push(subject.unchecked(&unchecked));
                continue;
            }
        };
        kernel.busy_cores += usize::from(!graph.accesses.is_empty());
        kernel.findings.extend(subject.faults(&graph, &outcome));
        if kernel.findings.is_empty() && doubt.is_none() && !graph.accesses.is_empty() {
            // Another kernel may need what a shared helper has.
            let editable = if functions.len() == 1 { 1..=Line::MAX } else { function.line..=function.last_line };
            kernel.findings.extend(subject.needless(&needless::needless(&graph, Rules::Faults(platform), &editable)));
        }
    }
    doubt.map_or(Ok(()), Err)
}

/// Uses the first plan that fits its budget.
fn follow(program: &Program, kernel: &Function, platform: Platform) -> Result<(Graph, Outcome), Unchecked> {
    let mut result = Err(Unchecked::over_budget(kernel.line));
    for plan in PLANS {
        match unroll::unroll(program, kernel, platform, plan) {
            Ok(graph) => {
                let outcome = order::search(&graph, Rules::Faults(platform), &BTreeSet::new(), MAX_ORDER_WORK);
                if !outcome.unchecked.as_ref().is_some_and(|unchecked| unchecked.is_over_budget) {
                    return Ok((graph, outcome));
                }
                result = Ok((graph, outcome));
            }
            Err(unchecked) if unchecked.is_over_budget => {}
            Err(unchecked) => return Err(unchecked),
        }
    }
    result
}
