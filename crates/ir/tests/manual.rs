//! `docs/operations.md` is generated from the table. `UPDATE_DOCS=1 cargo test -p tilescope-ir` rewrites it.

use tilescope_ir::operations::{Meaning, Operation};

const HEAD: &str = "# Operations

This page is generated from the table that `check`, `run` and `verify` go by. `pl.tensor.X` and `pl.tile.X` mean the
same. A parameter with `=` may be left out, and `tmp` is room to work in. [Correctness](correctness.md#numbers) says how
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
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/operations.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "{path} is stale; run with UPDATE_DOCS=1");
}
