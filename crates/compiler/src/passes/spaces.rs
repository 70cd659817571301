//! Gives each tile a memory space, and adds the moves between them. A tile that could lie anywhere goes where its
//! readers want it. What passes between the vector unit and the cube arrives in Vec or in Mat.

use rustc_hash::FxHashMap;
use tilescope_ir::operations::Meaning;
use tilescope_ir::{Block, Call, Expression, Function, FunctionKind, Statement, Target, Type};
use tilescope_model::Space;

use crate::links::{NameSet, joins, reversed, spread, viewed, views};
use crate::refusal::{Result, refuse};
use crate::writing::{Rewrite, Writer, joined, memory};

pub(super) fn run(function: &mut Function) -> Result<()> {
    let (demands, is_cube) = (Demands::of(function), function.kind == FunctionKind::Aic);
    Placer { writer: Writer::new(function), demands, is_cube, moved: FxHashMap::default() }.block(&mut function.body)
}

pub(super) fn is_on_cube(space: Space) -> bool {
    space != Space::Vec
}

fn stated_space(call: &Call) -> Option<Space> {
    Space::named(call.operand("target_memory")?.as_member()?)
}

/// Whether it leaves its result where its operand is, unless it is told otherwise.
fn follows_input(call: &Call) -> bool {
    viewed(call).is_some()
        || matches!(call.meaning(), Some(Meaning::Transpose | Meaning::Extract)) && stated_space(call).is_none()
}

/// Where an operation needs an operand. `None` if it takes it from anywhere.
fn needed(call: &Call, parameter: &str) -> Option<Space> {
    let operation = call.operation()?;
    match (operation.meaning, parameter) {
        (Meaning::Product, "lhs") => Some(Space::Left),
        (Meaning::Product, "rhs") => Some(Space::Right),
        (Meaning::Product, "bias") => Some(Space::Bias),
        (Meaning::Product, _) => Some(Space::Acc),
        (Meaning::Move | Meaning::Extract, _) => {
            stated_space(call).map(|it| if is_on_cube(it) { Space::Mat } else { it })
        }
        (Meaning::Store | Meaning::Assemble | Meaning::Push | Meaning::Read | Meaning::Write | Meaning::Extent, _) => {
            None
        }
        _ if follows_input(call) => None,
        _ => Some(Space::Vec),
    }
}

/// Who reads each tile, through any views and carries.
struct Demands {
    vector: NameSet,
    factor: NameSet,
    accumulator: NameSet,
    /// What may be something else than a product.
    mixed: NameSet,
}

impl Demands {
    fn of(function: &Function) -> Demands {
        let calls = || function.statements().filter_map(|it| Some((it.targets().first(), it.call()?)));
        let followers = calls()
            .filter(|it| follows_input(it.1))
            .filter_map(|(own, call)| Some((&own?.name[..], call.operand_name("input")?)));
        let gathered = calls()
            .filter(|it| it.1.meaning() == Some(Meaning::Assemble))
            .filter_map(|it| it.1.operand_name("target").zip(it.1.operand_name("source")));
        let links = Vec::from_iter(followers.chain(gathered).chain(joins(function)));
        let read_in = |wanted: fn(Option<Space>, &Call, &str) -> bool| {
            let operands = calls().flat_map(|(_, call)| {
                call.operands().into_iter().flat_map(|it| it.into_pairs()).map(move |it| (call, it))
            });
            let seeds =
                operands.filter(|(call, it)| wanted(needed(call, it.0), call, it.0)).filter_map(|it| it.1.1.as_name());
            spread(seeds, links.iter().copied())
        };
        let others = calls().filter(|it| it.1.meaning() != Some(Meaning::Product) && viewed(it.1).is_none());
        Demands {
            vector: read_in(|space, call, parameter| {
                space == Some(Space::Vec) || parameter == "source" && call.meaning() == Some(Meaning::Store)
            }),
            factor: read_in(|space, _, _| matches!(space, Some(Space::Left | Space::Right | Space::Bias | Space::Mat))),
            accumulator: read_in(|space, _, _| space == Some(Space::Acc)),
            mixed: spread(
                others.filter_map(|it| Some(&it.0?.name[..])),
                views(function).chain(joins(function)).map(reversed),
            ),
        }
    }

    /// For a tile that is loaded or made.
    fn home(&self, name: &str) -> Space {
        let is_summed = self.accumulator.contains(name);
        if is_summed || self.factor.contains(name) && !self.vector.contains(name) { Space::Mat } else { Space::Vec }
    }

    /// For one that is made, or that a loop or a branch hands on.
    fn place(&self, name: &str) -> Space {
        if self.accumulator.contains(name) || !self.mixed.contains(name) { Space::Acc } else { self.home(name) }
    }
}

struct Placer {
    writer: Writer,
    demands: Demands,
    is_cube: bool,
    /// What has crossed to the other side since the last change in place.
    moved: FxHashMap<String, Expression>,
}

impl Placer {
    fn bring_across(&mut self, tile: &mut Expression, to: Space) -> Result<()> {
        if self.writer.types.space(tile).is_some_and(|it| is_on_cube(it) != is_on_cube(to)) {
            let (own, door) = (tile.to_string(), if is_on_cube(to) { Space::Mat } else { Space::Vec });
            let known = self.moved.get(&own).cloned();
            *tile = known.map_or_else(|| self.writer.moved(tile, door, &door.as_str().to_lowercase()), Ok)?;
            self.moved.insert(own, tile.clone());
        }
        Ok(())
    }

    fn bring(&mut self, tile: &mut Expression, to: Space) -> Result<()> {
        self.bring_across(tile, to)?;
        if self.writer.types.space(tile) == Some(Space::Acc) && to != Space::Acc {
            *tile = self.writer.moved(tile, Space::Mat, "mat")?;
        }
        if self.writer.types.space(tile).is_some_and(|it| it != to) {
            *tile = self.writer.moved(tile, to, &to.as_str().to_lowercase())?;
        }
        Ok(())
    }

    /// Where the result will lie.
    fn result_space(&self, result: &str, call: &Call) -> Space {
        let of = |parameter| call.operand(parameter).and_then(|it| self.writer.types.space(it));
        let chosen = match call.meaning() {
            _ if follows_input(call) => of("input"),
            Some(Meaning::Product) => Some(Space::Acc),
            Some(Meaning::Assemble) => of("target"),
            Some(Meaning::Pop) if self.is_cube => Some(Space::Mat),
            Some(Meaning::Load) => Some(self.demands.home(result)),
            Some(Meaning::Create | Meaning::Full) => Some(self.demands.place(result)),
            // On its way to another product, the cube casts a result itself.
            Some(Meaning::Cast) if of("input") == Some(Space::Acc) => Some(self.demands.home(result)),
            _ => None,
        };
        stated_space(call).or(chosen).unwrap_or(Space::Vec)
    }

    fn operation(&mut self, result: Option<Target>, mut call: Call) -> Result<()> {
        let (original, space) = (call.clone(), self.result_space(result.as_ref().map_or("", |it| &it.name), &call));
        let meaning = call.meaning();
        for (parameter, operand) in call.operands_mut() {
            match (meaning, parameter, needed(&original, parameter)) {
                (Some(Meaning::Move), ..) if matches!(space, Space::Vec | Space::Mat) => {}
                (Some(Meaning::Move | Meaning::Extract | Meaning::Cast), ..)
                | (Some(Meaning::Assemble), "source", _) => self.bring_across(operand, space)?,
                (Some(Meaning::Transpose), "tmp", _) => self.bring_across(operand, space)?,
                (_, "acc", _) if result.is_none() && self.writer.types.space(operand) != Some(Space::Acc) => {
                    return refuse(
                        "a product is added in place to a tile that does not lie in Acc; assign the result to a name",
                    );
                }
                (_, _, Some(to)) => self.bring(operand, to)?,
                _ => {}
            }
        }
        let Some(result) = result else {
            self.moved.clear();
            self.writer.perform(call);
            return Ok(());
        };
        if matches!(meaning, Some(Meaning::Load | Meaning::Create)) && stated_space(&call).is_none() {
            call.keywords.retain(|it| it.0 != "target_memory");
            call.keywords.push(("target_memory".into(), memory(space)));
        }
        self.writer.bind(result, call, Some(space)).map(drop)
    }
}

impl Rewrite for Placer {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn inner(&mut self, block: &mut Block) -> Result<()> {
        self.moved.clear();
        self.block(block).map(|()| self.moved.clear())
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        for (target, value) in joined(&mut own) {
            if let Some(Type::Tile(mut tile)) = self.writer.types.get(target.name()).cloned() {
                self.bring(value, *tile.space.insert(self.demands.place(target.name())))?;
                self.writer.types.set(target.name(), Type::Tile(tile.clone()));
                target.annotate(Some(Type::Tile(tile)));
            }
        }
        let is_tile = |it: &str| self.writer.types.get(it).is_some_and(|it| it.as_tile().is_some());
        let has_tiles = own.names_read().into_iter().chain(own.names_bound()).any(is_tile);
        match own.call().filter(|it| has_tiles && it.operation().is_some()) {
            Some(call) => self.operation(own.targets().first().cloned(), call.clone()),
            None => self.keep(own),
        }
    }
}
