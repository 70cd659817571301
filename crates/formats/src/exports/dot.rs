//! A task graph for Graphviz.

use std::io::{self, Write};

use tilescope_model::{TaskId, TaskKind};

pub struct DotNode {
    pub id: TaskId,
    pub kind: TaskKind,
    pub lines: Vec<String>,
}

pub struct DotEdge {
    pub pred: TaskId,
    pub succ: TaskId,
    /// Whether a longer path implies it.
    pub is_implied: bool,
}

pub fn write_dot(
    name: &str,
    nodes: impl Iterator<Item = DotNode>,
    edges: impl Iterator<Item = DotEdge>,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "digraph \"{0}\" {{\n  label=\"{0}\";\n  rankdir=LR;", escaped(name))?;
    writeln!(out, "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=11];")?;
    for DotNode { id, kind, lines } in nodes {
        let fill = match kind {
            TaskKind::Aic => "#cfe0f5",
            TaskKind::Aiv => "#d5ecd4",
            TaskKind::Mix => "#e6d9f2",
            TaskKind::Dummy | TaskKind::Allocation | TaskKind::Unknown => "#eeeeee",
        };
        let label = Vec::from_iter(lines.iter().map(|line| escaped(line))).join("\\n");
        writeln!(out, "  \"{}\" [label=\"{label}\", fillcolor=\"{fill}\"];", id.0)?;
    }
    for DotEdge { pred, succ, is_implied } in edges {
        writeln!(out, "  \"{}\" -> \"{}\"{};", pred.0, succ.0, if is_implied { " [style=dashed]" } else { "" })?;
    }
    writeln!(out, "}}")
}

/// In a label, Graphviz reads entities and escapes such as `\N`.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        '&' => "&amp;".into(),
        _ if letter.is_control() => format!("\\{}", letter.escape_debug()),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}
