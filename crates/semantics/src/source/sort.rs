//! What is known of a value before anything runs.

use std::fmt;

use tilescope_ir::{DataType, Expression, Shaped, Type};
use tilescope_model::Space;

pub(super) type Extents = Vec<Option<i64>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Grid {
    pub is_tile: bool,
    pub shape: Option<Extents>,
    pub data_type: Option<DataType>,
    pub space: Option<Space>,
    /// The position of the parameter that it is, or is part of.
    pub parameter: Option<usize>,
    /// Values with one number share their bytes on the core.
    pub buffer: usize,
    /// Whether its valid part may be smaller than its shape.
    pub is_narrowed: bool,
    /// Whether an operation on a core made it.
    pub is_computed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Sort {
    Grid(Grid),
    Scalar(Option<DataType>),
    Items(Vec<Sort>),
    /// A `pl.Array`.
    Array,
    /// A type, a mode, a text or `None`.
    Option,
    Unknown,
}

/// An expression in the IR, with its sort.
#[derive(Clone, Debug)]
pub(super) struct Typed {
    pub expression: Expression,
    pub sort: Sort,
}

pub(super) fn spelt(shape: &[Option<i64>]) -> String {
    format!("[{}]", Vec::from_iter(shape.iter().map(|it| it.map_or("?".into(), |it| it.to_string()))).join(", "))
}

/// Whether they are known not to be the same.
pub(super) fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a != b)
}

impl Grid {
    pub fn level(&self) -> &'static str {
        if self.is_tile { "tile" } else { "tensor" }
    }

    pub fn count(&self) -> Option<i64> {
        self.shape.as_ref()?.iter().try_fold(1_i64, |all, it| Some(all.saturating_mul((*it)?)))
    }

    pub fn bytes(&self) -> Option<u64> {
        Some(u64::try_from(self.count()?).ok()?.saturating_mul(self.data_type?.bits()) / 8)
    }

    pub fn has_other_shape(&self, other: &Grid) -> bool {
        self.shape
            .as_ref()
            .zip(other.shape.as_ref())
            .is_some_and(|(a, b)| a.len() != b.len() || a.iter().zip(b).any(|(a, b)| differ(*a, *b)))
    }

    /// `None` unless its rank and type are known.
    pub fn annotation(&self) -> Option<Type> {
        let shape = self
            .shape
            .as_ref()?
            .iter()
            .map(|it| it.map_or(Expression::Ellipsis, |it| Expression::Integer(it.into())))
            .collect();
        let shaped =
            Shaped { shape, data_type: self.data_type?, memref: None, space: None, view: None, others: Vec::new() }
                .into();
        Some(if self.is_tile { Type::Tile(shaped) } else { Type::Tensor(shaped) })
    }
}

impl Sort {
    pub const INDEX: Sort = Sort::Scalar(Some(DataType::Index));
    pub const TRUTH: Sort = Sort::Scalar(Some(DataType::Bool));

    pub fn of(annotation: &Type) -> Sort {
        match annotation {
            Type::Tensor(stated) | Type::Tile(stated) => Sort::Grid(Grid {
                is_tile: matches!(annotation, Type::Tile(_)),
                // A layout may swap the axes.
                shape: stated.others.is_empty().then(|| stated.shape.iter().map(Expression::constant).collect()),
                data_type: Some(stated.data_type),
                space: stated.space,
                is_narrowed: stated.view.is_some(),
                ..Grid::default()
            }),
            Type::Scalar(data_type) => Sort::Scalar(Some(*data_type)),
            Type::Tuple(members) => Sort::Items(members.iter().map(Sort::of).collect()),
            Type::Array(..) => Sort::Array,
            Type::Pointer | Type::Other(_) => Sort::Unknown,
        }
    }

    pub fn grid(&self) -> Option<&Grid> {
        if let Sort::Grid(grid) = self { Some(grid) } else { None }
    }

    /// Whether one name cannot hold both. Scalars convert.
    pub fn conflicts_with(&self, other: &Sort) -> bool {
        match (self, other) {
            (Sort::Grid(a), Sort::Grid(b)) => {
                a.is_tile != b.is_tile || differ(a.data_type, b.data_type) || a.has_other_shape(b)
            }
            (Sort::Grid(_), Sort::Scalar(_)) | (Sort::Scalar(_), Sort::Grid(_)) => true,
            _ => false,
        }
    }

    /// What holds of a value that may be either.
    pub fn or(self, other: &Sort) -> Sort {
        match (self, other) {
            (own, other) if own == *other => own,
            (Sort::Grid(a), Sort::Grid(b)) if !Sort::Grid(a.clone()).conflicts_with(other) => Sort::Grid(Grid {
                shape: a.shape.filter(|it| Some(it) == b.shape.as_ref()),
                space: a.space.filter(|it| Some(*it) == b.space),
                parameter: a.parameter.or(b.parameter),
                is_narrowed: a.is_narrowed || b.is_narrowed,
                ..a
            }),
            (Sort::Scalar(_), Sort::Scalar(_)) => Sort::Scalar(None),
            _ => Sort::Unknown,
        }
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Sort::Grid(grid) => {
                let facts = Vec::from_iter(
                    grid.shape.as_deref().map(spelt).into_iter().chain(grid.data_type.map(|it| it.as_str().into())),
                );
                write!(out, "a {}{}{}", grid.level(), if facts.is_empty() { "" } else { " of " }, facts.join(" "))
            }
            Sort::Scalar(Some(data_type)) => write!(out, "a scalar of {}", data_type.as_str()),
            Sort::Scalar(None) => out.write_str("a scalar"),
            Sort::Items(_) => out.write_str("a list"),
            Sort::Array => out.write_str("an array"),
            Sort::Option | Sort::Unknown => out.write_str("no number"),
        }
    }
}

impl Typed {
    /// The interpreter takes an ellipsis for a value that is not known.
    pub const UNKNOWN: Typed = Typed { expression: Expression::Ellipsis, sort: Sort::Unknown };

    pub fn constant(expression: Expression) -> Typed {
        let sort = match &expression {
            Expression::Integer(_) | Expression::Name(_) => Sort::INDEX,
            Expression::Float(_) => Sort::Scalar(Some(DataType::Fp32)),
            Expression::Boolean(_) => Sort::TRUTH,
            Expression::List(items) | Expression::Tuple(items) => {
                Sort::Items(items.iter().map(|it| Typed::constant(it.clone()).sort).collect())
            }
            _ => Sort::Option,
        };
        Typed { expression, sort }
    }

    pub fn integer(value: i64) -> Typed {
        Typed::constant(Expression::Integer(value.into()))
    }

    pub fn list(items: Vec<Typed>) -> Typed {
        let (expressions, sorts) = items.into_iter().map(|it| (it.expression, it.sort)).unzip();
        Typed { expression: Expression::List(expressions), sort: Sort::Items(sorts) }
    }

    pub fn extents(&self) -> Option<Extents> {
        Some(self.expression.as_items()?.iter().map(Expression::constant).collect())
    }

    pub fn data_type(&self) -> Option<DataType> {
        DataType::named(self.expression.as_member()?)
    }
}
