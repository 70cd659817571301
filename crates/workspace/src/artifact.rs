use schemars::JsonSchema;
use serde::Serialize;
use tilescope_formats::producer::FileKind;
use ts_rs::TS;

/// A file, or a folder of dumps, that was found.
#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct Artifact {
    pub kind: &'static str,
    #[serde(serialize_with = "tilescope_model::marking::prose")]
    pub path: String,
    pub bytes: u64,
    /// False for one that was unreadable or passed over, such as a merged trace beside its records.
    pub used: bool,
    #[serde(skip)]
    pub noun: &'static str,
    /// Where its kind comes in a sentence: times first, then what completes them, then builds.
    #[serde(skip)]
    pub order: (bool, bool, usize),
}

impl Artifact {
    pub(crate) fn new(kind: &'static FileKind, path: &std::path::Path, bytes: u64, used: bool) -> Artifact {
        let position = tilescope_formats::producers::kinds().position(|listed| listed.id == kind.id).unwrap_or(0);
        let order = (kind.build_format().is_some(), !kind.has_times(), position);
        Artifact { kind: kind.id, path: path.display().to_string(), bytes, used, noun: kind.noun, order }
    }
}
