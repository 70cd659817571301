//! Mistakes in how the rest of a file calls its kernels.

use tilescope_ir::Diagnostic;
use tilescope_model::Code;
use tilescope_syntax::script::{Kernel, MethodCall, Script};

use super::report::Findings;

/// They are warnings, as the kernel is sound and the call may never run.
pub(crate) fn check_calls_from_python(script: &Script, kernels: &[&Kernel], findings: &mut Findings) {
    for MethodCall { owner: name, method, keywords, line } in &script.method_calls {
        if !matches!(&method[..], "as_python" | "compile" | "lower") {
            continue;
        }
        let Some(kernel) =
            kernels.iter().find(|kernel| kernel.function.name == *name && kernel.decorator.starts_with("jit"))
        else {
            continue;
        };
        if method == "as_python" {
            let diagnostic = Diagnostic::new(
                Code::MisusedKernel,
                format!("`{name}` has no `as_python`: that is a method of the IR."),
            );
            findings.add_at_line(
                *line,
                diagnostic.about(method).remedy(format!("Write `{name}.compile(…).program.as_python()`.")),
            );
        }
        let is_parameter = |key: &str| kernel.function.parameters.iter().any(|parameter| parameter.name == key);
        for key in keywords.iter().filter(|key| *key != "config" && !is_parameter(key)) {
            let message = format!(
                "`{method}` passes `{key}` on to `{name}`, which has no such parameter. It fails, or without tensors it ignores it."
            );
            let diagnostic = Diagnostic::new(Code::MisusedKernel, message).about(key);
            findings.add_at_line(*line, diagnostic.remedy("Give options as `config=RunConfig(…)`."));
        }
    }
}
