use serde::{Deserialize, Deserializer, Serialize, Serializer};
use ts_rs::TS;

/// A task's id within one capture. It is a string in JSON, because a double would merge distinct ids above 2^53.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, schemars::JsonSchema, TS)]
#[schemars(with = "String")]
#[ts(type = "string")]
pub struct TaskId(pub u64);

impl Serialize for TaskId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for TaskId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(TaskId).map_err(serde::de::Error::custom)
    }
}

/// How a runtime packs its task ids. The value alone does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IdLayout {
    /// Ring (scope depth) above bit 32, local id below: `r2t13`.
    #[default]
    Ring,
    /// Space in bits 63:62, parent in 51:32, local id below: `t5`, `g3t5`, `p5`.
    HostGraph,
}

impl IdLayout {
    pub fn label(self, id: TaskId) -> String {
        let (high, local) = (id.0 >> 32, id.0 as u32);
        match (self, high >> 30) {
            (IdLayout::HostGraph, 0) if high == 0 => format!("t{local}"),
            (IdLayout::HostGraph, 1) => format!("g{}t{local}", high & 0x3FFF_FFFF),
            (IdLayout::HostGraph, 2) if high == 2 << 30 => format!("p{local}"),
            _ => format!("r{high}t{local}"),
        }
    }
}

impl TaskId {
    pub fn in_ring(ring: u32, local: u32) -> TaskId {
        TaskId(u64::from(ring) << 32 | u64::from(local))
    }

    /// Reads a label of any layout, or the id itself in decimal or hex.
    pub fn parse(text: &str) -> Option<TaskId> {
        let number = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
        let pair = |rest: &str| {
            let (high, low) = rest.split_once('t')?;
            Some(TaskId::in_ring(high.parse().ok()?, low.parse().ok()?).0)
        };
        let id = match text.split_at_checked(1)? {
            ("r", rest) => pair(rest)?,
            ("g", rest) => 1 << 62 | pair(rest)?,
            ("t", rest) => number(rest)?,
            ("p", rest) => 2 << 62 | number(rest)?,
            ("0", rest) if rest.starts_with(['x', 'X']) => u64::from_str_radix(&rest[1..], 16).ok()?,
            ("-", _) => text.parse::<i64>().ok()? as u64,
            _ => text.parse().ok()?,
        };
        Some(TaskId(id))
    }
}
