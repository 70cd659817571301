//! The language's own names that are no operation: types, and the members of its enumerations.

use tilescope_ir::DataType;
use tilescope_model::Code;

use super::Outcome;
use crate::source::report::Mistake;

const TYPES: &str = "FP16 FP32 BF16 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 BOOL INDEX";
const SPACES: &str = "Vec Mat Left Right Acc Bias DDR LeftScale RightScale ScalarLocal";
const ENUMERATIONS: [(&str, &str); 7] = [
    (
        "Level",
        "CORE_GROUP AIV AIC CHIP_DIE CHIP HOST CLUSTER_0 CLUSTER_1 CLUSTER_2 GLOBAL L2CACHE PROCESSOR UMA NODE POD CLOS1 CLOS2",
    ),
    ("Mem", SPACES),
    ("MemorySpace", SPACES),
    ("PadValue", "zero min max null"),
    ("AtomicType", "Add None_"),
    ("SplitMode", "NONE UP_DOWN LEFT_RIGHT"),
    ("ScopeMode", "AUTO MANUAL"),
];

fn is_misspelt_type(name: &str) -> bool {
    let family = name.trim_end_matches(|it: char| it.is_ascii_digit()).to_uppercase();
    family.len() < name.len()
        && DataType::named(name).is_none()
        && matches!(&family[..], "FP" | "BF" | "INT" | "UINT" | "FLOAT" | "F" | "BFLOAT")
}

/// `path` is without `pl.`.
pub(super) fn require_known(path: &str) -> Outcome<()> {
    let (member, known) = match path.split_once('.') {
        Some((of, member)) => (member, ENUMERATIONS.iter().find(|it| it.0 == of).map(|it| it.1)),
        None => (path, is_misspelt_type(path).then_some(TYPES)),
    };
    let Some(known) = known.map(|it| Vec::from_iter(it.split(' '))).filter(|it| !it.contains(&member)) else {
        return Ok(());
    };
    let mistake = Mistake::new(Code::UndefinedName, format!("There is no `pl.{path}`.")).about(member);
    Err(mistake.fix(format!("Use one of {}.", known.join(", "))).suggesting(member, known))
}
