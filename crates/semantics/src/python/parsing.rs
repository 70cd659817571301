//! Parses a file and all that it imports ahead of time, on all cores. That is a third of the time that a model's check takes.

use std::rc::Rc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tilescope_syntax::parse_script;
use tilescope_syntax::script::Statement;

use super::builtins::MODULES;
use super::modules::{Importer, SourceFile};
use super::value::File;

/// Only imports at the top level count, since any other may never be followed.
pub(super) fn parse_with_imports(first: SourceFile, importer: Importer) -> Vec<Rc<File>> {
    let (mut parsed, mut asked) = (Vec::<Rc<File>>::new(), FxHashSet::default());
    let mut waiting = vec![first];
    while !waiting.is_empty() {
        let parse =
            |SourceFile { path, text }: SourceFile| File { path: path.into(), script: parse_script(&text), text };
        let newest = parsed.len();
        parsed.extend(
            std::mem::take(&mut waiting).into_par_iter().map(parse).collect::<Vec<_>>().into_iter().map(Rc::new),
        );
        for file in &parsed[newest..] {
            for statement in &file.script.statements {
                let (Statement::Import { module, .. } | Statement::ImportAll(module)) = statement else { continue };
                if MODULES.contains(&&module.dotted[..]) || !asked.insert(module.clone()) {
                    continue;
                }
                waiting
                    .extend(importer(&file.path, module).filter(|found| !parsed.iter().any(|known| known.is(found))));
            }
        }
    }
    parsed
}

impl File {
    /// A path is not enough: each function that a factory made is a module of its own, in the factory's file.
    pub(super) fn is(&self, source: &SourceFile) -> bool {
        *self.path == source.path && self.text == source.text
    }
}
