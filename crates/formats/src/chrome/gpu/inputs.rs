//! Writes an operator's recorded inputs as one text.

use serde_json::Value;

/// From `[[8, 64], [64], []]` and `["c10::Half", "float", "Scalar"]` to `Half[8, 64], float[64]`.
///
/// An input without dimensions is a scalar or absent, and is left out.
pub(super) fn describe(dimensions: &str, types: Option<&str>) -> String {
    let dimensions: Vec<Value> = serde_json::from_str(dimensions).unwrap_or_default();
    let types: Vec<String> = types.and_then(|types| serde_json::from_str(types).ok()).unwrap_or_default();
    let mut tensors = Vec::new();
    for (position, shape) in dimensions.iter().enumerate() {
        if shape.as_array().is_some_and(|shape| !shape.is_empty()) {
            let element = types.get(position).map_or("", |name| name.trim_start_matches("c10::"));
            tensors.push(format!("{element}{}", shape.to_string().replace(',', ", ")));
        }
    }
    tensors.join(", ")
}
