//! Which files and functions are kernels.

use rustc_hash::FxHashMap;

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
    if let Some(entry) = program.functions.iter().find(|function| function.name == ENTRY) {
        return vec![entry];
    }
    let mut mentions: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for function in &program.functions {
        mentions.insert(&function.name, Vec::new());
    }
    for (index, line) in source.text.lines().enumerate() {
        for word in words(line) {
            if let Some(numbers) = mentions.get_mut(word) {
                numbers.push(index + 1);
            }
        }
    }
    let mut found = Vec::new();
    for function in &program.functions {
        let is_called = mentions[function.name.as_str()].iter().any(|&line| {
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

fn has_marker(function: &Function, source: &Source) -> bool {
    // A marker leaves no text, so it may stand on the line above the function's first word.
    let first = source.marked_lines.partition_point(|line| line + 1 < function.line);
    source.marked_lines.get(first).is_some_and(|line| *line <= function.body_line)
}
