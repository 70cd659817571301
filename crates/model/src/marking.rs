//! Says in an answer's own type what each of its texts is, so that an exported page can clear it.
//!
//! A mark is the name of a newtype. JSON does not show it, but the serializer of a page's recording sees it.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;

/// What quotes the user's source, or may: a stack frame's line, or what a script printed. A page without source has
/// `null` or an empty list in its place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[schemars(description = "")]
pub struct Quoted<T>(pub T);

pub const QUOTED: &str = "Quoted";

impl<T> Deref for Quoted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// How paths are told in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// In code and names, `/encoder/layer.0/MatMul` may be a node of a model. A path there must be known, start in a
    /// usual folder, or end in a file's extension. A text without a mark is of this kind.
    Code,
    /// In a message or a path, whatever has the form of a path is one.
    Prose,
    /// Base 64 has slashes, but no paths.
    Encoded,
}

impl TextKind {
    pub fn of_mark(name: &str) -> Option<TextKind> {
        match name {
            PROSE => Some(TextKind::Prose),
            ENCODED => Some(TextKind::Encoded),
            _ => None,
        }
    }
}

const PROSE: &str = "Prose";
const ENCODED: &str = "Encoded";

/// For `#[serde(serialize_with)]`.
pub fn prose<T: Serialize, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_newtype_struct(PROSE, value)
}

/// For `#[serde(serialize_with)]`.
pub fn encoded<T: Serialize, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_newtype_struct(ENCODED, value)
}
