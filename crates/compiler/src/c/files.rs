//! The C files of a program: one for each kernel, one for the entry, and the runtime.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::{Function, FunctionKind, Program};
use tilescope_model::{Platform, Space};

use super::emitter::{Agreed, Emitter, Loops, Role};
use super::text::{ascii, listed};
use super::values::MAX_AXES;
use super::{small_floats, tasks};
use crate::refusal::{Refusal, Result};

const RUNTIME: [(&str, &str); 18] = [
    ("chips.c", include_str!("../../runtime/chips.c")),
    ("collectives.c", include_str!("../../runtime/collectives.c")),
    ("copies.c", include_str!("../../runtime/copies.c")),
    ("dumping.c", include_str!("../../runtime/dumping.c")),
    ("failures.c", include_str!("../../runtime/failures.c")),
    ("groups.c", include_str!("../../runtime/groups.c")),
    ("main.c", include_str!("../../runtime/main.c")),
    ("memory.c", include_str!("../../runtime/memory.c")),
    ("numbers.h", include_str!("../../runtime/numbers.h")),
    ("pool.c", include_str!("../../runtime/pool.c")),
    ("product.c", include_str!("../../runtime/product.c")),
    ("regions.c", include_str!("../../runtime/regions.c")),
    ("runtime.h", include_str!("../../runtime/runtime.h")),
    ("sorting.c", include_str!("../../runtime/sorting.c")),
    ("tasks.c", include_str!("../../runtime/tasks.c")),
    ("tilescope.h", include_str!("../../runtime/tilescope.h")),
    ("windows.c", include_str!("../../runtime/windows.c")),
    ("probes.h", tilescope_probes::RUNTIME),
];

/// Enough to outweigh the start of a C compiler, and few enough to keep all cores busy.
const LOOPS_IN_A_FILE: usize = 32;
/// From this length on, even a light optimisation takes longer than it saves.
const LONG_FILE_BYTES: usize = 256 << 10;

pub struct File {
    /// Within the build folder, with `/`.
    pub path: String,
    pub text: String,
}

impl File {
    /// The C compiler's option for it. All work on elements is in the loops and in the runtime.
    pub fn optimisation(&self) -> &'static str {
        if self.path.starts_with("runtime/") {
            "-O3"
        } else if self.path.starts_with("kernels/loops/") {
            "-O2"
        } else if self.text.len() < LONG_FILE_BYTES {
            "-Og"
        } else {
            "-O0"
        }
    }
}

pub(crate) struct Generated {
    pub files: Vec<File>,
    /// The functions that are submitted, by the number that the runtime reports.
    pub tasks: Vec<(String, FunctionKind)>,
}

fn folder_of(function: &Function) -> &'static str {
    match function.kind {
        FunctionKind::Aic => "kernels/aic",
        FunctionKind::Aiv => "kernels/aiv",
        _ => "kernels",
    }
}

fn source_file(path: String, code: &str) -> File {
    File { path, text: format!("#include \"tilescope.h\"\n\n{code}") }
}

fn declarations(loops: &Loops) -> String {
    String::from_iter(loops.keys().map(|heading| format!("{heading};\n")))
}

fn loop_files(loops: &Loops) -> Vec<File> {
    let definitions = Vec::from_iter(loops.iter().map(|(heading, body)| format!("{heading} {{ {body} }}\n")));
    let chunks = definitions.chunks(LOOPS_IN_A_FILE).enumerate();
    chunks.map(|(number, chunk)| source_file(format!("kernels/loops/{number}.c"), &chunk.concat())).collect()
}

/// The functions so far, by their code. Inlining makes the same task many times.
#[derive(Default)]
struct Distinct(FxHashMap<String, String>);

impl Distinct {
    /// If an earlier function has this body, gives the name of that one.
    fn earlier(&mut self, name: &str, body: &str) -> Option<String> {
        let first = self.0.entry(body.into()).or_insert_with(|| name.into());
        (first != name).then(|| first.clone())
    }
}

fn forwarding(role: Role, name: &str, to: &str) -> String {
    format!("{} {{ {}(core, arguments); }}\n", role.heading(name), role.symbol(to))
}

/// The runtime serves every platform, so each memory has the largest size that any of them gives it.
fn sizes_header() -> String {
    let mut capacities = Vec::new();
    for space in Space::ALL {
        if let Some(bytes) = Platform::ALL.iter().filter_map(|platform| platform.capacity(space)).max() {
            capacities.push(format!("[TS_{}] = {bytes}", space.as_str().to_uppercase()));
        }
    }
    format!("#define TS_MOST_AXES {MAX_AXES}\n#define TS_CAPACITIES {{{}}}\n", listed(capacities))
}

pub(crate) fn generate(program: &Program, entry: &str, platform: Platform) -> Result<Generated> {
    let entry = program.function(entry).ok_or_else(|| Refusal::new(format!("there is no function `{entry}`")))?;
    let mut agreed = Agreed::default();
    let orchestration = Emitter::emit(program, entry, Role::Entry, platform, &mut agreed)?;
    let (mut files, mut loops) = (Vec::new(), orchestration.outlined.clone());
    let (mut distinct_kernels, mut distinct_footprints) = (Distinct::default(), Distinct::default());
    // These go into the entry's file.
    let (mut headings, mut small_functions) = (String::new(), String::new());

    // Callers come first, since a function is written for what they all pass.
    let (groups, others): (Vec<_>, Vec<_>) =
        program.functions.iter().partition(|function| function.kind == FunctionKind::Group);
    for function in groups.into_iter().chain(others) {
        let name = &function.name;
        if !agreed.contains_key(name) {
            continue;
        }
        headings += &format!("{};\n{};\n", Role::Kernel.heading(name), Role::Footprint.heading(name));
        let kernel = Emitter::emit(program, function, Role::Kernel, platform, &mut agreed)?;
        if let Some(earlier) = distinct_kernels.earlier(name, &kernel.body) {
            small_functions += &forwarding(Role::Kernel, name, &earlier);
        } else {
            let callees = String::from_iter(function.callees().map(|callee| Role::Kernel.heading(callee) + ";\n"));
            let code =
                format!("{callees}{}{} {}", declarations(&kernel.outlined), Role::Kernel.heading(name), kernel.body);
            files.push(source_file(format!("{}/{}.c", folder_of(function), ascii(name)), &code));
            loops.extend(kernel.outlined);
        }
        let footprint = Emitter::emit(program, function, Role::Footprint, platform, &mut agreed)?.body;
        small_functions += &match distinct_footprints.earlier(name, &footprint) {
            Some(earlier) => forwarding(Role::Footprint, name, &earlier),
            None => format!("{} {footprint}", Role::Footprint.heading(name)),
        };
    }

    let callees = FxHashSet::from_iter(entry.callees());
    let submitted = Vec::from_iter(program.functions.iter().filter(|function| callees.contains(&function.name[..])));
    let records = String::from_iter(
        submitted.iter().enumerate().map(|(number, kernel)| tasks::kernel_record(program, kernel, number)),
    );
    let parts = [
        headings + &declarations(&orchestration.outlined),
        small_functions,
        records,
        tasks::parameter_table(entry)?,
        orchestration.chips.concat(),
        format!("{} {}", Role::Entry.heading(&entry.name), orchestration.body),
    ];
    files.push(source_file(format!("orchestration/{}.c", ascii(&entry.name)), &parts.join("\n")));
    files.extend(loop_files(&loops));
    files.extend(RUNTIME.map(|(name, text)| File { path: format!("runtime/{name}"), text: text.into() }));
    files.push(File { path: "runtime/small_floats.h".into(), text: small_floats::header() });
    files.push(File { path: "runtime/sizes.h".into(), text: sizes_header() });
    Ok(Generated { files, tasks: submitted.into_iter().map(|kernel| (kernel.name.clone(), kernel.kind)).collect() })
}
