//! A kernel with its calls inlined and its loops unrolled: a graph without cycles, in which each path is one run.

use std::fmt;

use smallvec::SmallVec;

use crate::region::{Memory, Region};
use crate::syntax::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pipe {
    S,
    V,
    M,
    Mte1,
    Mte2,
    Mte3,
    Fix,
}

impl Pipe {
    pub const ALL: [Pipe; 7] = [Pipe::S, Pipe::V, Pipe::M, Pipe::Mte1, Pipe::Mte2, Pipe::Mte3, Pipe::Fix];

    /// Without `PIPE_`.
    pub fn name(self) -> &'static str {
        ["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flag {
    pub source: Pipe,
    pub waiter: Pipe,
    pub id: u8,
}

impl fmt::Display for Flag {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "(PIPE_{}, PIPE_{}, EVENT_ID{})", self.source.name(), self.waiter.name(), self.id)
    }
}

/// What one instruction does to one region.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub line: Line,
    pub instruction: &'static str,
    pub pipe: Pipe,
    pub memory: Memory,
    pub region: Region,
    pub reads: bool,
    pub writes: bool,
    /// Whether the tile's valid shape is empty. The region is then the whole tile.
    pub is_empty: bool,
}

pub type AccessId = usize;
pub type NodeId = usize;

/// A choice that a message can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Branch(bool),
    Trips(usize),
}

/// A bound on an unknown quantity. Quantities are numbered in the order of their first test.
#[derive(Clone, Copy, Debug)]
pub struct Assumption {
    pub quantity: usize,
    pub least: i64,
    pub greatest: i64,
    pub except: Option<i64>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Where paths start or meet.
    Join,
    Instruction(SmallVec<[AccessId; 4]>),
    Set(Flag),
    Wait(Flag),
    Barrier(Pipe),
    BarrierAll,
    /// Only paths on which this can hold go on.
    Assume(Assumption),
    Decide(Decision),
    /// The loop would make more trips than are followed.
    Cut,
    /// An instruction has an operand whose address is not known. That matters only if a path really gets here.
    Unplaced(&'static str),
    End,
}

pub struct Node {
    pub line: Line,
    pub step: Step,
    /// These all come earlier in the graph.
    pub after: SmallVec<[NodeId; 2]>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub accesses: Vec<Access>,
    /// Whether the kernel works with other cores, for whose sake a wait may be there.
    pub has_other_cores: bool,
}

impl Graph {
    pub fn add(&mut self, after: &[NodeId], line: Line, step: Step) -> NodeId {
        self.nodes.push(Node { line, step, after: after.into() });
        self.nodes.len() - 1
    }

    pub fn join(&mut self, nodes: &[NodeId], line: Line) -> NodeId {
        match nodes {
            [only] => *only,
            _ => self.add(nodes, line, Step::Join),
        }
    }
}
