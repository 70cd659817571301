//! Tells Triton's IR by its text, for a file that was saved under another name.

use super::warps::WARP_ATTRIBUTES;

/// What MLIR's translation to LLVM IR starts with, for Triton and for other compilers.
pub(crate) const LLVM_HEADING: &str = "; ModuleID = 'LLVMDialectModule'";

/// The ending that Triton gives such a text. A log or a script that only quotes some IR has none.
pub(crate) fn stage_of_text(text: &str) -> Option<&'static str> {
    if text.starts_with(LLVM_HEADING) {
        return text.contains("producer: \"triton\"").then_some("llir");
    }
    let is_alias = |line: &str| line.starts_with(['#', '!']) && line.contains(" = ");
    let mut code = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    let module = code.find(|line| !is_alias(line)).filter(|line| line.starts_with("module "))?;
    if !code.any(|line| line.starts_with("tt.func ")) {
        return None;
    }
    Some(if WARP_ATTRIBUTES.iter().any(|attribute| module.contains(attribute)) { "ttgir" } else { "ttir" })
}

pub(super) fn kernel_name(text: &str) -> Option<&str> {
    let is_entry = |line: &&str| line.contains("tt.func public ") || line.contains("_kernel void @");
    let (_, rest) = text.lines().find(is_entry)?.split_once('@')?;
    Some(rest.split_once('(')?.0.trim_matches('"'))
}
