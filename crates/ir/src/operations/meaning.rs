//! What an operation computes. The type rules and the interpreter both go by this.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Absolute,
    Not,
    Exp,
    Log,
    Sin,
    Cos,
    Sqrt,
    Rsqrt,
    Reciprocal,
    Relu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// With the sign of the dividend.
    Fmod,
    Maximum,
    Minimum,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ExpOfDifference,
    /// The first if it is positive, and else the product.
    Leak,
    Second,
}

impl Binary {
    pub fn is_bitwise(self) -> bool {
        matches!(self, Binary::And | Binary::Or | Binary::Xor | Binary::ShiftLeft | Binary::ShiftRight)
    }
}

/// What gets one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Each {
    Row,
    Column,
}

impl Each {
    /// The axis that shrinks to one.
    pub fn axis(self, rank: usize) -> Option<usize> {
        rank.checked_sub(if self == Each::Row { 1 } else { 2 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Map(Unary),
    /// Its second operand may be a scalar, or be broadcast.
    Zip(Binary),
    /// Of three operands, from the left.
    Chain(Binary),
    /// Where only one operand is valid, that one.
    Partial(Binary),
    Expand(Each, Binary),
    /// Writes its first operand, broadcast, to all of its second.
    Spread,
    Fold(Each, Binary),
    /// The position of the first maximum or minimum.
    Locate(Each, Binary),
    Compare,
    Select,
    Cast,
    Product,
    FillPad,
    Reshape,
    /// A reshape, or in old compilers a slice.
    View,
    Reinterpret,
    Transpose,
    TransposeView,
    SetValid,
    Slice,
    Extract,
    Assemble,
    Concat,
    Move,
    Full,
    Sequence,
    Triangle,
    Create,
    Load,
    Store,
    Read,
    Write,
    Extent,
    BlockIndex,
    BlockCount,
    Lane,
    Push,
    Pop,
    Shard,
    Join,
    NewList,
    ListItem,
    ListUpdate,
    /// Its first operand.
    Same,
    /// It has no effect on any value.
    Nothing,
    /// PyPTO has it, and what it computes is not stated here.
    Unsupported,
}

impl Meaning {
    /// Whether each element of its result is one of an operand's, or a constant.
    pub fn only_moves(self) -> bool {
        use Meaning::*;
        !matches!(
            self,
            Map(_) | Zip(_) | Chain(_) | Partial(_) | Expand(..) | Fold(..) | Locate(..) | Compare | Cast | Product
        )
    }
}
