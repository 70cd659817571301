//! The operations. Each is defined once, in its family's file:
//!
//! - its operands and attributes, as a struct, and the signatures by which PyPTO spells it;
//! - [`Operation::infer`], which gives its results' types, shapes and valid shapes;
//! - [`Operation::effects`], which says what it reads and writes, and whose bytes its result lies in;
//! - [`Operation::evaluate`], which is its reference meaning.
//!
//! The device decides the meaning: first PyPTO's lowering, and then the instruction set, pto-isa.

#[macro_use]
mod signature;

mod bookkeeping;
mod cast;
mod compare;
mod cores;
mod definition;
mod distributed;
mod effects;
mod elementwise;
mod evaluation;
mod fields;
mod fill;
mod gather;
mod indexed;
mod matmul;
mod quantize;
mod reduction;
mod scalars;
mod scatter;
mod sort;
mod transfer;
mod typing;
mod views;

use std::sync::LazyLock;
use tilescope_model::Space;

pub use bookkeeping::*;
pub use cast::*;
pub use compare::*;
pub use cores::*;
pub use definition::Operation;
pub use distributed::*;
pub use effects::{Access, AccessMode, Aliasing, Effects, Window};
pub use elementwise::*;
pub use evaluation::{
    CoreKind, CoreQuery, Evaluation, EventReceivers, Machine, Party, Ring, Value, array_type, reshaped_view,
};
pub use fields::{Argument, Atomic, CallSite, Mismatch, OnCore, Split};
pub use fill::*;
pub use gather::*;
pub use indexed::{Background, IndexedCopy, Lookup};
pub use matmul::*;
pub use quantize::*;
pub use reduction::*;
use rustc_hash::FxHashMap;
pub use scalars::*;
pub use scatter::*;
pub use signature::{Bound, Spelling};
pub use sort::*;
pub use transfer::*;
pub use typing::{TypeTable, Typing};
pub use views::*;

use crate::scalar::{Expr, ValueId};
use crate::types::{Level, Type};

type Builder = dyn Fn(&Bound, &CallSite) -> Result<Op, Mismatch> + Send + Sync;

/// A spelling, and how to make its operation from a call.
pub struct Overload {
    /// The heading that the manual lists it under.
    pub family: &'static str,
    pub spelling: Spelling,
    build: Box<Builder>,
    has_variant_of: Box<dyn Fn(&Op) -> bool + Send + Sync>,
}

macro_rules! operations {
    ($($family:literal: $($name:ident)*;)*) => {
        #[derive(Clone, Debug)]
        pub enum Op { $($($name($name),)*)* }

        $($(impl From<$name> for Op {
            fn from(operation: $name) -> Op { Op::$name(operation) }
        })*)*

        impl Op {
            pub fn definition(&self) -> &dyn Operation {
                match self { $($(Op::$name(operation) => operation,)*)* }
            }

            fn definition_mut(&mut self) -> &mut dyn Operation {
                match self { $($(Op::$name(operation) => operation,)*)* }
            }
        }

        static OVERLOADS: LazyLock<Vec<Overload>> = LazyLock::new(|| {
            let mut overloads = Vec::new();
            $($(for signature in $name::SIGNATURES {
                overloads.push(Overload {
                    family: $family,
                    spelling: Spelling::parse(signature.namespaces, signature.text, signature.summary),
                    build: Box::new(|bound, site| $name::from_arguments(&signature.variant, bound, site).map(Op::from)),
                    has_variant_of: Box::new(|op| matches!(op, Op::$name(own) if own.is_variant(&signature.variant))),
                });
            })*)*
            overloads
        });
    };
}

operations! {
    "Elementwise": Unary Binary Ternary Partial Cast Compare Select;
    "Reductions": Reduce;
    "Products": Matmul;
    "Quantization": Quantize;
    "Views": Alias Slice Reshape View Reinterpret SetValidShape TransposeView;
    "Copies": Load Store Assemble Extract Move Transpose Concat ExpandClone Read Write;
    "New values": Create Full Arange Triangle Random FillPad;
    "Gathers": GatherAlong GatherFlat GatherBlocks GatherMask GatherCompare GatherRow GatherGlobal PagedGather;
    "Scatters": ScatterAlong ScatterFlat ScatterMask ScatterRows ScatterGlobal;
    "Sorting": Sort32 MergeLists MergeRuns;
    "Scalars": Let Dim Query ListCreate ListGet ListSet;
    "Between cores": SetUpPipe Push Pop FreeSlot Shard JoinShards Barrier SetEvent WaitEvent;
    "Between ranks": AllocateWindow OpenWindow RankQuery Notify WaitSignal RemoteLoad RemoteStore RemoteCopy Collective;
    "With no effect on values": Allocate ReserveBuffer Hint Opaque;
}

impl Overload {
    pub fn all() -> &'static [Overload] {
        &OVERLOADS
    }

    /// Those with this name, in any namespace.
    pub fn named(name: &str) -> &'static [&'static Overload] {
        static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Overload>>> = LazyLock::new(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for overload in Overload::all() {
                by_name.entry(overload.spelling.name).or_default().push(overload);
            }
            by_name
        });
        BY_NAME.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn build(&self, bound: &Bound, site: &CallSite) -> Result<Op, Mismatch> {
        (self.build)(bound, site)
    }
}

impl Op {
    pub fn effects(&self, types: &dyn TypeTable) -> Effects {
        self.definition().effects(types)
    }

    pub fn for_each_value(&self, visit: &mut dyn FnMut(ValueId)) {
        self.definition().for_each_operand(&mut |operand| operand.for_each_value(visit));
    }

    /// The operands that are not scalars.
    pub fn for_each_array(&self, types: &dyn TypeTable, visit: &mut dyn FnMut(ValueId)) {
        self.definition().arrays(types).into_iter().for_each(visit);
    }

    pub fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        self.definition_mut().rewrite_operands(change);
    }

    /// Whether only a vector core computes it. A cast is not among them, since the cube casts its own results.
    pub fn is_vector_work(&self) -> bool {
        matches!(
            self,
            Op::Unary(_)
                | Op::Binary(_)
                | Op::Ternary(_)
                | Op::Partial(_)
                | Op::Reduce(_)
                | Op::Compare(_)
                | Op::Select(_)
        )
    }

    /// Where the call itself puts its result.
    pub fn stated_space(&self) -> Option<Space> {
        match self {
            Op::Load(load) => load.target_memory,
            Op::Move(moved) => Some(moved.target_memory),
            Op::Extract(extract) => extract.target_memory,
            Op::Create(create) => create.target_memory,
            Op::GatherGlobal(gather) => gather.target_memory,
            _ => None,
        }
    }

    pub fn is_lane_query(&self) -> bool {
        matches!(self, Op::Query(query) if query.what == CoreQuery::Lane)
    }

    pub fn substitute(&mut self, replacement: &dyn Fn(ValueId) -> Option<Expr>) {
        self.rewrite_operands(&mut |operand| *operand = operand.substituted(replacement));
    }

    /// See [`Operation::canonicalize`].
    pub fn canonicalize(&mut self, site: &CallSite) -> Option<crate::Diagnostic> {
        self.definition_mut().canonicalize(site)
    }

    /// That of its result if that is a tensor or a tile, and else that of its first such operand.
    pub fn level(&self, result: Option<&Type>, types: &dyn TypeTable) -> Option<Level> {
        let of_operand =
            || self.definition().arrays(types).into_iter().find_map(|operand| types.type_of(operand).level());
        result.and_then(Type::level).or_else(of_operand)
    }

    /// The first spelling that can say it, in the namespace of `level` if there is one.
    pub fn spelling(&self, level: Option<Level>) -> Option<&'static Spelling> {
        let arguments = self.definition().arguments();
        let own = Overload::all().iter().filter(|overload| (overload.has_variant_of)(self));
        let fitting = own.map(|overload| &overload.spelling).filter(|spelling| spelling.fits(&arguments));
        let is_elsewhere =
            |spelling: &&Spelling| level.is_some_and(|level| !spelling.namespaces.contains(&level.as_str()));
        fitting.min_by_key(is_elsewhere)
    }

    /// For messages.
    pub fn name(&self) -> &str {
        match self {
            Op::Opaque(opaque) => &opaque.name,
            _ => self.spelling(None).map_or("", |spelling| spelling.name),
        }
    }
}
