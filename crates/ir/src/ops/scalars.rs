//! The operations that give scalars, and arrays of scalars.

use crate::data::shape;
use tilescope_model::Platform;
use tilescope_syntax::DataType;

use super::definition::Operation;
use super::effects::Effects;
use super::evaluation::{CoreQuery, Evaluated, Evaluation, Value};
use super::signature::*;
use super::typing::*;
use crate::diagnostic::{Cause, Fault};
use crate::scalar::{Expr, ValueId};
use crate::types::{Type, format_shape};

const MAX_LIST_LENGTH: i64 = 1 << 20;

operation! {
    /// A name for a scalar, as in `n = i + 1`.
    pub struct Let { value: Expr }
    signatures []
}

impl Operation for Let {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(typing.scalar_type(&self.value))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        Ok(match (run.machine.evaluate(&self.value)?, run.inferred(0)) {
            (Value::Number(number), Type::Scalar(data_type)) => Value::Number(number.converted(*data_type)),
            (other, _) => other,
        })
    }
}

operation! {
    pub struct Dim {
        input: ValueId,
        axis: i64,
        /// Whether it asks how much of the axis is valid. Only tilescope's own snapshots do.
        valid: bool,
    }
    signatures [signature(ON_TENSORS, "dim(input, axis, valid=)", "One extent")]
}

impl Dim {
    pub fn position(&self, rank: usize) -> Option<usize> {
        shape::axis(self.axis, rank)
    }
}

impl Operation for Dim {
    fn infer(&self, typing: &Typing) -> Inferred {
        let input = typing.array(self.input)?;
        match self.position(input.rank()) {
            Some(_) => one(Type::INDEX),
            None => Err(wrong_shape(format!("{} has no axis {}.", format_shape(&input.shape()), self.axis))),
        }
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let input = run.array(self.input)?;
        let extents = if self.valid { &input.valid } else { &input.shape };
        Ok((extents[self.position(extents.len()).unwrap_or(0)] as i64).into())
    }
}

operation! {
    pub struct Query(what: CoreQuery) {}
    signatures [
        variant(ANYWHERE, "get_block_idx()", CoreQuery::BlockIndex, "The SPMD block's number"),
        variant(ANYWHERE, "get_block_num()", CoreQuery::BlockCount, "How many blocks there are"),
        variant(ANYWHERE, "get_subblock_idx()", CoreQuery::Lane, "The vector lane, 0 or 1"),
        variant(
            IN_SYSTEM,
            "available_cluster_count()",
            CoreQuery::ClusterCount,
            "The cubes of a whole chip: 24, or 36 on a5",
        ),
        variant(IN_SYSTEM, "available_aiv_count()", CoreQuery::VectorCoreCount, "Its vector cores: twice as many"),
        variant(&["pld", "pld.system"], "world_size()", CoreQuery::WorldSize, "How many chips the host has"),
    ]
}

impl Query {
    /// Its value, if the platform alone decides that.
    pub fn constant(&self, platform: Platform) -> Option<i64> {
        let clusters = if platform == Platform::A5 { 36 } else { 24 };
        match self.what {
            CoreQuery::ClusterCount => Some(clusters),
            CoreQuery::VectorCoreCount => Some(2 * clusters),
            _ => None,
        }
    }
}

impl Operation for Query {
    fn infer(&self, _: &Typing) -> Inferred {
        one(match self.what {
            CoreQuery::ClusterCount | CoreQuery::VectorCoreCount => Type::Scalar(DataType::Int32),
            CoreQuery::WorldSize => Type::Scalar(DataType::Int64),
            _ => Type::INDEX,
        })
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        Ok(self.constant(run.machine.platform()).map_or_else(|| run.machine.query(self.what), Value::from))
    }
}

operation! {
    pub struct ListCreate { extent: Expr, dtype: DataType }
    signatures [signature(&["array"], "create(extent, dtype)", "An array of scalars")]
}

impl Operation for ListCreate {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(Type::List(typing.scalar(&self.extent), self.dtype))
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let length = run.integer(&self.extent)?.clamp(0, MAX_LIST_LENGTH);
        Ok(Value::List(vec![Value::NOTHING; length as usize].into()))
    }
}

/// The items of a list, and the position that `index` names.
fn item(run: &Evaluation, list: ValueId, index: &Expr) -> Result<(std::rc::Rc<Vec<Value>>, usize), Fault> {
    let Value::List(items) = run.machine.value(list) else { return Err(Fault::unknown()) };
    let index = run.integer(index)?;
    match usize::try_from(index).ok().filter(|position| *position < items.len()) {
        Some(position) => Ok((items.clone(), position)),
        None => Err(Fault::new(Cause::OutOfBounds, format!("it reaches index {index} of an array of {}", items.len()))),
    }
}

fn element_type(typing: &Typing, list: ValueId) -> Result<DataType, crate::Diagnostic> {
    match typing.table.type_of(list) {
        Type::List(_, data_type) => Ok(*data_type),
        Type::Unknown => Ok(DataType::Index),
        other => Err(wrong_type(format!("A `pl.Array` is needed, and this is {other}."))),
    }
}

operation! {
    pub struct ListGet { array: ValueId, index: Expr }
    signatures [signature(&["array"], "get_element(array, index)", "One of them")]
}

impl Operation for ListGet {
    fn infer(&self, typing: &Typing) -> Inferred {
        one(Type::Scalar(element_type(typing, self.array)?))
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (items, position) = item(run, self.array, &self.index)?;
        Ok(items[position].clone())
    }
}

operation! {
    pub struct ListSet { array: ValueId, index: Expr, value: Expr }
    signatures [signature(&["array"], "update_element(array, index, value)", "The array, with one of them changed")]
}

impl Operation for ListSet {
    fn infer(&self, typing: &Typing) -> Inferred {
        element_type(typing, self.array)?;
        one(typing.table.type_of(self.array).clone())
    }

    fn effects(&self, _: &dyn TypeTable) -> Effects {
        Effects::default()
    }

    fn evaluate(&self, run: &mut Evaluation) -> Evaluated {
        let (items, position) = item(run, self.array, &self.index)?;
        let mut items = items.to_vec();
        items[position] = match (run.machine.evaluate(&self.value)?, run.inferred(0)) {
            (Value::Number(number), Type::List(_, data_type)) => Value::Number(number.converted(*data_type)),
            (other, _) => other,
        };
        Ok(Value::List(items.into()))
    }
}
