use ruff_python_ast::Expr;
use ruff_text_size::Ranged;
use tilescope_model::Space;

use super::Parser;
use crate::{Call, DataType, Expression, MemRef, Shaped, Type};

impl Parser<'_> {
    pub(super) fn annotation(&mut self, annotation: &Expr) -> Type {
        let expression = self.expression(annotation);
        known_type(&expression).unwrap_or_else(|| {
            // A tile that went unnoticed would be missing from the memory map.
            if matches!(&expression, Expression::Index(parts) if parts[0].as_member() == Some("Tile")) {
                self.give_up(annotation.range(), "tile type");
            }
            Type::Other(expression.into())
        })
    }
}

impl From<Expression> for Type {
    fn from(expression: Expression) -> Type {
        known_type(&expression).unwrap_or_else(|| Type::Other(expression.into()))
    }
}

fn known_type(expression: &Expression) -> Option<Type> {
    let (name, fields) = match expression {
        Expression::Symbol(name) => return matches!(&name[..], "Ptr" | "MemRefType").then_some(Type::Pointer),
        Expression::Index(parts) => match &**parts {
            [Expression::Symbol(name), Expression::Tuple(fields)] => (&name[..], &fields[..]),
            [Expression::Symbol(name), field] => (&name[..], std::slice::from_ref(field)),
            _ => return None,
        },
        Expression::Call(call) if call.builtin() == Some("Tuple") => ("Tuple", call.arguments.first()?.as_items()?),
        _ => return None,
    };
    let data_type = |field: &Expression| DataType::named(field.as_member()?);
    Some(match (name, fields) {
        ("Tensor", [shape, element, rest @ ..]) => Type::Tensor(shaped(shape, data_type(element)?, rest)?.into()),
        ("pld.DistributedTensor", [shape, element, rest @ ..]) => {
            Type::Tensor(Shaped { is_distributed: true, ..shaped(shape, data_type(element)?, rest)? }.into())
        }
        ("Tile", [shape, element, rest @ ..]) => Type::Tile(shaped(shape, data_type(element)?, rest)?.into()),
        ("Scalar", [element]) => Type::Scalar(data_type(element)?),
        ("Array", [length, element]) => Type::Array(length.clone().into(), data_type(element)?),
        ("Tuple", members) => Type::Tuple(members.iter().map(known_type).collect::<Option<_>>()?),
        _ => return None,
    })
}

fn space(field: &Expression) -> Option<Space> {
    match field {
        Expression::Symbol(path) => Space::named(path.strip_prefix("Mem.").or(path.strip_prefix("MemorySpace."))?),
        _ => None,
    }
}

fn shaped(shape: &Expression, data_type: DataType, fields: &[Expression]) -> Option<Shaped> {
    let shape = shape.as_items()?.to_vec();
    let mut shaped = Shaped::new(shape, data_type);
    for field in fields {
        match (field.as_call().map(|call| (call.builtin(), call)), space(field)) {
            (Some((Some("MemRef"), call)), _) if call.arguments.len() > 1 => {
                shaped.memref = Some(memref(call)?);
                shaped.space = shaped.space.or(space(&call.arguments[0]));
            }
            (Some((Some("TileView" | "TensorView"), call)), _) => shaped.view = Some(call.clone()),
            (_, Some(space)) => shaped.space = Some(space),
            _ => shaped.others.push(field.clone()),
        }
    }
    Some(shaped)
}

fn memref(call: &Call) -> Option<MemRef> {
    let (base, is_declared, offset, size) = match &call.arguments[..] {
        [Expression::Name(base), offset, size] => (base.clone(), true, offset, size),
        [Expression::Text(base), offset, size] => (base.clone(), false, offset, size),
        // Before bases had names, a buffer had a number, and the address -1 until it was placed.
        [Expression::Symbol(_), address, size, id] | [address, size, id] => {
            let address = if address.constant()? < 0 { &Expression::Integer(0) } else { address };
            (format!("mem_{}", id.count()?), false, address, size)
        }
        _ => return None,
    };
    Some(MemRef { base, is_declared, offset: offset.clone(), size: size.count()? })
}
