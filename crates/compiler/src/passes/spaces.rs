//! Gives each tile a memory space, and adds the moves between them. A tile that could lie anywhere goes where its
//! readers want it. What passes between the vector unit and the cube arrives in Vec or in Mat.

use rustc_hash::FxHashMap;
use tilescope_ir::alias::{Aliases, Graph, ValueSet, joins};
use tilescope_ir::ops::{Effects, Matmul, Op};
use tilescope_ir::{Block, Expr, Function, FunctionKind, Instruction, Kind, ValueId};
use tilescope_model::{Platform, Space};

use super::builder::{IrBuilder, Rewrite};
use crate::refusal::{Result, refuse};

pub(super) fn run(function: &mut Function, platform: Platform) -> Result<()> {
    let demands = Demands::of(function);
    Placer { builder: IrBuilder::new(function, platform), demands, moved: FxHashMap::default() }.rewrite_body()
}

/// The kind of core that can reach a space.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Cube,
    Vector,
}

impl Side {
    pub fn of(space: Space) -> Side {
        if space == Space::Vec { Side::Vector } else { Side::Cube }
    }

    /// Where tiles from the other side arrive.
    pub fn door(self) -> Space {
        if self == Side::Cube { Space::Mat } else { Space::Vec }
    }
}

/// The operand beside which it leaves its result.
fn followed(op: &Op, effects: &Effects) -> Option<ValueId> {
    match op {
        Op::Transpose(transpose) => Some(transpose.input),
        Op::Extract(extract) if extract.target_memory.is_none() => Some(extract.input),
        Op::Assemble(assemble) => Some(assemble.target),
        Op::Matmul(_) => None,
        _ => effects.result.shared(),
    }
}

fn operands_of_product(product: &mut Matmul) -> Vec<(&mut ValueId, Space)> {
    let Matmul { acc, lhs, lhs_scale, rhs, rhs_scale, bias, .. } = product;
    let all = [
        (acc.as_mut(), Space::Acc),
        (Some(lhs), Space::Left),
        (lhs_scale.as_mut(), Space::LeftScale),
        (Some(rhs), Space::Right),
        (rhs_scale.as_mut(), Space::RightScale),
        (bias.as_mut(), Space::Bias),
    ];
    all.into_iter().filter_map(|(operand, space)| Some((operand?, space))).collect()
}

/// Whether only the vector unit can do it, so that all its tiles must lie in Vec.
fn needs_vector_unit(op: &Op, effects: &Effects) -> bool {
    let only_moves = matches!(
        op,
        Op::Load(_)
            | Op::Store(_)
            | Op::Move(_)
            | Op::Extract(_)
            | Op::Transpose(_)
            | Op::Assemble(_)
            | Op::GatherRow(_)
            | Op::Push(_)
            | Op::Read(_)
            | Op::Write(_)
            | Op::Dim(_)
    );
    !only_moves && !matches!(op, Op::Matmul(_)) && effects.result.viewed().is_none()
}

/// Who reads each tile, through any views and carries.
struct Demands {
    vector: ValueSet,
    factor: ValueSet,
    accumulator: ValueSet,
    /// What may be something else than a product.
    not_product: ValueSet,
}

impl Demands {
    fn of(function: &Function) -> Demands {
        let mut links = joins(function);
        let (mut wanted, mut not_products) = (Vec::new(), Vec::new());
        for instruction in function.body.walk() {
            let Some((op, effects)) = instruction.op().zip(function.effects(instruction)) else { continue };
            links.extend(instruction.result().zip(followed(op, &effects)));
            let operands = op.definition().arrays(function).into_iter();
            match (op, op.stated_space()) {
                (Op::Matmul(product), _) => wanted.extend(
                    operands_of_product(&mut product.clone()).into_iter().map(|(operand, space)| (*operand, space)),
                ),
                (Op::Assemble(assemble), _) => links.push((assemble.target, assemble.source)),
                (Op::Store(store), _) => wanted.push((store.source, Space::Vec)),
                (Op::Move(_) | Op::Extract(_), Some(space)) => {
                    wanted.extend(operands.map(|operand| (operand, Side::of(space).door())))
                }
                _ if needs_vector_unit(op, &effects) => wanted.extend(operands.map(|operand| (operand, Space::Vec))),
                _ => {}
            }
            if !matches!(op, Op::Matmul(_)) && effects.result.shared().is_none() {
                not_products.extend(&instruction.results);
            }
        }
        let links: Graph = links.into_iter().collect();
        let read_in = |is_wanted: fn(Space) -> bool| {
            links.reachable(wanted.iter().filter(|(_, space)| is_wanted(*space)).map(|(tile, _)| *tile))
        };
        Demands {
            vector: read_in(|space| space == Space::Vec),
            factor: read_in(|space| !matches!(space, Space::Vec | Space::Acc)),
            accumulator: read_in(|space| space == Space::Acc),
            not_product: Aliases::of(function).derived(not_products),
        }
    }

    /// For a tile that is loaded.
    fn home(&self, tile: ValueId) -> Space {
        let is_only_a_factor = self.factor.contains(&tile) && !self.vector.contains(&tile);
        if is_only_a_factor || self.accumulator.contains(&tile) { Space::Mat } else { Space::Vec }
    }

    /// For one that is made, or that a loop or a branch hands on.
    fn place(&self, tile: ValueId) -> Space {
        if self.accumulator.contains(&tile) || !self.not_product.contains(&tile) { Space::Acc } else { self.home(tile) }
    }
}

struct Placer<'f> {
    builder: IrBuilder<'f>,
    demands: Demands,
    /// What has crossed to the other side since the last change in place.
    moved: FxHashMap<ValueId, ValueId>,
}

impl Placer<'_> {
    fn move_to(&mut self, tile: ValueId, space: Space) -> Result<ValueId> {
        self.builder.moved(tile, space, &space.as_str().to_lowercase())
    }

    /// The tile on the side that has the space `to`. A tensor stays as it is.
    fn bring_across(&mut self, tile: ValueId, to: Space) -> Result<ValueId> {
        if self.builder.space(tile).is_none_or(|own| Side::of(own) == Side::of(to)) {
            return Ok(tile);
        }
        if !self.moved.contains_key(&tile) {
            let arrived = self.move_to(tile, Side::of(to).door())?;
            self.moved.insert(tile, arrived);
        }
        Ok(self.moved[&tile])
    }

    fn bring(&mut self, tile: ValueId, to: Space) -> Result<ValueId> {
        let mut tile = self.bring_across(tile, to)?;
        if self.builder.space(tile) == Some(Space::Acc) && to != Space::Acc {
            tile = self.move_to(tile, Space::Mat)?;
        }
        if self.builder.space(tile).is_some_and(|own| own != to) {
            tile = self.move_to(tile, to)?;
        }
        Ok(tile)
    }

    /// Where it works: the space of its result, or of what it changes.
    fn working_space(&self, op: &Op, effects: &Effects, result: Option<ValueId>) -> Option<Space> {
        if let Some(stated) = op.stated_space() {
            return Some(stated);
        }
        let home = result.map(|result| self.demands.home(result));
        let reads_no_tile = || effects.read().all(|operand| self.builder.space(operand).is_none());
        match op {
            Op::Matmul(_) => Some(Space::Acc),
            Op::Pop(_) if self.builder.function.kind == FunctionKind::Aic => Some(Space::Mat),
            Op::Load(_) | Op::PagedGather(_) | Op::GatherGlobal(_) if reads_no_tile() => home,
            Op::Load(load) => self.builder.space(load.input),
            Op::Create(_) | Op::Full(_) => result.map(|result| self.demands.place(result)),
            // On its way to another product, the cube casts a result itself.
            Op::Cast(cast) if self.builder.space(cast.input) == Some(Space::Acc) => home,
            _ if needs_vector_unit(op, effects) => Some(Space::Vec),
            _ => self.builder.space(followed(op, effects)?),
        }
    }

    fn place_operands(&mut self, op: &mut Op, effects: &Effects, space: Space) -> Result<()> {
        let changed_before = Vec::from_iter(effects.written());
        let mut moves = FxHashMap::default();
        match op {
            Op::Matmul(product) => {
                for (operand, space) in operands_of_product(product) {
                    let brought = self.bring(*operand, space)?;
                    moves.insert(std::mem::replace(operand, brought), brought);
                }
            }
            // Such a move may be the one that crosses.
            Op::Move(_) if space == Side::of(space).door() => {}
            _ => {
                for operand in op.definition().arrays(self.builder.function) {
                    moves.insert(operand, self.bring_across(operand, space)?);
                }
                op.substitute(&|value| moves.get(&value).map(|tile| (*tile).into()));
            }
        }
        if changed_before.iter().any(|changed| moves.get(changed).is_some_and(|moved| moved != changed)) {
            let (name, space) = (op.name(), space.as_str());
            return refuse(format!(
                "`{name}` changes a tile in place that does not lie in {space}; assign the result to a name"
            ));
        }
        Ok(())
    }

    fn set_space(&mut self, tile: ValueId, space: Space) {
        if let Some(array) = self.builder.array_mut(tile).filter(|array| array.is_tile()) {
            array.space = Some(space);
        }
    }
}

impl<'f> Rewrite<'f> for Placer<'f> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn inner_block(&mut self, block: &mut Block, targets: &[ValueId]) -> Result<()> {
        self.moved.clear();
        self.block(block, targets)?;
        self.moved.clear();
        Ok(())
    }

    fn hand_on(&mut self, targets: &[ValueId], values: &mut [Expr], _: bool) -> Result<()> {
        for (&target, value) in targets.iter().zip(values) {
            if let Some(given) = value.as_value().filter(|_| self.builder.function.tile(target).is_some()) {
                let space = self.demands.place(target);
                self.set_space(target, space);
                *value = self.bring(given, space)?.into();
            }
        }
        Ok(())
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        let Some(effects) = self.builder.function.effects(&instruction) else { return self.keep(instruction) };
        let result = instruction.result();
        if let Kind::Op(op) = &mut instruction.kind
            && let Some(space) = self.working_space(op, &effects, result)
        {
            self.place_operands(op, &effects, space)?;
            match op {
                Op::Load(load) => load.target_memory = Some(space),
                Op::Create(create) => create.target_memory = Some(space),
                _ => {}
            }
            instruction.results.iter().for_each(|result| self.set_space(*result, space));
        }
        if effects.written().any(|changed| self.builder.space(changed).is_some()) {
            self.moved.clear();
        }
        self.builder.push(instruction);
        Ok(())
    }
}
