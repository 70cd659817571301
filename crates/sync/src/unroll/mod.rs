//! Runs a kernel's scalar code to find its [`Graph`].
//!
//! ```text
//! for (int i = 0; i < n; ++i)       start ─ n > 0 ─ load a[0] ─ n > 1 ─ load a[1] ─ …
//!     TLOAD(a[i % 2], x);             └ n ≤ 0 ─ end     └ n ≤ 1 ─ end
//! ```
//!
//! What is known is computed. At a test of what is not known the path splits, and paths meet again as soon as their
//! variables allow it. Whether a path's tests can all hold is left to `order`.

mod accesses;
mod calls;
mod expressions;
mod intrinsics;
mod library;
mod loops;
mod names;
mod paths;
mod statements;
mod types;
mod value;
mod variables;

use rustc_hash::FxHashMap;

use crate::graph::{Access, AccessId, Graph, NodeId, Step};
use crate::integer::{Symbols, Terms};
use crate::kind::Kind;
use crate::limits::{MAX_NESTING, Plan, Unchecked};
use crate::syntax::{Function, Line, Program};
use tilescope_model::Platform;
use value::Value;
use variables::Scope;

type Result<T> = std::result::Result<T, Unchecked>;

/// The runs that have reached one node with the same variables.
#[derive(Clone)]
struct Path<'a> {
    at: NodeId,
    slots: Vec<Value<'a>>,
}

struct Unroller<'a> {
    functions: FxHashMap<&'a str, Vec<&'a Function>>,
    platform: Platform,
    plan: Plan,
    graph: Graph,
    access_ids: FxHashMap<Access, AccessId>,
    quantities: FxHashMap<Terms, usize>,
    symbols: Symbols<'a>,
    scope: Scope<'a>,
    /// The members of headers' templates that were used, each with the unknown that stands for it.
    header_members: Vec<(Vec<Value<'a>>, Value<'a>)>,
    line: Line,
    work: usize,
    depth: usize,
    /// How many assignments and instructions have run.
    effects: usize,
    /// It changes whenever memory may have, so that a later read is a new unknown.
    memory_version: i64,
    /// The least common multiple of the small divisors seen, after which a rotation of buffers repeats.
    period: i64,
}

pub fn unroll(program: &Program, kernel: &Function, platform: Platform, plan: Plan) -> Result<Graph> {
    let mut unroller = Unroller {
        functions: FxHashMap::default(),
        platform,
        plan,
        graph: Graph::default(),
        access_ids: FxHashMap::default(),
        quantities: FxHashMap::default(),
        symbols: Symbols::default(),
        scope: Scope::default(),
        header_members: Vec::new(),
        line: kernel.line,
        work: 0,
        depth: 0,
        effects: 0,
        memory_version: 0,
        period: 2,
    };
    for function in &program.functions {
        unroller.functions.entry(&function.name).or_default().push(function);
    }
    let mut path = Path { at: unroller.graph.add(&[], kernel.line, Step::Join), slots: Vec::new() };
    unroller.declare_globals(&program.globals, &mut path)?;
    for mut path in unroller.run_kernel(kernel, path)? {
        unroller.emit(&mut path, Step::End);
    }
    Ok(unroller.graph)
}

impl<'a> Unroller<'a> {
    fn emit(&mut self, path: &mut Path, step: Step) {
        path.at = self.graph.add(&[path.at], self.line, step);
    }

    fn unknown(&mut self) -> Value<'a> {
        self.unknown_of(Kind::Unknown)
    }

    fn unknown_of(&mut self, kind: Kind) -> Value<'a> {
        Value::Integer(self.symbols.fresh_of(kind), kind)
    }

    fn unchecked<T>(&self, reason: impl Into<String>) -> Result<T> {
        Err(Unchecked::new(self.line, reason))
    }

    fn unsupported<T>(&self, construct: &str) -> Result<T> {
        self.unchecked(format!("{construct} is not supported"))
    }

    /// Work is counted in expressions, of which a statement has about this many.
    const WORK_PER_STATEMENT: usize = 16;

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work > self.plan.budget * Self::WORK_PER_STATEMENT {
            return Err(Unchecked::over_budget(self.line));
        }
        Ok(())
    }

    /// Bounds the recursion, which calls and templates could otherwise make endless.
    fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.depth >= MAX_NESTING {
            return self.unsupported("nesting this deep");
        }
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }
}
