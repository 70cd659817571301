//! The JSON Schema of a reply, for the `schema` command and for MCP. It leaves out keys that only serve the window.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use crate::command::SchemaOf;

pub fn json_schema(of_reply: SchemaOf) -> Value {
    let for_clients = RecursiveTransform(|schema: &mut Schema| {
        // Validators do not know Rust's formats. JSON has `null` for a NaN or an infinity.
        if schema.remove("format").is_some_and(|format| format == "double" || format == "float") {
            schema.insert("type".into(), json!(["number", "null"]));
        }
        schema.remove("title");
    });
    let settings = SchemaSettings::draft07().for_serialize().with(|settings| settings.meta_schema = None);
    of_reply(settings.with_transform(for_clients).into_generator()).to_value()
}
