//! Operands of different types, which PyPTO accepts without adding a cast.

use tilescope_ir::ops::{BinaryFunction, Op};
use tilescope_ir::{Diagnostic, Expr, ValueId};
use tilescope_model::{Code, Space};

use super::provenance::Application;

pub(super) fn check(application: &Application) -> Option<Diagnostic> {
    let function = application.function;
    let (left, right) = match application.op {
        Op::Binary(binary)
            if matches!(
                binary.kind.function,
                BinaryFunction::Second | BinaryFunction::ShiftLeft | BinaryFunction::ShiftRight
            ) =>
        {
            return None;
        }
        Op::Binary(binary) => (binary.lhs, &binary.rhs),
        Op::Compare(compare) => (compare.lhs, &compare.rhs),
        Op::Assemble(store) => return mixed_store(application, store.source, store.target),
        Op::Store(store) => return mixed_store(application, store.source, store.target),
        _ => return None,
    };
    let own = application.data_type(left)?;
    if let Expr::Float(value) = right
        && value.fract() != 0.0
        && !own.is_float()
    {
        let message = format!("`{}` works in integers here, which cannot hold {value}.", application.spelling());
        return Some(Diagnostic::new(Code::MixedTypes, message).remedy("Cast to `pl.FP32` first."));
    }
    let other = application.data_type(right.as_value()?).filter(|other| *other != own)?;
    let spelling = application.spelling();
    let wider = own.promoted(other);
    let narrower =
        Some(function.name_of(if wider == own { right.as_value()? } else { left })).filter(|name| !name.is_empty());
    let message =
        format!("`{spelling}` has operands of {} and {}, and PyPTO adds no cast.", own.as_str(), other.as_str());
    Some(Diagnostic::new(Code::MixedTypes, message).remedy(format!(
        "Write `pl.cast({}, pl.{})`.",
        narrower.unwrap_or("…"),
        wider.as_str()
    )))
}

fn mixed_store(application: &Application, source: ValueId, target: ValueId) -> Option<Diagnostic> {
    let (from, to) = (application.data_type(source)?, application.data_type(target)?);
    // The cube converts as it stores.
    if from == to || (application.provenance)(source).space.is_none_or(|space| space == Space::Acc) {
        return None;
    }
    let level = application.function.ty(target).level()?.as_str();
    let message =
        format!("A value of {} is written to a {level} of {}, and PyPTO adds no cast.", from.as_str(), to.as_str());
    let diagnostic = Diagnostic::new(Code::MixedTypes, message).about(application.function.name_of(target));
    Some(diagnostic.remedy(format!("Write `pl.cast(…, pl.{})` first.", to.as_str())))
}
