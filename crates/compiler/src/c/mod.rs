use tilescope_ir::*;
use tilescope_model::*;
pub struct File {
    pub path: String,
    pub text: String,
}
pub(crate) struct Generated {
    pub files: Vec<File>,
    pub tasks: Vec<(String, FunctionKind)>,
}
pub(crate) fn generate(_: &Program, _: &str, _: Platform) -> crate::refusal::Result<Generated> {
    crate::refusal::refuse("the passes are not on the typed IR yet")
}
