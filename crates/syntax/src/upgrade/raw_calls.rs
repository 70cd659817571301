//! From October 2026, a call that involves a MemRef is printed as the compiler holds it:
//!
//! ```text
//! pl._dump.call("tile.cast", [a], TYPE, kwargs={"mode": 2})   →   pl.tile.cast(a, mode=2)
//! ```

use crate::{BinaryOperator, Call, Callee, Expression, Statement, StatementKind, Type, keyword};

pub(super) fn upgrade_call(expression: &mut Expression) {
    let Expression::Call(call) = expression else { return };
    let upgraded = match (call.builtin(), &call.arguments[..]) {
        (Some("_dump.call"), _) => plain_call(call).map(|plain| Expression::Call(plain.into())),
        (Some("_dump.submit"), [submission, ..]) => Some(submission.clone()),
        (Some("_dump.float64"), [Expression::Text(bits)]) => {
            u64::from_str_radix(bits, 16).ok().map(|bits| Expression::Float(f64::from_bits(bits)))
        }
        (Some("_dump.logical_xor"), [left, right]) => {
            Some(Expression::Binary(BinaryOperator::NotEqual, [left.clone(), right.clone()].into()))
        }
        _ => None,
    };
    if let Some(upgraded) = upgraded {
        *expression = upgraded;
    }
}

fn plain_call(raw: &Call) -> Option<Call> {
    let callee = match raw.arguments.first()? {
        // Python has these three as keywords.
        Expression::Text(path) if [".and", ".or", ".not"].iter().any(|end| path.ends_with(end)) => {
            Callee::Builtin(format!("{path}_"))
        }
        Expression::Text(path) => Callee::Builtin(path.clone()),
        Expression::Attribute(_, function) => Callee::Function(function.clone()),
        _ => return None,
    };
    let mut call = Call { callee, arguments: raw.arguments.get(1)?.as_items()?.to_vec(), keywords: Vec::new() };
    if let Some(Expression::Dictionary(pairs)) = keyword(&raw.keywords, "kwargs") {
        for (key, value) in pairs {
            call.keywords.push((key.as_text()?.into(), value.clone()));
        }
    }
    call.keywords.extend(keyword(&raw.keywords, "attrs").map(|attributes| ("attrs".into(), attributes.clone())));

    // These operands are keywords in a plain call.
    let (kept, names): (usize, &[&str]) = match call.builtin() {
        Some("tile.full" | "tensor.full") => (1, &["value"]),
        Some("tile.reinterpret_view" | "tensor.reinterpret_view") => (1, &["shape"]),
        Some("tile.gather_row" | "tensor.gather_row") => (5, &["valid_shape"]),
        Some("tile.mgather") if call.arguments.get(2).is_some_and(|third| third.as_items().is_some()) => {
            (2, &["valid_shape"])
        }
        Some("tile.mgather") => (2, &["scratch", "valid_shape"]),
        Some("system.syncall") => (0, &["gm_workspace", "used_cores"]),
        _ => return Some(call),
    };
    if call.arguments.len() > kept + names.len() {
        return None;
    }
    let moved = call.arguments.split_off(kept.min(call.arguments.len()));
    call.keywords.extend(names.iter().map(|name| (*name).to_owned()).zip(moved));
    Some(call)
}

/// `a, b = pl._dump.yield_(x, y, types=[A, B])` states the types that a tuple of names cannot.
pub(super) fn upgrade_yield(statement: &mut Statement) {
    let Some(mut call) = statement.call().filter(|call| call.builtin() == Some("_dump.yield_")).cloned() else {
        return;
    };
    let mut targets = statement.targets().to_vec();
    if let Some(Expression::List(types)) = call.take_keyword("types") {
        for (target, annotation) in targets.iter_mut().zip(types) {
            target.annotation = Some(Type::from(annotation));
        }
    }
    statement.kind = StatementKind::Yield { targets, values: call.arguments };
}
