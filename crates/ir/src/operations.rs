//! The one table of operations. Each is a row in a family, and what walks the IR goes by family.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Call;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Elementwise,
    /// Combines a tile with a row or a column.
    Broadcast,
    Reduction,
    Matmul,
    /// Adds a product to its first operand.
    Accumulate,
    /// The same bytes as its first operand, seen in another way.
    View,
    /// Some of the bytes of its first operand.
    Window,
    /// Changes some of its first operand, in place.
    Update,
    Move,
    /// Copies elements into another order.
    Rearrange,
    Fill,
    /// Gives bytes with undefined content.
    Create,
    Load,
    Store,
    Push,
    /// Its result lies in the queue's ring.
    Pop,
    Scalar,
    /// Declares buffers, and sets up or releases queues.
    Bookkeeping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub family: Family,
    /// The position of an operand that is only room to work in: it is overwritten, and its content does not matter.
    pub scratch: Option<usize>,
}

/// A name is followed by the position of its scratch operand, if it has one.
const TABLE: [(Family, &str); 18] = [
    (
        Family::Elementwise,
        "add sub mul div rem:2 fmod maximum minimum and or xor:2 shl shr cmp adds subs muls divs rems:2 fmods maximums \
         minimums ands ors xors:2 shls shrs cmps addc subc addsc subsc part_add part_mul part_max part_min sel:3 sels:2 \
         neg abs not exp log sin cos sqrt rsqrt:1 recip relu lrelu prelu:2 cast fillpad fillpad_expand",
    ),
    (
        Family::Broadcast,
        "row_expand row_expand_add:2 row_expand_sub row_expand_mul row_expand_div row_expand_max row_expand_min \
         row_expand_expdif col_expand col_expand_add col_expand_sub col_expand_mul col_expand_div col_expand_max \
         col_expand_min col_expand_expdif",
    ),
    (
        Family::Reduction,
        "row_sum:1 row_max:1 row_min:1 row_prod:1 row_argmax:1 row_argmin:1 col_sum:1 col_max col_min col_prod \
         col_argmax:1 col_argmin:1",
    ),
    (Family::Matmul, "matmul matmul_bias matmul_mx matmul_mx_bias batch_matmul gemv gemv_bias"),
    (Family::Accumulate, "matmul_acc matmul_mx_acc batch_matmul_acc gemv_acc"),
    (Family::View, "reshape transpose_view reinterpret_view set_validshape"),
    (Family::Window, "slice view"),
    (Family::Update, "assemble write fillpad_inplace scatter scatter_mask scatter_update gather_row tget_scale_addr"),
    (Family::Move, "move"),
    (
        Family::Rearrange,
        "extract transpose:3 concat gather:2 gatherb gather_mask gather_compare:2 sort32 mrgsort_format1 \
         mrgsort_format2 aiv_shard aic_gather",
    ),
    (Family::Fill, "full expands ci tri random"),
    (Family::Create, "create"),
    (Family::Load, "load mgather"),
    (Family::Store, "store mscatter"),
    (Family::Push, "tpush_to_aiv tpush_to_aic"),
    (Family::Pop, "tpop_from_aic tpop_from_aiv"),
    (Family::Scalar, "read dim get_block_idx get_block_num get_subblock_idx"),
    (
        Family::Bookkeeping,
        "alloc reserve_buffer import_peer_buffer aic_initialize_pipe aiv_initialize_pipe tfree_to_aic tfree_to_aiv",
    ),
];

static BY_NAME: LazyLock<FxHashMap<&str, Operation>> = LazyLock::new(|| {
    let row = |family, row: &'static str| match row.split_once(':') {
        Some((name, scratch)) => (name, Operation { family, scratch: scratch.parse().ok() }),
        None => (row, Operation { family, scratch: None }),
    };
    TABLE.iter().flat_map(|&(family, rows)| rows.split_whitespace().map(move |it| row(family, it))).collect()
});

impl Call {
    /// The `add` of `pl.tile.add` or `pl.tensor.add`, which mean the same.
    pub fn operation_name(&self) -> Option<&str> {
        let (namespace, name) = self.builtin()?.split_once('.')?;
        matches!(namespace, "tile" | "tensor" | "system" | "comm").then_some(name)
    }

    pub fn operation(&self) -> Option<Operation> {
        BY_NAME.get(self.operation_name()?).copied()
    }

    pub fn family(&self) -> Option<Family> {
        Some(self.operation()?.family)
    }
}
