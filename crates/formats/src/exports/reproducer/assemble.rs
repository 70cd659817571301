//! Puts functions from any number of files into one. Where a name meant different things, all but the first get another.

use super::BUILT_IN;
use super::{Program, Use, literal};

/// What the rest of the script imports, and the other names that it takes or calls, Python's own among them.
const IMPORTED: [(&str, &str); 4] =
    [("math", "math"), ("torch", "torch"), ("triton", "triton"), ("tl", "triton.language")];
const TAKEN: &str = "ast collections dataclasses gzip importlib os pkgutil re sys Any Arguments beside_script compile_options \
                     gluon_layout is_interpreted literal_or_layout provide_scratch_memory rebuilt tensors_by_name GRID \
                     ARGUMENTS METADATA FUNCTIONS imported_kernel_function launch_kernel results logger logging \
                     bytearray dict id map open set sorted vars zip";

struct Names(Vec<(String, Use)>);

impl Names {
    fn bind(&mut self, wanted: &str, meaning: &Use) -> String {
        let wanted = wanted.rsplit('.').next().unwrap_or(wanted);
        let same = |it: &&(String, Use)| it.1 == *meaning && (it.0 == wanted || matches!(meaning, Use::Function(_)));
        if let Some((name, _)) = self.0.iter().find(same) {
            return name.clone();
        }
        let is_free = |name: &String| {
            self.0.iter().all(|it| it.0 != *name || it.1 == *meaning)
                && TAKEN.split_whitespace().chain(BUILT_IN.split(' ')).all(|it| it != name)
        };
        let name = [wanted.to_owned()]
            .into_iter()
            .chain((2..).map(|count| format!("{wanted}_{count}")))
            .find(is_free)
            .unwrap_or_default();
        if self.0.iter().all(|it| it.0 != name) {
            self.0.push((name.clone(), meaning.clone()));
        }
        name
    }
}

pub(super) fn module(Program { functions, arguments, .. }: &Program) -> String {
    let mut names = Names(IMPORTED.map(|(name, module)| (name.into(), Use::Import(module.into(), None))).into());
    if functions.iter().any(|it| it.0.decorator.starts_with("gluon")) {
        names.bind("gluon", &Use::Import("triton.experimental".into(), Some("gluon".into())));
    }
    let own = Vec::from_iter(functions.iter().enumerate().map(|(at, it)| names.bind(&it.0.name, &Use::Function(at))));
    let texts = functions.iter().zip(&own).map(|((function, uses), name)| {
        // `helpers.SIZE` must not turn into the name of a parameter.
        let wanted = |old: &str| {
            let last = old.rsplit('.').next().unwrap_or(old);
            if function.has_local(last) { old.replace('.', "_") } else { last.to_owned() }
        };
        let new = Vec::from_iter(uses.iter().map(|(old, meaning)| (old, names.bind(&wanted(old), meaning))));
        let text = function.renamed(name, |old| new.iter().find(|it| it.0 == old).map(|it| &it.1[..]));
        format!("@{}\n{text}\n\n\n", function.decorator.trim_end_matches("()"))
    });
    let texts = Vec::from_iter(texts);
    let passed = Vec::from_iter(arguments.iter().map(|(id, meaning)| (id.clone(), names.bind("argument", meaning))));
    let bindings = names.0[IMPORTED.len()..].iter().filter_map(|(name, meaning)| match meaning {
        Use::Import(module, None) => Some(format!("import {module} as {name}\n")),
        Use::Import(module, Some(own)) => Some(format!("from {module} import {own} as {name}\n")),
        Use::Expression(text) => Some(format!("{name} = {text}\n")),
        Use::Function(_) => None,
    });
    let (bindings, texts): (String, String) = (bindings.collect(), texts.into_iter().rev().collect());
    let table = literal::table("FUNCTIONS", passed.into_iter());
    format!("{bindings}\n\n{texts}imported_kernel_function = {}\n{table}", own[0]).trim_start().to_owned()
}
