#![allow(dead_code)]
use tilescope_ir::*;
use tilescope_model::*;
pub(crate) struct Context<'a> {
    pub entry: &'a str,
    pub platform: Platform,
}
type Pass = fn(&mut Program, &Context) -> crate::refusal::Result<()>;
pub(crate) const PIPELINE: &[(&str, Pass)] = &[];
pub fn peak_bytes(_: &Function) -> std::collections::BTreeMap<Space, u64> {
    Default::default()
}
