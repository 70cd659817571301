pub(crate) fn of(_: &tilescope_ir::Program) -> String {
    String::new()
}
