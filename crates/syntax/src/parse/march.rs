//! Compilers of March 2026 printed things that are not Python. Mending them moves no line.

use tilescope_model::outline::indentation;

const REPLACEMENTS: [(&str, &str); 6] = [
    ("<unsupported IRNode type>", "None"),
    (", tile_view=pl.", ", pl."),
    (", memref=pl.", ", pl."),
    (".and(", ".and_("),
    (".or(", ".or_("),
    (".not(", ".not_("),
];

pub(super) fn mended(text: &str) -> String {
    let text = REPLACEMENTS.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let mut next_depth = None;
    for line in lines.iter_mut().rev().filter(|line| !line.trim().is_empty()) {
        let depth = indentation(line);
        let opens_block =
            line.ends_with(':') && ["else", "if ", "for ", "with "].iter().any(|it| line[depth..].starts_with(it));
        if opens_block && next_depth.is_some_and(|next| next <= depth) {
            *line += " pass";
        }
        next_depth = Some(depth);
    }
    lines.join("\n") + "\n"
}
