//! The C files of a program: one for each kernel, one for the entry, and the runtime.

use tilescope_ir::{Function, FunctionKind, Program};
use tilescope_model::Platform;

use super::emitter::{Agreed, Emitter, Role};
use super::text::ascii;
use super::{small_floats, tasks};
use crate::refusal::{Refusal, Result};

const RUNTIME: [(&str, &str); 10] = [
    ("tilescope.h", include_str!("../../runtime/tilescope.h")),
    ("numbers.h", include_str!("../../runtime/numbers.h")),
    ("runtime.h", include_str!("../../runtime/runtime.h")),
    ("probes.h", include_str!("../../../../python/tilescope/probes.h")),
    ("main.c", include_str!("../../runtime/main.c")),
    ("tasks.c", include_str!("../../runtime/tasks.c")),
    ("regions.c", include_str!("../../runtime/regions.c")),
    ("groups.c", include_str!("../../runtime/groups.c")),
    ("product.c", include_str!("../../runtime/product.c")),
    ("sorting.c", include_str!("../../runtime/sorting.c")),
];

pub struct File {
    /// Within the build folder, with `/`.
    pub path: String,
    pub text: String,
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

fn source_file(folder: &str, function: &Function, code: String) -> File {
    File { path: format!("{folder}/{}.c", ascii(&function.name)), text: format!("#include \"tilescope.h\"\n\n{code}") }
}

pub(crate) fn generate(program: &Program, entry: &str, platform: Platform) -> Result<Generated> {
    let entry = program.function(entry).ok_or_else(|| Refusal::new(format!("there is no function `{entry}`")))?;
    let mut agreed = Agreed::default();
    let orchestration = Emitter::emit(program, entry, Role::Entry, platform, &mut agreed)?;
    let (mut files, mut footprints) = (Vec::new(), String::new());
    // Callers come first, since a function is written for what they all pass.
    let (groups, others): (Vec<_>, Vec<_>) =
        program.functions.iter().partition(|function| function.kind == FunctionKind::Group);
    for function in groups.into_iter().chain(others) {
        if !agreed.contains_key(&function.name) {
            continue;
        }
        let mut code = String::from_iter(function.callees().map(|callee| Role::Kernel.heading(callee) + ";\n"));
        code += &Emitter::emit(program, function, Role::Kernel, platform, &mut agreed)?;
        files.push(source_file(folder_of(function), function, code));
        let footprint = Emitter::emit(program, function, Role::Footprint, platform, &mut agreed)?;
        footprints = format!("{footprint}\n{footprints}");
    }

    let submitted = Vec::from_iter(
        program.functions.iter().filter(|function| entry.callees().any(|callee| callee == function.name)),
    );
    let records = String::from_iter(
        submitted.iter().enumerate().map(|(number, kernel)| tasks::kernel_record(program, kernel, number)),
    );
    let code = format!("{footprints}{records}\n{}\n{orchestration}", tasks::parameter_table(entry)?);
    files.push(source_file("orchestration", entry, code));
    files.extend(RUNTIME.map(|(name, text)| File { path: format!("runtime/{name}"), text: text.into() }));
    files.push(File { path: "runtime/small_floats.h".into(), text: small_floats::header() });
    Ok(Generated { files, tasks: submitted.into_iter().map(|kernel| (kernel.name.clone(), kernel.kind)).collect() })
}
