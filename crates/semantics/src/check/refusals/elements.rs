//! The types of elements and scalars that each operation takes.

use tilescope_ir::DataType::{self, *};
use tilescope_ir::ops::{Binary, BinaryFunction, Op, UnaryFunction};
use tilescope_ir::{Axis, Diagnostic, Expr, Placement, ScalarUnary, Type, ValueId};
use tilescope_model::{Code, Platform};

use super::{Application, Verdict, refuse};

const ATOMIC_TYPES: &[DataType] = &[Int8, Int16, Int32, Fp16, Bf16, Fp32];
const ARITHMETIC_TYPES: &[DataType] = &[Int16, Int32, Fp16, Fp32];

pub(super) fn when_parsed(application: &Application) -> Verdict {
    if let Some((operand, allowed)) = allowed_types(application) {
        require_type(application, application.data_type(operand), allowed)?;
    }
    match application.op {
        Op::Cast(cast) if application.data_type(cast.input) == Some(cast.target_type) => idle_cast(cast.target_type),
        Op::Cast(cast) if (application.provenance)(cast.input).declared_type == Some(cast.target_type) => {
            idle_cast(cast.target_type)
        }
        Op::Binary(binary) => binary_operands(application, binary),
        Op::Compare(compare) => scalar_operand(application, &compare.rhs),
        Op::Concat(concat) => one_type(application, [concat.lhs, concat.rhs], "Both halves need"),
        Op::Write(write) => written_scalar(application, application.data_type(write.input), &write.value),
        Op::Arange(range) => {
            require_type(application, range.dtype, &[Int16, Uint16, Int32, Uint32])?;
            if range.start.number().is_some() {
                return Ok(());
            }
            written_scalar(application, range.dtype, &range.start)
        }
        Op::ListCreate(list) if list.dtype.is_float() => refuse(
            Code::TypeMismatch,
            format!("An array holds integers or the ids of tasks, and not {}.", list.dtype.as_str()),
            "Use a tensor.",
        ),
        Op::ListSet(set) => match (application.function.ty(set.array), application.function.expr_type(&set.value)) {
            (Type::List(_, TaskId), Type::Scalar(found)) if found != TaskId && set.value.number().is_none() => refuse(
                Code::TypeMismatch,
                format!("This array holds the ids of tasks, and this is a scalar of {}.", found.as_str()),
                "Store the name that `with pl.at(…) as task:` gives.",
            ),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

pub(super) fn in_later_passes(application: &Application) -> Verdict {
    let provenance = application.provenance;
    match application.op {
        Op::Cast(cast) => {
            // The front end may type a value otherwise than the tile that it becomes.
            let own = application.function.array(cast.input).map(|input| input.data_type);
            if own == Some(cast.target_type) && provenance(cast.input).is_computed {
                return idle_cast(cast.target_type);
            }
            known_cast(application.data_type(cast.input).into_iter().chain([cast.target_type]), application.platform)
        }
        // The cube converts a product as it moves it.
        Op::Assemble(store) if provenance(store.target).is_computed && provenance(store.source).is_in_vec() => {
            one_type(application, [store.target, store.source], "A value on a core and the part that it is given need")
        }
        Op::Assemble(store) if store.atomic.0 => atomic_target(application, store.target),
        Op::Store(store) if store.atomic.0 => atomic_target(application, store.target),
        _ => Ok(()),
    }?;
    if application.placement == Placement::Core {
        let mut verdict = Ok(());
        application.op.definition().for_each_operand(&mut |operand| {
            if casts_between_index_and_float(application, operand) {
                let message = "A core cannot cast a scalar between INDEX and a float.";
                verdict = Err(Diagnostic::new(Code::TypeMismatch, message)
                    .about("pl.cast")
                    .remedy("Cast to `pl.INT32` first."));
            }
        });
        return verdict;
    }
    Ok(())
}

/// An operand whose elements must be of one of a few types, and those types.
fn allowed_types(application: &Application) -> Option<(ValueId, &'static [DataType])> {
    Some(match application.op {
        Op::Unary(unary) => match unary.function {
            UnaryFunction::Sin | UnaryFunction::Cos => (unary.input, &[Fp32]),
            UnaryFunction::Log => (unary.input, &[Fp16, Fp32]),
            UnaryFunction::Not => (unary.input, &[Int16, Uint16]),
            _ => return None,
        },
        Op::Binary(binary) => {
            match (binary.kind.function, binary.kind.expand, application.function.expr_type(&binary.rhs)) {
                (BinaryFunction::Divide, None, Type::Array(_)) => (binary.lhs, ARITHMETIC_TYPES),
                (BinaryFunction::Subtract, None, Type::Scalar(_)) => {
                    (binary.lhs, &[Int8, Int16, Int32, Fp16, Bf16, Fp32])
                }
                (BinaryFunction::Add, Some(Axis::Rows), _) => (binary.lhs, &[Int8, Int16, Int32, Fp16, Fp32]),
                _ => return None,
            }
        }
        Op::Reduce(reduce) => match (reduce.kind.function, reduce.kind.axis, reduce.kind.gives_position) {
            (BinaryFunction::Minimum, Axis::Columns, false) => (reduce.input, ARITHMETIC_TYPES),
            _ => return None,
        },
        Op::GatherAlong(gather) => (gather.input, ARITHMETIC_TYPES),
        Op::GatherFlat(gather) => (gather.input, ARITHMETIC_TYPES),
        Op::Sort32(sort) if application.function.tile(sort.input).is_none() => (sort.index, &[Uint32]),
        Op::Assemble(store) if store.atomic.0 => (store.target, ATOMIC_TYPES),
        Op::Store(store) if store.atomic.0 => (store.source, ATOMIC_TYPES),
        _ => return None,
    })
}

fn require_type(application: &Application, found: Option<DataType>, allowed: &[DataType]) -> Verdict {
    let Some(found) = found.filter(|found| !allowed.contains(found)) else { return Ok(()) };
    let names = Vec::from_iter(allowed.iter().map(|of| of.as_str())).join(", ");
    let message = format!("`{}` takes {names}, and this is {}.", application.spelling(), found.as_str());
    refuse(Code::TypeMismatch, message, "Use `pl.cast` first.")
}

fn idle_cast(to: DataType) -> Verdict {
    let message = format!("This is {} already, and PyPTO refuses a cast that changes nothing.", to.as_str());
    refuse(Code::TypeMismatch, message, "Leave the cast out.")
}

fn known_cast(types: impl IntoIterator<Item = DataType>, platform: Platform) -> Verdict {
    let is_missing = |of: &DataType| match of {
        Uint16 | Uint32 | Fp8E4m3 | Fp8E5m2 | Hf8 | Fp4 => platform == Platform::A2a3,
        other => matches!(other, Fp8E8m0 | Hf4 | Uint4 | Uint64),
    };
    let Some(missing) = types.into_iter().find(is_missing) else { return Ok(()) };
    let message = format!("{} has no cast from or to {}.", platform.as_str(), missing.as_str());
    refuse(Code::TypeMismatch, message, "If the kernel is for another chip, give --platform.")
}

fn atomic_target(application: &Application, target: ValueId) -> Verdict {
    if application.platform == Platform::A5 && application.data_type(target) == Some(Bf16) {
        return refuse(Code::TypeMismatch, "a5 cannot add atomically to BF16.", "Add to a tensor of FP32.");
    }
    Ok(())
}

fn casts_between_index_and_float(application: &Application, scalar: &Expr) -> bool {
    match scalar {
        Expr::Unary(operator, operand) => {
            let is_such_a_cast = match (operator, application.function.expr_type(operand)) {
                (ScalarUnary::Cast(to), Type::Scalar(from)) => {
                    (*to == Index && from.is_float()) || (from == Index && to.is_float())
                }
                _ => false,
            };
            (is_such_a_cast && application.varies(operand)) || casts_between_index_and_float(application, operand)
        }
        Expr::Binary(_, sides) => sides.iter().any(|side| casts_between_index_and_float(application, side)),
        _ => false,
    }
}

fn binary_operands(application: &Application, binary: &Binary) -> Verdict {
    scalar_operand(application, &binary.rhs)?;
    let is_shift = matches!(binary.kind.function, BinaryFunction::ShiftLeft | BinaryFunction::ShiftRight);
    if binary.kind.function.is_bitwise() {
        if matches!(application.function.expr_type(&binary.rhs), Type::Scalar(of) if of.is_float()) {
            return refuse(
                Code::TypeMismatch,
                format!("`{}` needs an integer.", application.spelling()),
                "Leave the fraction out.",
            );
        }
        if is_shift && Expr::ZERO.exceeds(&binary.rhs) {
            return refuse(Code::BadArguments, "A shift cannot be negative.", "Shift the other way.");
        }
    }
    let needs_one_type = match (binary.kind.function, binary.kind.expand) {
        (BinaryFunction::Add, Some(Axis::Rows)) => true,
        (BinaryFunction::Divide, None) => application.function.tile(binary.lhs).is_some(),
        _ => false,
    };
    match binary.rhs.as_value().filter(|_| needs_one_type) {
        Some(rhs) => one_type(application, [binary.lhs, rhs], &format!("`{}` needs", application.spelling())),
        None => Ok(()),
    }
}

/// PyPTO converts no scalar that becomes an element. A plain number is an INDEX or an FP32.
fn written_scalar(application: &Application, wanted: Option<DataType>, value: &Expr) -> Verdict {
    let (Some(wanted), Type::Scalar(found)) = (wanted, application.function.expr_type(value)) else { return Ok(()) };
    if wanted == found {
        return Ok(());
    }
    let message = format!("A scalar of {} is written to elements of {}.", found.as_str(), wanted.as_str());
    let conversion = if value.number().is_some() { "const" } else { "cast" };
    refuse(Code::TypeMismatch, message, format!("Write `pl.{conversion}(…, pl.{})`.", wanted.as_str()))
}

fn scalar_operand(application: &Application, operand: &Expr) -> Verdict {
    if operand.number().is_some() || application.function.expr_type(operand) != Type::INDEX {
        return Ok(());
    }
    let text = tilescope_ir::print::expression_text(application.function, operand);
    let message = format!("`{text}` is an index, which `{}` does not take.", application.spelling());
    refuse(Code::TypeMismatch, message, format!("Write `pl.cast({text}, pl.INT32)`."))
}

pub(super) fn one_type(application: &Application, operands: [ValueId; 2], subject: &str) -> Verdict {
    match operands.map(|operand| application.data_type(operand)) {
        [Some(left), Some(right)] if left != right => {
            let message = format!("{subject} one type, and these are {} and {}.", left.as_str(), right.as_str());
            refuse(Code::TypeMismatch, message, "Cast one with `pl.cast`.")
        }
        _ => Ok(()),
    }
}
