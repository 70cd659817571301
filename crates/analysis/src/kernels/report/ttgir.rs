//! The operations of TTGIR that a report counts, with their tensors and the loops around them.

use tilescope_layouts::{Aliases, blocked_run};
use tilescope_model::outline::indentation;
use tilescope_model::{Frames, Language, SourceMap, locations};

use super::nesting::Nesting;
use crate::mlir::{ShapedType, pointee, shaped_type, split_operation, stored_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Load,
    /// A load into shared memory, which the threads need not wait for.
    AsyncLoad,
    Store,
    Atomic,
    Dot,
    Conversion,
    /// These use shared memory, and their instructions must not be taken for a conversion's.
    WritesShared,
    ReadsShared,
    UsesScratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// Each thread holds runs of so many elements.
    Blocked {
        run: u64,
    },
    Other,
}

#[derive(Clone, Debug)]
pub(super) struct Tensor {
    pub shape: Vec<u64>,
    /// For a tensor of pointers, what they point to.
    pub element: String,
    pub layout: Layout,
}

pub(super) struct Operation {
    pub role: Role,
    pub frames: Frames,
    /// How many loops are around it.
    pub depth: usize,
    pub is_epilogue: bool,
    pub has_mask: bool,
    /// What it moves or converts; for a dot, the left operand.
    pub tensor: Option<Tensor>,
    /// The last tensor among its types.
    pub result: Option<Tensor>,
}

impl Tensor {
    pub fn element_bits(&self) -> Option<u64> {
        stored_bits(&self.element)
    }

    pub fn bits(&self) -> Option<u64> {
        self.shape.iter().try_fold(self.element_bits()?, |bits, &extent| bits.checked_mul(extent))
    }

    /// `64×32 f16`.
    pub fn in_words(&self) -> String {
        format!("{} {}", Vec::from_iter(self.shape.iter().map(u64::to_string)).join("×"), self.element)
    }
}

pub(super) fn read(lines: &[&str], map: &SourceMap) -> Vec<Operation> {
    let aliases = Aliases::of(lines);
    let mut operations = Vec::new();
    let mut nesting = Nesting::default();
    for (at, line) in lines.iter().enumerate() {
        let code = line.trim();
        // These stand at the margin of the operation whose region they go on with.
        if code.starts_with('^') || (code.starts_with('}') && code.ends_with('{')) {
            continue;
        }
        let (_, name, call) = split_operation(code);
        nesting.go_to(indentation(line), name);
        let (Some(role), Some(frames)) = (role_of(name, call), map.get(&(at as u32 + 1))) else { continue };
        let call = locations::stripped(call, Language::Mlir).unwrap_or_default();
        let types = call.rsplit_once(" : ").map_or("", |(_, types)| types);
        let mut tensors = types.split("tensor<").skip(1).map(|text| tensor(text, &aliases));
        let first = tensors.next().flatten();
        let result = tensors.last().unwrap_or_else(|| first.clone());
        if role == Role::Dot {
            nesting.note_dot();
        }
        let (depth, is_epilogue) = (nesting.loop_depth(), nesting.is_epilogue());
        operations.push(Operation {
            role,
            frames: frames.clone(),
            depth,
            is_epilogue,
            has_mask: has_mask(name, &call),
            tensor: first,
            result,
        });
    }
    operations
}

/// A mask follows the addresses, and the value that is stored.
fn has_mask(name: &str, call: &str) -> bool {
    let operands = call.split(" : ").next().unwrap_or(call);
    let operands = operands.split(" stride = ").next().unwrap_or(operands);
    let unmasked = match name.split_once('.').map_or(name, |(_, name)| name) {
        "load" => 1,
        "store" | "buffer_load" => 2,
        "buffer_store" => 3,
        _ => return operands.contains(" mask "),
    };
    operands.matches('%').count() > unmasked
}

/// The dialects' names have changed between versions of Triton, so they are left out.
fn role_of(name: &str, call: &str) -> Option<Role> {
    Some(match name.split_once('.')?.1 {
        "load" | "buffer_load" => Role::Load,
        "async_copy_global_to_local" | "async_tma_copy_global_to_local" | "async_tma_gather" => Role::AsyncLoad,
        "buffer_load_to_local" | "async_tdm_copy_global_to_local" => Role::AsyncLoad,
        "store" | "buffer_store" | "async_tma_copy_local_to_global" => Role::Store,
        "atomic_rmw" | "atomic_cas" | "buffer_atomic_rmw" | "buffer_atomic_cas" => Role::Atomic,
        "dot" | "dot_scaled" | "warp_group_dot" | "tc_gen5_mma" | "tc_gen5_mma_scaled" => Role::Dot,
        "convert_layout" => Role::Conversion,
        "local_store" => Role::WritesShared,
        "local_alloc" if call.contains('%') => Role::WritesShared,
        "local_load" => Role::ReadsShared,
        "reduce" | "scan" | "gather" | "histogram" => Role::UsesScratch,
        _ => return None,
    })
}

pub(crate) fn is_load_or_dot(name: &str) -> bool {
    name.ends_with("descriptor_load") || matches!(role_of(name, ""), Some(Role::Load | Role::AsyncLoad | Role::Dot))
}

fn tensor(text: &str, aliases: &Aliases) -> Option<Tensor> {
    let ShapedType { shape, element, layout } = shaped_type(text, aliases)?;
    let element = pointee(element).trim_end_matches('>').to_owned();
    let layout = blocked_run(layout, aliases).map_or(Layout::Other, |run| Layout::Blocked { run });
    Some(Tensor { shape, element, layout })
}
