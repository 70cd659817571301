//! The type rules of the operations that make, view or move data.

use tilescope_ir::DataType;
use tilescope_ir::operations::Meaning;
use tilescope_model::{Code, Space};

use super::operations::Application;
use super::rules::{space_of, wrong_shape};
use super::{Body, Outcome, Plane};
use crate::source::report::Mistake;
use crate::source::sort::{Extents, Grid, Sort, Typed, differ, spelt};

impl Application<'_> {
    fn extents(&self, name: &str) -> Outcome<Option<Extents>> {
        match self.get(name) {
            Some(Typed { sort: other @ (Sort::Scalar(_) | Sort::Grid(_)), .. }) if name == "shape" => {
                Err(Mistake::new(
                    Code::BadArguments,
                    format!("`{}` needs a list as `{name}`, and this is {other}.", self.spelling),
                ))
            }
            given => Ok(given.and_then(Typed::extents)),
        }
    }

    fn shape(&self) -> Outcome<Option<Extents>> {
        match self.extents("shape")? {
            Some(shape) if shape.iter().flatten().any(|it| *it <= 0) => {
                wrong_shape(format!("The shape {} has no elements.", spelt(&shape)))
            }
            shape => Ok(shape),
        }
    }

    fn require_rank(&self, what: &str, given: Option<&Extents>, of: &Grid) -> Outcome<()> {
        match given.zip(of.shape.as_ref()).filter(|(given, shape)| given.len() != shape.len()) {
            Some((given, shape)) => wrong_shape(format!(
                "The {what} has {} axes, and the {} has {}: it is {}.",
                given.len(),
                of.level(),
                shape.len(),
                spelt(shape)
            )),
            None => Ok(()),
        }
    }

    /// Of a slice or a load.
    fn window(&self) -> Outcome<Grid> {
        let (input, shape, offset) = (self.grid("input")?, self.shape()?, self.extents("offset")?);
        self.require_rank("window", shape.as_ref(), &input)?;
        self.require_rank("offset", offset.as_ref(), &input)?;
        let valid = if self.get("valid_shape").is_some() {
            self.extents("valid_shape")?.filter(|it| !it.is_empty())
        } else {
            shape.clone()
        };
        if let Some((valid, shape)) = valid
            .as_ref()
            .zip(shape.as_ref())
            .filter(|it| it.0.iter().zip(it.1).any(|(a, b)| a.zip(*b).is_some_and(|(a, b)| a > b)))
        {
            return wrong_shape(format!(
                "The valid part, {}, is larger than the window, {}.",
                spelt(valid),
                spelt(shape)
            ));
        }
        for (axis, start) in offset.iter().flatten().enumerate().filter_map(|(axis, it)| Some((axis, (*it)?))) {
            let [extent, whole] = [&valid, &input.shape].map(|it| it.as_ref().and_then(|it| *it.get(axis)?));
            let past = |message| Mistake::new(Code::WindowPastEnd, message);
            match extent.zip(whole) {
                _ if start < 0 => {
                    return Err(past(format!("The window starts at {start} on axis {axis}."))
                        .fix("Count from the start: a negative index does not count from the end."));
                }
                Some((extent, whole)) if start.saturating_add(extent) > whole && !self.is_set("clamp") => {
                    let mistake = past(format!(
                        "The window ends at {} on axis {axis}, which has {whole}.",
                        start.saturating_add(extent)
                    ));
                    return Err(mistake.fix("Make it smaller, or give the part that exists as `valid_shape`."));
                }
                _ => {}
            }
        }
        let dropped = self.extents("drop_dims")?.unwrap_or_default();
        let kept =
            shape.map(|it| Vec::from_iter((0..).zip(it).filter(|it| !dropped.contains(&Some(it.0))).map(|it| it.1)));
        let kept = kept.map(|it| {
            [vec![Some(1); if self.is_tile && !dropped.is_empty() { 2_usize.saturating_sub(it.len()) } else { 0 }], it]
                .concat()
        });
        let is_narrowed = input.is_narrowed || self.get("valid_shape").is_some() || self.is_set("clamp");
        Ok(Grid { shape: kept.filter(|_| !self.is_set("transpose")), is_narrowed, ..input })
    }

    fn reshaped(&self) -> Outcome<Grid> {
        let input = self.grid("input")?;
        let result = Grid { shape: self.shape()?, ..input.clone() };
        match input.shape.as_ref().zip(result.shape.as_ref()).filter(|_| differ(input.count(), result.count())) {
            Some((from, to)) => wrong_shape(format!(
                "{} cannot be reshaped to {}: the numbers of elements differ.",
                spelt(from),
                spelt(to)
            )),
            None => Ok(result),
        }
    }

    fn transposed(&self, axes: [Option<i64>; 2]) -> Outcome<Grid> {
        let input = self.grid("input")?;
        let (Some(mut shape), [Some(first), Some(second)]) = (input.shape.clone(), axes) else {
            return Ok(Grid { shape: None, ..input });
        };
        let rank = shape.len() as i64;
        if let Some(axis) = [first, second].into_iter().find(|it| !(-rank..rank).contains(it)) {
            return wrong_shape(format!("{} has no axis {axis}.", spelt(&shape)));
        }
        shape.swap(first.rem_euclid(rank) as usize, second.rem_euclid(rank) as usize);
        Ok(Grid { shape: Some(shape), ..input })
    }

    fn joined(&self) -> Outcome<Grid> {
        let (a, b) = (self.grid("lhs")?, self.grid("rhs")?);
        let shape = match (a.shape.as_deref(), b.shape.as_deref()) {
            (Some(first @ &[rows, _]), Some(second @ &[other, _])) if differ(rows, other) => {
                return wrong_shape(format!("{} and {} have different numbers of rows.", spelt(first), spelt(second)));
            }
            (Some(&[rows, first]), Some(&[_, second])) => {
                Some(vec![rows, first.zip(second).map(|(a, b)| a.saturating_add(b))])
            }
            _ => None,
        };
        Ok(Grid { shape, ..a })
    }
}

impl Body<'_, '_> {
    fn written(&mut self, application: &Application) -> Outcome<Grid> {
        let (target, source) = (application.grid("target")?, application.grid("source")?);
        self.note_write(&Sort::Grid(target.clone()));
        application.require_rank("offset", application.extents("offset")?.as_ref(), &target)?;
        let ends =
            [application.extents("offset")?, source.shape.clone(), target.shape.clone()].map(Option::unwrap_or_default);
        if application.arguments.operation.meaning == Meaning::Store
            && !source.is_narrowed
            && ends.iter().all(|it| it.len() == ends[0].len())
        {
            let end = |axis: usize| Some((axis, ends[0][axis]?.saturating_add(ends[1][axis]?), ends[2][axis]?));
            if let Some((axis, end, whole)) = (0..ends[0].len()).filter_map(end).find(|it| it.1 > it.2) {
                return Err(Mistake::new(
                    Code::WindowPastEnd,
                    format!("The tile ends at {end} on axis {axis}, which has {whole}."),
                )
                .fix("Store it further in, or narrow it with `pl.set_validshape`."));
            }
        }
        // The cube converts as it stores.
        if let Some((from, to)) = source
            .data_type
            .zip(target.data_type)
            .filter(|it| it.0 != it.1 && source.space.is_some_and(|it| it != Space::Acc))
        {
            let mistake = Mistake::new(
                Code::MixedTypes,
                format!(
                    "A value of {} is written to a {} of {}, and PyPTO adds no cast.",
                    from.as_str(),
                    target.level(),
                    to.as_str()
                ),
            );
            let name = application.get("target").and_then(|it| it.expression.as_name()).unwrap_or_default();
            self.report(mistake.about(name).fix(format!("Write `pl.cast(…, pl.{})` first.", to.as_str())));
        }
        Ok(target)
    }

    pub(super) fn result_of_moving(&mut self, application: &Application) -> Outcome<Sort> {
        let (meaning, input) = (application.arguments.operation.meaning, || application.grid("input"));
        let (data_type, space) =
            (application.get("dtype").and_then(Typed::data_type), space_of(application.get("target_memory")));
        let made = |data_type| {
            application.shape().map(|shape| Grid {
                is_tile: application.is_tile,
                shape,
                data_type,
                space,
                ..Grid::default()
            })
        };
        let constant = |name| application.get(name).and_then(|it| it.expression.constant());
        let (grid, is_new) = match meaning {
            Meaning::Assemble | Meaning::Store
                if application.get("target").is_none_or(|it| it.sort == Sort::Unknown) =>
            {
                return Ok(Sort::Unknown);
            }
            Meaning::Assemble | Meaning::Store => (self.written(application)?, false),
            Meaning::Spread => (self.written(application)?, false),
            Meaning::Write => (input().inspect(|it| self.note_write(&Sort::Grid(it.clone())))?, false),
            Meaning::Slice => {
                let window = application.window()?;
                let buffer = if window.is_computed || window.is_tile { window.buffer } else { self.new_buffer() };
                (Grid { buffer, ..window }, false)
            }
            Meaning::Reshape => (application.reshaped()?, false),
            Meaning::View => (Grid { shape: application.shape()?, is_narrowed: true, ..input()? }, false),
            Meaning::Reinterpret => (Grid { shape: application.shape()?, data_type, ..input()? }, false),
            Meaning::TransposeView => (application.transposed([Some(-2), Some(-1)])?, false),
            Meaning::Transpose => {
                (application.transposed([constant("axis1"), constant("axis2")])?, self.plane == Plane::Core)
            }
            Meaning::SetValid => (Grid { is_narrowed: true, ..input()? }, false),
            Meaning::Same => (input()?, false),
            Meaning::Load if space.is_some_and(|it| !matches!(it, Space::Vec | Space::Mat)) => {
                return Err(Mistake::new(Code::BadArguments, "A load goes to Vec or to Mat.")
                    .fix("Load to Mat, and then use `pl.move`."));
            }
            Meaning::Load => (Grid { is_tile: true, space, ..application.window()? }, true),
            Meaning::Move => (Grid { space, ..input()? }, true),
            Meaning::Extract => (Grid { shape: application.shape()?, space, ..input()? }, true),
            Meaning::FillPad => (
                input().and_then(|it| {
                    Ok(Grid { shape: application.shape()?.or(it.shape.clone()), is_narrowed: false, ..it })
                })?,
                true,
            ),
            Meaning::Concat => (application.joined()?, true),
            Meaning::Create if application.is_set("transpose") => (Grid { shape: None, ..made(data_type)? }, true),
            Meaning::Create | Meaning::Full | Meaning::Pop => (made(data_type)?, true),
            Meaning::Sequence | Meaning::Triangle => (
                Grid {
                    is_narrowed: true,
                    ..made(if application.get("dtype").is_some() { data_type } else { Some(DataType::Int32) })?
                },
                true,
            ),
            Meaning::Shard | Meaning::Join => (Grid { shape: None, ..input()? }, true),
            Meaning::Read => {
                let input = input()?;
                return application
                    .require_rank("index", application.extents("offset")?.as_ref(), &input)
                    .map(|()| Sort::Scalar(input.data_type));
            }
            Meaning::Extent | Meaning::BlockIndex | Meaning::BlockCount | Meaning::Lane => return Ok(Sort::INDEX),
            Meaning::NewList | Meaning::ListUpdate => return Ok(Sort::Array),
            _ => return Ok(Sort::Unknown),
        };
        Ok(Sort::Grid(if is_new {
            Grid { parameter: None, buffer: self.new_buffer(), is_computed: self.plane == Plane::Core, ..grid }
        } else {
            grid
        }))
    }
}
