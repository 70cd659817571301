//! Triton's interpreter makes no IR. What it runs is the Python text, so that text becomes the kernel's one stage.

use tilescope_model::{Value, Values};

/// The kernel and each function that it calls, each after the global constants that it uses.
pub(super) fn program_text(values: &Values, definitions: Value) -> String {
    let mut parts = Vec::new();
    for (_, definition) in values.entries(Some(definitions)) {
        let Some(code) = values.parsed::<String>(definition, "code") else { continue };
        let mut text = String::new();
        for (name, global) in values.entries(values.get(definition, "uses")) {
            if !matches!(values.parsed::<String>(global, "type").as_deref(), Some("import" | "function")) {
                text += &format!("{name} = {}\n", constant_text(values, global));
            }
        }
        parts.push(text + &code);
    }
    parts.join("\n\n")
}

fn constant_text(values: &Values, constant: Value) -> String {
    if let Some(inner) = values.get(constant, "of") {
        return constant_text(values, inner);
    }
    if let Some(items) = values.get(constant, "items") {
        let items = Vec::from_iter(values.entries(Some(items)).map(|(_, item)| constant_text(values, item)));
        return format!("({})", items.join(", "));
    }
    let repr = values.parsed(constant, "repr");
    repr.unwrap_or_else(|| values.json(values.get(constant, "value").unwrap_or(constant)))
}
