//! Layouts that spread a tensor over the registers of a CTA's threads.

mod amd;
mod generic;
mod nvidia;
mod tiling;

use crate::attribute::parse_start;
use crate::fields::Attribute;
use crate::linear::{Inverse, Shape};
use crate::{Aliases, Result};
use tiling::{Level, Step, Tiling};

#[derive(Debug, Clone)]
pub struct DistributedLayout {
    /// From its lowest bit, a place is the register, the lane and the warp.
    inverse: Inverse,
    register_bits: usize,
    lane_bits: usize,
    warp_bits: usize,
    run: Run,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Holder {
    /// The thread's number in its CTA.
    pub thread: usize,
    /// The element's number among those of its thread, whatever their width.
    pub register: usize,
}

/// Neighbouring elements that one thread holds in consecutive registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub dimension: usize,
    pub length: usize,
}

impl DistributedLayout {
    pub(crate) fn new(attribute: &Attribute, sizes: &[usize]) -> Result<Self> {
        let shape = Shape::new(sizes)?;
        let tiling = tiling_of(attribute, &shape.bits)?;
        let levels = [Level::Register, Level::Lane, Level::Warp].map(|level| tiling.steps(level));
        let mut bases = Vec::new();
        for step in levels.concat() {
            bases.push(step.map_or(0, |step| shape.basis(step.dimension, step.bit)));
        }
        let inverse = Inverse::new(&bases, shape)?;
        let [register_bits, lane_bits, warp_bits] = levels.map(<[_]>::len);
        let run = first_run(tiling.steps(Level::Register), sizes.len());
        Ok(Self { inverse, register_bits, lane_bits, warp_bits, run })
    }

    pub fn shape(&self) -> &[usize] {
        &self.inverse.shape.sizes
    }

    /// The lowest thread that holds an element, and its lowest register that does. Outside the shape there is none.
    pub fn holder(&self, element: &[usize]) -> Option<Holder> {
        let place = self.inverse.place(element)?;
        let thread = place >> self.register_bits;
        let register = place % self.registers_per_thread();
        Some(Holder { thread, register })
    }

    /// How many registers of the CTA hold each element. The number is the same for all elements.
    pub fn copies(&self) -> usize {
        (self.threads() * self.registers_per_thread()) >> self.inverse.index_bits()
    }

    /// How many elements a thread holds, with its copies.
    pub fn registers_per_thread(&self) -> usize {
        1 << self.register_bits
    }

    /// How many threads a warp has.
    pub fn lanes(&self) -> usize {
        1 << self.lane_bits
    }

    pub fn warps(&self) -> usize {
        1 << self.warp_bits
    }

    pub fn threads(&self) -> usize {
        self.lanes() * self.warps()
    }

    pub fn run(&self) -> Run {
        self.run
    }
}

/// Registers that only hold copies do not end a run.
fn first_run(registers: &[Option<Step>], rank: usize) -> Run {
    let steps: Vec<Step> = registers.iter().flatten().copied().collect();
    let dimension = steps.first().filter(|step| step.bit == 0).map_or(rank - 1, |step| step.dimension);
    let bits = steps.iter().zip(0..).take_while(|&(&step, bit)| step == Step { dimension, bit }).count();
    Run { dimension, length: 1 << bits }
}

/// Here and in the modules below, `shape` has the base-2 logarithm of each size.
fn tiling_of(attribute: &Attribute, shape: &[u32]) -> Result<Tiling> {
    match attribute.name.as_str() {
        "ttg.blocked" => generic::blocked(attribute, shape, None),
        "ttg.linear" => generic::linear(attribute, shape),
        "ttg.slice" => slice(attribute, shape),
        "ttg.dot_op" => dot_operand(attribute, shape),
        "ttg.nvidia_mma" => Ok(nvidia::Mma::read(attribute, shape.len())?.result(shape)),
        "ttg.amd_mfma" => Ok(amd::Mfma::read(attribute, shape.len())?.result(shape)),
        "ttg.amd_wmma" => Ok(amd::Wmma::read(attribute, shape.len())?.result(shape)),
        _ => Err(attribute.unsupported()),
    }
}

fn slice(attribute: &Attribute, shape: &[u32]) -> Result<Tiling> {
    attribute.check_fields(&["dim", "parent"])?;
    let dimension = attribute.number("dim")?;
    if dimension > shape.len() {
        return Err(format!("`dim` is {dimension}, but the parent has rank {}.", shape.len() + 1));
    }
    let mut parent_shape = shape.to_vec();
    parent_shape.insert(dimension, 0);
    let mut tiling = tiling_of(attribute.attribute("parent")?, &parent_shape)?;
    tiling.remove_dimension(dimension);
    Ok(tiling)
}

fn dot_operand(attribute: &Attribute, shape: &[u32]) -> Result<Tiling> {
    attribute.check_fields(&["opIdx", "parent", "kWidth"])?;
    let rank = shape.len();
    let (m, n) = matrix_dimensions(rank)?;
    let operand = match attribute.number("opIdx")? {
        0 => Operand { is_left: true, k: n, outer: m },
        1 => Operand { is_left: false, k: m, outer: n },
        other => return Err(format!("`opIdx` is {other}, but a dot has the operands 0 and 1.")),
    };
    let parent = attribute.attribute("parent")?;
    let k_width = attribute.bits("kWidth");
    match parent.name.as_str() {
        "ttg.blocked" => generic::blocked(parent, shape, Some(operand.k)),
        "ttg.nvidia_mma" => nvidia::Mma::read(parent, rank)?.operand(operand, k_width?, shape),
        "ttg.amd_mfma" => Ok(amd::Mfma::read(parent, rank)?.operand(operand, k_width?, shape)),
        "ttg.amd_wmma" => Ok(amd::Wmma::read(parent, rank)?.operand(operand, k_width?, shape)),
        other => Err(format!("An operand of #{other} is not drawn.")),
    }
}

/// A matrix that a dot reads.
#[derive(Clone, Copy)]
struct Operand {
    is_left: bool,
    /// The dimension that the dot sums over.
    k: usize,
    /// The dimension that the result keeps: M of the left operand, and N of the right one.
    outer: usize,
}

/// The dimensions of a matrix's rows and columns. A batch dimension may come before them.
fn matrix_dimensions(rank: usize) -> Result<(usize, usize)> {
    if !matches!(rank, 2 | 3) {
        return Err(format!("A matrix layout needs rank 2 or 3, but the type has rank {rank}."));
    }
    Ok((rank - 2, rank - 1))
}

/// Two dimensions of a matrix, and then its batch dimension if it has one.
fn matrix_order(fastest: usize, second: usize) -> Vec<usize> {
    if fastest.min(second) == 0 { vec![fastest, second] } else { vec![fastest, second, 0] }
}

/// How many neighbouring elements a thread holds under the layout that the text starts with. `None` unless it is a
/// blocked layout, which may spread over several CTAs.
pub fn blocked_run(layout: &str, aliases: &Aliases) -> Option<u64> {
    let attribute = parse_start(layout, aliases).filter(|attribute| attribute.name.ends_with(".blocked"))?;
    let fastest = *attribute.numbers("order").ok()?.first()?;
    Some(*attribute.numbers("sizePerThread").ok()?.get(fastest)? as u64)
}
