use tilescope_model::Space;

use crate::{Call, Expression, keyword};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Tensor(Box<Shaped>),
    Tile(Box<Shaped>),
    Scalar(DataType),
    Tuple(Vec<Type>),
    /// A length, and the elements' type.
    Array(Box<Expression>, DataType),
    /// The base of a buffer.
    Pointer,
    /// One that has no meaning here, such as a communicator's.
    Other(Box<Expression>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shaped {
    pub shape: Vec<Expression>,
    pub data_type: DataType,
    pub memref: Option<MemRef>,
    pub space: Option<Space>,
    /// `pl.TileView(…)` or `pl.TensorView(…)`, which lists only what is not the default.
    pub view: Option<Call>,
    /// Such as a tensor's layout, or a buffer that the user declared and that has no size yet.
    pub others: Vec<Expression>,
    /// Whether it is a `pld.DistributedTensor`, of which each rank has a copy.
    pub is_distributed: bool,
}

/// The bytes that hold a value.
#[derive(Clone, Debug, PartialEq)]
pub struct MemRef {
    pub base: String,
    /// Whether the function's body declares the base.
    pub is_declared: bool,
    /// From the base until addresses are given, and then the address.
    pub offset: Expression,
    /// It may be that of a whole shared buffer.
    pub size: u64,
}

macro_rules! data_types {
    ($($name:ident = $text:literal, $bits:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DataType {
            $($name,)*
        }

        impl DataType {
            pub fn as_str(self) -> &'static str {
                match self { $(DataType::$name => $text,)* }
            }

            pub fn named(name: &str) -> Option<DataType> {
                match name { $($text => Some(DataType::$name),)* "BFLOAT16" => Some(DataType::Bf16), _ => None }
            }

            /// Also takes the names of PyTorch, NumPy and the device's runtime, such as `bfloat16` and `FLOAT32`.
    pub fn in_any_spelling(name: &str) -> Option<DataType> {
        DataType::named(&respelt(name))
    }

    pub fn bits(self) -> u64 {
                match self { $(DataType::$name => $bits,)* }
            }
        }
    };
}

data_types! {
    Bool = "BOOL", 8;
    Int4 = "INT4", 4;
    Int8 = "INT8", 8;
    Int16 = "INT16", 16;
    Int32 = "INT32", 32;
    Int64 = "INT64", 64;
    Uint4 = "UINT4", 4;
    Uint8 = "UINT8", 8;
    Uint16 = "UINT16", 16;
    Uint32 = "UINT32", 32;
    Uint64 = "UINT64", 64;
    Fp4 = "FP4", 4;
    Fp8E4m3 = "FP8E4M3FN", 8;
    Fp8E5m2 = "FP8E5M2", 8;
    Fp8E8m0 = "FP8E8M0", 8;
    Fp16 = "FP16", 16;
    Fp32 = "FP32", 32;
    Bf16 = "BF16", 16;
    Hf4 = "HF4", 4;
    Hf8 = "HF8", 8;
    Index = "INDEX", 64;
    TaskId = "TASK_ID", 64;
}

impl DataType {
    pub fn is_float(self) -> bool {
        use DataType::*;
        matches!(self, Fp4 | Fp8E4m3 | Fp8E5m2 | Fp8E8m0 | Fp16 | Fp32 | Bf16 | Hf4 | Hf8)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(
            self,
            DataType::Bool | DataType::Uint4 | DataType::Uint8 | DataType::Uint16 | DataType::Uint32 | DataType::Uint64
        )
    }

    /// Of one element. A type of 4 bits counts as one.
    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// The type of a result from operands of these two.
    pub fn promoted(self, other: DataType) -> DataType {
        let rank = |of: DataType| (of.is_float(), of.bits(), !of.is_unsigned());
        if rank(other) > rank(self) { other } else { self }
    }

    /// What the cube sums products of this type in.
    pub fn accumulator(self) -> DataType {
        if self.is_float() { DataType::Fp32 } else { DataType::Int32 }
    }
}

impl Type {
    pub fn as_shaped(&self) -> Option<&Shaped> {
        match self {
            Type::Tensor(shaped) | Type::Tile(shaped) => Some(shaped),
            _ => None,
        }
    }

    pub fn as_tile(&self) -> Option<&Shaped> {
        match self {
            Type::Tile(tile) => Some(tile),
            _ => None,
        }
    }
}

impl Shaped {
    pub fn new(shape: Vec<Expression>, data_type: DataType) -> Shaped {
        Shaped { shape, data_type, memref: None, space: None, view: None, others: Vec::new(), is_distributed: false }
    }

    pub fn extents(&self) -> Option<Vec<u64>> {
        self.shape.iter().map(Expression::count).collect()
    }

    /// The bytes of its elements.
    pub fn bytes(&self) -> Option<u64> {
        Some(self.extents()?.into_iter().try_fold(self.data_type.bits(), u64::checked_mul)?.div_ceil(8))
    }

    pub fn viewed(&self, field: &str) -> Option<&Expression> {
        keyword(&self.view.as_ref()?.keywords, field)
    }
}

/// A data type's name as PyPTO spells it.
pub fn respelt(name: &str) -> String {
    name.to_uppercase().replace("BFLOAT", "BF").replace("FLOAT", "FP").replace("FP4E2M1", "FP4")
}
