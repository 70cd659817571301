//! Mistakes in how the rest of a file calls its kernels.

use std::rc::Rc;

use tilescope_ir::Callee;
use tilescope_model::Code;

use super::modules::{Global, Loaded, Modules};
use super::report::{Mistake, Report};

/// They are warnings, as the kernel is sound and the call may never run.
pub(super) fn find(file: &Rc<Loaded>, modules: &Modules, report: &mut Report) {
    for (call, line) in &file.module.method_calls {
        let Callee::Other(path) = &call.callee else { continue };
        let Some((name, method @ ("as_python" | "compile" | "lower"))) = path.split_once('.') else { continue };
        let Global::Kernel(found) = modules.lookup(file, name, usize::MAX) else { continue };
        let kernel = found.kernel();
        if !kernel.decorator.starts_with("jit") {
            continue;
        }
        if method == "as_python" {
            let mistake =
                Mistake::new(Code::MisusedKernel, format!("`{name}` has no `as_python`: that is a method of the IR."));
            report.at_line(
                file,
                *line,
                mistake.about(method).fix(format!("Write `{name}.compile(…).program.as_python()`.")),
            );
        }
        for (key, _) in call
            .keywords
            .iter()
            .filter(|it| it.0 != "config" && kernel.function.parameters.iter().all(|own| own.name != it.0))
        {
            let message = format!(
                "`{method}` passes `{key}` on to `{name}`, which has no such parameter. It fails, or without tensors it ignores it."
            );
            report.at_line(
                file,
                *line,
                Mistake::new(Code::MisusedKernel, message).about(key).fix("Give options as `config=RunConfig(…)`."),
            );
        }
    }
}
