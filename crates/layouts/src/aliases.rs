//! The definitions at the top of a TTGIR text, such as `#blocked1 = #ttg.blocked<{…}>`.

use std::collections::HashMap;

/// The text that each alias stands for. A definition is parsed only when a type uses it.
#[derive(Debug, Default, Clone)]
pub struct Aliases<'a> {
    definitions: HashMap<&'a str, &'a str>,
}

impl<'a> Aliases<'a> {
    /// Reads the lines of one module. Each snapshot of a pass log numbers its aliases anew, so it needs its own.
    pub fn of(lines: &[&'a str]) -> Self {
        let mut definitions = HashMap::new();
        for line in lines {
            let Some(definition) = line.trim_start().strip_prefix('#') else { continue };
            let Some((name, value)) = definition.split_once('=') else { continue };
            let value = value.trim();
            if !value.starts_with("loc(") {
                definitions.insert(name.trim_end(), value);
            }
        }
        Self { definitions }
    }

    /// The name has no `#`.
    pub fn definition(&self, name: &str) -> Option<&'a str> {
        self.definitions.get(name).copied()
    }
}
