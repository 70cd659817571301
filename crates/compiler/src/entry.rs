//! The program as the passes get it: one entry on the control plane, with the shapes that it is compiled for.

use std::collections::BTreeSet;

use tilescope_ir::{
    Call, Callee, Expression, Function, FunctionKind, Program, Statement, StatementKind, Type, for_each_statement,
};
use tilescope_model::{Platform, SourcePlace};
use tilescope_semantics::run::Argument;

use crate::writing::{assignment, builtin, integer, name, statement, value};

pub struct Target<'a> {
    pub entry: &'a str,
    /// The file that statements with no place of their own stand in.
    pub path: &'a str,
    pub arguments: &'a [Argument],
    pub platform: Platform,
}

pub(crate) fn has_plan(program: &Program) -> bool {
    let targets = program.functions.iter().flat_map(Function::statements).flat_map(Statement::targets);
    let tiles = Vec::from_iter(targets.filter_map(|it| it.annotation.as_ref()?.as_tile()));
    let is_declared = |it: &&tilescope_ir::Shaped| it.memref.as_ref().is_some_and(|it| it.is_declared);
    tiles.iter().any(is_declared) && program.functions.iter().all(|it| it.kind != FunctionKind::InCore)
}

/// With the name of its entry.
pub(crate) fn prepared(program: &Program, target: &Target) -> (Program, String) {
    let (mut program, mut entry) = (program.clone(), target.entry.to_owned());
    program.keep_reached_from(&entry);
    for function in &mut program.functions {
        let place = |it: &Statement| SourcePlace { file: target.path.into(), line: it.lines.first };
        for_each_statement(&mut function.body, &mut |it| {
            (it.source, it.comments) = (it.source.take().or(Some(place(it))), Vec::new())
        });
        function.takes_self = true;
    }
    if let Some(kernel) = program.function(&entry).filter(|it| it.kind.is_on_core()) {
        entry = format!("{entry}_entry");
        program.functions.push(submitter(kernel, &entry));
    }
    program.functions.iter_mut().filter(|it| it.name == entry).for_each(|it| specialise(it, target.arguments));
    (program.name, program.imports) = (format!("_jit_{entry}"), vec!["import pypto.language as pl".into()]);
    (program, entry)
}

/// An entry that makes one task of the kernel.
fn submitter(kernel: &Function, entry: &str) -> Function {
    let arguments = kernel.parameters.iter().map(|it| name(&it.name)).collect();
    let call = value(Call { callee: Callee::Function(kernel.name.clone()), arguments, keywords: Vec::new() });
    let body =
        vec![statement(StatementKind::Return(vec![call]), &kernel.body.first().and_then(|it| it.source.clone()))];
    Function::new(entry, FunctionKind::Orchestration, kernel.parameters.clone(), body)
}

/// Each dynamic extent becomes a constant, and its symbol a name for that.
fn specialise(entry: &mut Function, arguments: &[Argument]) {
    let (symbols, mut bound) =
        (Vec::from_iter(entry.symbols().into_iter().map(String::from)), Vec::<(String, Expression)>::new());
    for (parameter, argument) in entry.parameters.iter_mut().zip(arguments) {
        let Some(Type::Tensor(stated)) = &mut parameter.annotation else { continue };
        for (own, extent) in stated.shape.iter_mut().zip(&argument.shape) {
            let symbol = std::mem::replace(own, integer(*extent as u64)).to_string();
            let is_new = symbols.contains(&symbol) && bound.iter().all(|it| it.0 != symbol);
            bound.extend(is_new.then(|| (symbol, own.clone())));
        }
    }
    let source = entry.body.first().and_then(|it| it.source.clone());
    let at = crate::passes::end_of_attributes(entry);
    entry
        .body
        .splice(at..at, bound.into_iter().map(|(symbol, extent)| statement(assignment(&symbol, extent), &source)));
}

/// `n = pl.dynamic("n")` for each symbol that is left.
pub(crate) fn declare_symbols(program: &mut Program) {
    let declaration =
        |it: &str| statement(assignment(it, value(builtin("dynamic", [Expression::Text(it.into())], []))), &None);
    program.declarations = BTreeSet::from_iter(program.functions.iter().flat_map(Function::symbols))
        .into_iter()
        .map(declaration)
        .collect();
}
