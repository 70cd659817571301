//! The page's types are generated from Rust's. `UPDATE_DOCS=1 cargo test --test typescript` rewrites them.

#![cfg(debug_assertions)]

#[path = "../../ir/tests/generated/mod.rs"]
mod generated;

use std::collections::BTreeMap;

use tilescope_export::About;
use tilescope_session::{ClientMessage, ServerMessage};
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && !self.by_name.contains_key(&T::ident(&self.config)) {
            let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            self.by_name.insert(T::ident(&self.config), declaration);
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_committed_types_are_current() {
    let mut declarations = Declarations { config: Config::new().with_large_int("number"), by_name: BTreeMap::new() };
    declarations.visit::<ClientMessage>();
    declarations.visit::<ServerMessage>();
    declarations.visit::<About>();
    let header = "// Generated from the Rust types by crates/cli/tests/typescript.rs. Do not edit.\n".to_owned();
    let text = [header].into_iter().chain(declarations.by_name.into_values()).collect::<Vec<_>>().join("\n");
    let text: String = text.lines().map(|line| line.trim_end().to_owned() + "\n").collect();
    generated::require_current("web/src/host/types.ts", &text);
}
