//! Which files and functions are kernels.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::instructions::is_pipe_work;
use crate::parse::{DEVICE_MARKERS, Source, without_comments, words};
use crate::syntax::{Function, Program};

/// The function that simpler's runtime calls.
const ENTRY: &str = "kernel_entry";

/// Whether C++ has code for an AI core. An orchestration and other C++ have none.
pub fn is_kernel_source(text: &str) -> bool {
    let mut is_for_a_core = false;
    let mut has_kernel_code = false;
    for line in without_comments(text).lines().filter(|line| !line.trim_start().starts_with('#')) {
        for word in words(line) {
            is_for_a_core |= DEVICE_MARKERS[..2].contains(&word);
            has_kernel_code |= word == ENTRY || is_pipe_work(word);
            if is_for_a_core && has_kernel_code {
                return true;
            }
        }
    }
    false
}

/// The entry if there is one, and otherwise each function for the chip that no other names.
pub fn kernels<'a>(program: &'a Program, source: &Source) -> Vec<&'a Function> {
    let entries: Vec<_> = program.functions.iter().filter(|function| function.name == ENTRY).collect();
    if !entries.is_empty() {
        return entries;
    }
    let mut mentions: FxHashMap<&str, Vec<(usize, &str)>> = FxHashMap::default();
    for function in &program.functions {
        mentions.insert(&function.name, Vec::new());
    }
    for (index, line) in source.text.lines().enumerate() {
        let mut previous = "";
        for word in words(line) {
            if let Some(places) = mentions.get_mut(word) {
                places.push((index + 1, previous));
            }
            previous = word;
        }
    }
    let mut found = Vec::new();
    for function in &program.functions {
        // After the name of another function's namespace, the name means that function.
        let namesakes = program.functions.iter().filter(|other| other.name == function.name);
        let rivals: FxHashSet<_> = namesakes
            .filter_map(innermost_namespace)
            .filter(|name| Some(*name) != innermost_namespace(function))
            .collect();
        let mut own = mentions[function.name.as_str()].iter().filter(|(_, previous)| !rivals.contains(previous));
        let is_called = own.any(|&(line, _)| {
            let after = program.functions.partition_point(|caller| caller.body_line as usize <= line);
            let caller = program.functions[..after].last();
            caller.is_some_and(|caller| {
                caller.name != function.name && line <= caller.last_line as usize && has_marker(caller, source)
            })
        });
        if has_marker(function, source) && !is_called {
            found.push(function);
        }
    }
    // ptoas puts its inline helpers into every file, whether or not they are used.
    if found.iter().any(|function| !function.is_inline) {
        found.retain(|function| !function.is_inline);
    }
    found
}

fn innermost_namespace(function: &Function) -> Option<&str> {
    function.namespace.rsplit("::").nth(1)
}

fn has_marker(function: &Function, source: &Source) -> bool {
    // A marker leaves no text, so it may stand on the line above the function's first word.
    let first = source.marked_lines.partition_point(|line| line + 1 < function.line);
    source.marked_lines.get(first).is_some_and(|line| *line <= function.body_line)
}
