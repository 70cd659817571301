//! `docs/operations.md` and the stubs for editors are generated from the table. `UPDATE_DOCS=1 cargo test`
//! rewrites them.

use tilescope_ir::operations::{Meaning, Operation};

const HEAD: &str = "# Operations

This page is generated from the table that `check`, `compile`, `run` and `verify` go by. `pl.tensor.X` and `pl.tile.X`
mean the same. A parameter with `=` may be left out, and `tmp` is room to work in. [Correctness](correctness.md#numbers) says how
values are rounded.
";

#[test]
fn the_list_of_operations_is_current() {
    let (unsupported, supported): (Vec<_>, Vec<_>) =
        Operation::all().iter().partition(|it| it.meaning == Meaning::Unsupported);
    let mut text = HEAD.to_owned();
    for family in supported.chunk_by(|a, b| a.family == b.family) {
        text += &format!("\n## {:?}\n\n| Operation | In | Result |\n| --- | --- | --- |\n", family[0].family);
        for it in family {
            let namespaces = Vec::from_iter(
                it.namespaces.iter().map(|it| format!("`{}`", format!("pl.{it}").trim_end_matches('.'))),
            );
            text += &format!("| `{}` | {} | {} |\n", it.signature(), namespaces.join(" "), it.summary);
        }
    }
    text += "\n## Not supported\n\nThese, and all of `pld`, are reported by name: their results are not checked, and they cannot be run.\n\n";
    unsupported.chunks(6).for_each(|line| {
        text += &format!("{}\n", Vec::from_iter(line.iter().map(|it| format!("`{}`", it.name))).join(" "))
    });
    require_current("docs/operations.md", &text);
}

#[test]
fn the_stubs_are_current() {
    let mut text = "# Generated from the table of operations.\n\nfrom typing import Any\n".to_owned();
    for (namespace, indent) in [("", ""), ("tensor", "    "), ("tile", "    ")] {
        text += &if indent.is_empty() { String::new() } else { format!("\nclass {namespace}:") };
        let own = Operation::all().iter().filter(|it| it.namespaces.contains(&namespace) && !it.name.contains('.'));
        for it in own.filter(|it| it.meaning != Meaning::Unsupported) {
            let typed =
                |&(name, is_needed): &(&str, bool)| format!("{name}: Any{}", if is_needed { "" } else { " = ..." });
            let rest = it.signature().contains('…').then(|| "*args: Any, **options: Any".to_owned());
            let parameters = Vec::from_iter(it.parameters.iter().map(typed).chain(rest)).join(", ");
            text += if indent.is_empty() { "" } else { "\n    @staticmethod" };
            text +=
                &format!("\n{indent}def {}({parameters}) -> Any:\n{indent}    \"\"\"{}.\"\"\"\n", it.name, it.summary);
        }
    }
    require_current("python/tilescope/language/_operations.pyi", &text);
}

fn require_current(path: &str, text: &str) {
    let file = format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == text, "{path} is stale; run with UPDATE_DOCS=1");
}
