//! Parses a file and all that it imports ahead of time, on all cores. That is a third of a model's check.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tilescope_syntax::script::{ModulePath, Script, Statement};
use tilescope_syntax::{parse_imported, parse_script};

use super::builtins::MODULES;
use super::value::File;

pub struct SourceFile {
    pub path: String,
    pub text: String,
}

/// Finds the file that an import in the file at a path means. All the files of one folder get the same answer.
pub type Importer<'a> = &'a dyn Fn(&str, &ModulePath) -> Option<SourceFile>;

/// The files of one program, each read and parsed once.
pub(super) struct Files<'a> {
    importer: Importer<'a>,
    parsed: Vec<Arc<File>>,
    /// Those that follow `parsed`, and are not parsed yet.
    waiting: Vec<SourceFile>,
    /// By the importing file's folder and what it asks for, the position of the file that it gets.
    imports: FxHashMap<(PathBuf, ModulePath), Option<usize>>,
}

fn before_definitions(text: &str) -> &str {
    let is_definition = |line: &&str| ["@", "def ", "class "].iter().any(|start| line.starts_with(start));
    &text[..text.split_inclusive('\n').take_while(|line| !is_definition(line)).map(str::len).sum()]
}

impl<'a> Files<'a> {
    pub fn new(importer: Importer<'a>) -> Files<'a> {
        Files { importer, parsed: Vec::new(), waiting: Vec::new(), imports: FxHashMap::default() }
    }

    pub fn open(&mut self, source: SourceFile) -> Arc<File> {
        // Its first lines name its imports, which can then be parsed beside it.
        let (path, head) = (source.path.clone(), parse_script(before_definitions(&source.text)));
        let position = self.add(source);
        if head.syntax_errors.is_empty() {
            self.find_imports(&path, &head);
        }
        self.parse_waiting(Some(position));
        self.parsed[position].clone()
    }

    pub fn import(&mut self, from: &File, module: &ModulePath) -> Option<Arc<File>> {
        let position = self.find(&from.path, module)?;
        self.parse_waiting(None);
        Some(self.parsed[position].clone())
    }

    fn find(&mut self, from: &str, module: &ModulePath) -> Option<usize> {
        let key = (Path::new(from).with_file_name(""), module.clone());
        if let Some(known) = self.imports.get(&key) {
            return *known;
        }
        let position = (self.importer)(from, module).map(|source| self.add(source));
        self.imports.insert(key, position);
        position
    }

    /// A path is not enough to know a file by: each function that a factory made is a module in the factory's file.
    fn add(&mut self, source: SourceFile) -> usize {
        let parsed = self.parsed.iter().map(|file| (&*file.path, &file.text));
        let mut known = parsed.chain(self.waiting.iter().map(|file| (&*file.path, &file.text)));
        known.position(|file| file == (&source.path, &source.text)).unwrap_or_else(|| {
            self.waiting.push(source);
            self.parsed.len() + self.waiting.len() - 1
        })
    }

    /// Those at the top level, since any other may never be followed.
    fn find_imports(&mut self, path: &str, script: &Script) {
        for statement in &script.statements {
            if let Statement::Import { module, .. } | Statement::ImportAll(module) = statement
                && !MODULES.contains(&&module.dotted[..])
            {
                self.find(path, module);
            }
        }
    }

    /// It goes on to what they import. Only the file at the position `opened` is parsed to its last function.
    fn parse_waiting(&mut self, opened: Option<usize>) {
        while !self.waiting.is_empty() {
            let parse = |(offset, SourceFile { path, text })| {
                let is_opened = opened == Some(self.parsed.len() + offset);
                File {
                    path: path.into(),
                    script: if is_opened { parse_script(&text) } else { parse_imported(&text) },
                    text,
                }
            };
            let sources = std::mem::take(&mut self.waiting).into_par_iter().enumerate().with_max_len(1);
            let files: Vec<_> = sources.map(parse).map(Arc::new).collect();
            self.parsed.extend(files.iter().cloned());
            files.iter().for_each(|file| self.find_imports(&file.path, &file.script));
        }
    }
}
