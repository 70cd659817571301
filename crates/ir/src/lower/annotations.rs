//! From an annotation to a type.

use tilescope_syntax::{self as syntax, Expression, Shaped};

use super::context::{Body, Symbol};
use super::environment::Global;
use super::functions::named_type;
use crate::scalar::{Expr, ValueId};
use crate::types::{ArrayType, Dimension, Level, MemRef, Pad, TensorLayout, TileLayout, Type};

fn member<Member: Copy>(names: &[(&str, Member)], expression: &Expression) -> Option<Member> {
    names.iter().find(|(name, _)| expression.as_member() == Some(name)).map(|(_, member)| *member)
}

fn stated_valid_shape(shaped: &Shaped) -> Option<&[Expression]> {
    shaped.viewed("valid_shape")?.as_items().filter(|valid| valid.len() == shaped.shape.len())
}

impl Body<'_, '_> {
    /// With the file's constants in place of their names. Nothing is checked.
    pub(super) fn fold(&mut self, expression: &Expression) -> Expression {
        if !self.is_source() {
            return expression.clone();
        }
        let mut fold_all = |items: &[Expression]| Vec::from_iter(items.iter().map(|item| self.fold(item)));
        match expression {
            Expression::Integer(_) | Expression::Symbol(_) => expression.clone(),
            Expression::List(items) => Expression::List(fold_all(items)),
            Expression::Tuple(items) => Expression::Tuple(fold_all(items)),
            Expression::Index(parts) if matches!(parts[0], Expression::Symbol(_)) => {
                Expression::Index([parts[0].clone(), self.fold(&parts[1])].into())
            }
            _ if self.has_locals(expression) => expression.clone(),
            _ => match self.all.environment.lookup(self.id, expression) {
                Global::Constant(value) => value,
                Global::Unknown(cause) if !cause.is_empty() => {
                    self.note_unknown(&cause, expression);
                    expression.clone()
                }
                _ => expression.clone(),
            },
        }
    }

    pub(super) fn resolve(&mut self, annotation: &syntax::Type) -> syntax::Type {
        let mut resolved = match annotation {
            syntax::Type::Other(expression) if self.is_source() => syntax::Type::from(self.fold(expression)),
            other => other.clone(),
        };
        match &mut resolved {
            syntax::Type::Tensor(shaped) | syntax::Type::Tile(shaped) if self.is_source() => {
                let viewed = shaped.view.iter_mut().flat_map(|view| &mut view.keywords).map(|(_, value)| value);
                shaped
                    .shape
                    .iter_mut()
                    .chain(viewed)
                    .chain(&mut shaped.others)
                    .for_each(|part| *part = self.fold(part));
            }
            syntax::Type::Array(length, _) => **length = self.fold(length),
            _ => {}
        }
        resolved
    }

    /// A constant, or unknown.
    fn extent(&self, expression: &Expression) -> Expr {
        let of_local = || self.variables.get(expression.as_name()?)?.value.to_expr()?.known();
        expression.constant().or_else(of_local).map_or(Expr::Unknown, Expr::Integer)
    }

    /// `annotation` is resolved.
    pub(super) fn annotated_type(&mut self, annotation: &syntax::Type) -> Type {
        match annotation {
            syntax::Type::Tensor(shaped) => self.array_type(shaped, Level::Tensor).into(),
            syntax::Type::Tile(shaped) => self.array_type(shaped, Level::Tile).into(),
            syntax::Type::Scalar(data_type) => Type::Scalar(*data_type),
            syntax::Type::Array(length, data_type) => Type::List(self.extent(length), *data_type),
            syntax::Type::Pointer => Type::Handle,
            syntax::Type::Tuple(_) => Type::Unknown,
            syntax::Type::Other(expression) => named_type(expression),
        }
    }

    fn array_type(&mut self, shaped: &Shaped, level: Level) -> ArrayType {
        let valid = stated_valid_shape(shaped).unwrap_or(&shaped.shape);
        let dimension = |(extent, valid): (&Expression, &Expression)| match extent == valid {
            true => Dimension::whole(self.extent(extent)),
            false => Dimension::new(self.extent(extent), self.extent(valid)),
        };
        let mut array =
            ArrayType::new(level, shaped.data_type, shaped.shape.iter().zip(valid).map(dimension).collect());
        let layouts = shaped.others.iter().chain(shaped.viewed("layout"));
        array.layout = layouts.filter_map(|layout| member(&TensorLayout::NAMES, layout)).next().unwrap_or_default();
        array.is_distributed = shaped.is_distributed;
        array.space = shaped.space;
        array.pad = shaped.viewed("pad").and_then(|pad| member(&Pad::NAMES, pad));

        let order = |field| shaped.viewed(field).and_then(Expression::as_member).map(str::to_owned);
        let fractal = shaped.viewed("fractal").and_then(Expression::count);
        let tile_layout = TileLayout { blayout: order("blayout"), slayout: order("slayout"), fractal };
        array.tile_layout = (tile_layout != TileLayout::default()).then(|| tile_layout.into());

        // Only what lies on a core has a plan. A tensor's MemRef says nothing that its shape does not.
        if let Some(memref) = shaped.memref.as_ref().filter(|_| shaped.space.is_some() || level == Level::Tile) {
            let offset = memref.offset.constant().map(Expr::Integer).or_else(|| self.scalar_at_hand(&memref.offset));
            let (base, offset) = (memref.base.clone(), offset.unwrap_or(Expr::Unknown));
            array.memref = Some(MemRef { base, is_declared: memref.is_declared, offset, size: memref.size }.into());
        }
        array
    }

    /// `None` if it names something that has no value here, as the compiler's annotations may.
    fn scalar_at_hand(&mut self, expression: &Expression) -> Option<Expr> {
        let is_at_hand = |name: &str| match self.variables.get(name) {
            Some(variable) => variable.escaped.is_none(),
            None => self.symbols.contains_key(name),
        };
        if !expression.names().into_iter().all(is_at_hand) {
            return None;
        }
        self.try_expression(expression).ok()?.to_expr()
    }

    /// The valid shape that an annotation states, unless that is all of it.
    pub(super) fn valid_limit(&mut self, shaped: &Shaped) -> Option<Vec<Expr>> {
        let valid = stated_valid_shape(shaped).filter(|valid| **valid != shaped.shape[..])?;
        let limit: Option<Vec<Expr>> = valid.iter().map(|extent| self.scalar_at_hand(extent)).collect();
        limit.filter(|limit| !limit.contains(&Expr::Unknown))
    }

    /// Lets each `pl.dynamic` in a parameter's annotation stand for that extent. Gives those of its shape.
    pub(super) fn declare_symbols(&mut self, array: ValueId, shaped: &Shaped) -> Vec<Option<String>> {
        let valid = stated_valid_shape(shaped).unwrap_or_default();
        for (extents, is_valid_extent) in [(&shaped.shape[..], false), (valid, true)] {
            for (axis, extent) in extents.iter().enumerate() {
                if let Some(name) = extent.as_name() {
                    self.symbols.entry(name.into()).or_insert(Symbol { array, axis, is_valid_extent });
                }
            }
        }
        shaped.shape.iter().map(|extent| extent.as_name().map(str::to_owned)).collect()
    }
}
