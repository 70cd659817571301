//! Lists what a program asks of the runtime, as the orchestration that PyPTO generates for it would.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::data::{Fill, numbers, shape};
use tilescope_ir::ops::{Create, HintKind, Op, Value};
use tilescope_ir::{
    Block, Cause, DataType, Expr, Fault, Function, Instruction, Kind, Level, Loop, LoopKind, Place, Program,
    RangeStyle, RuntimeScope, Scope, ScopeKind, ValueId,
};
use tilescope_model::device::RING_COUNT;

use crate::inputs::{Draw, Supplied, parameter_keys};
use crate::interpreter::{Input, Interpreter, Mode, Settings, Site, Watcher};

/// PyPTO declares a mixed kernel's queues as one element of this name, and works their size out when it generates code.
const QUEUE_BUFFER: &str = "gm_pipe_buffer_";
/// Before its passes have run, a block's queues can only be bounded: eight slots of the largest tile that crosses.
const MAX_QUEUE_BYTES: u64 = 8 * (192 << 10);
/// Of causes. One loop may meet the same few millions of times.
const MAX_GAPS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trips {
    All,
    /// The others are taken to be like the first.
    OnlyEnds,
}

#[derive(Clone, Copy)]
pub(super) struct Allocation {
    pub bytes: u64,
    /// Whether it is only a bound on what a pass may add.
    pub is_extra: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Step<'p> {
    /// With its line.
    Open(Site<'p>, u32),
    Close,
    /// Allocates the tensors of one of [`Steps::batches`], in as few calls as it can.
    Allocate(usize),
    Submit(Site<'p>, Option<i64>),
    SubmitDummy,
    BeginTrip,
    EndTrip,
    /// So many more trips like the last.
    Repeat(u64),
    /// From here on, the ids of tasks depend on data.
    LoseCount,
    /// It stands in for the opening or the closing of a scope that is folded away.
    Nothing,
}

#[derive(Clone, Default)]
pub(super) struct Steps<'p> {
    pub list: Vec<Step<'p>>,
    pub batches: Vec<Vec<Allocation>>,
    pub gaps: Vec<(Place, String)>,
    /// The blocks that PyPTO's `Simplify` may fold into the block around them, the inner ones first.
    foldable: Vec<Foldable<'p>>,
}

/// The arm of a branch that always went the same way, or the trip of a loop that never made a second.
#[derive(Clone, Copy)]
struct Foldable<'p> {
    owner: Owner<'p>,
    /// The positions of its two steps.
    open: usize,
    close: usize,
    batch: usize,
    outer_batch: usize,
}

/// A branch or a loop, by its function and line.
type Owner<'p> = (&'p str, u32);

fn owner_at(site: Site<'_>) -> Owner<'_> {
    (&site.function.name, site.line())
}

/// A block of the program that is running, or a scope that its text opens in one.
#[derive(Default)]
struct Nesting<'p> {
    stated: Option<RuntimeScope>,
    opens_scope: bool,
    is_in_manual_scope: bool,
    is_trip: bool,
    /// A block's tensors are allocated together at its start. Inlined and unrolled code is part of the block around it.
    batch: usize,
    /// The instruction at hand, and whether its way depends on data.
    current: Option<Site<'p>>,
    is_guessing: bool,
    /// How many blocks that instruction has entered so far.
    entered: u64,
    foldable: Option<Foldable<'p>>,
    /// The line of its first instruction, which tells the arms of a branch apart.
    first_line: Option<u32>,
}

struct Follower<'p> {
    program: &'p Program,
    entry: &'p Function,
    trips: Trips,
    steps: Steps<'p>,
    nestings: Vec<Nesting<'p>>,
    /// For each scalar of each function, the batch of the block that computed it.
    computed_in: FxHashMap<(&'p str, ValueId), usize>,
    /// The queue buffer that the next task takes: its batch, and its position there.
    unsized_queues: Option<(usize, usize)>,
    /// By line, what [`queue_bytes`] gave for a task.
    known_queues: FxHashMap<(&'p str, u32), Allocation>,
    /// The block that each branch or loop entered first, and those that cannot be folded.
    first_ways: FxHashMap<Owner<'p>, Option<u32>>,
    varying: FxHashSet<Owner<'p>>,
}

/// The function that the runtime's records will name.
pub(super) fn task_name(site: Site<'_>) -> &str {
    match site.instruction.map(|instruction| &instruction.kind) {
        Some(Kind::Call(call)) => &call.callee,
        Some(Kind::Scope(Scope { kind: ScopeKind::Task(task), .. })) => &task.name_hint,
        _ => "",
    }
}

/// What one block of a task needs for the queues between its cube and its vector cores.
fn queue_bytes(program: &Program, task: &Instruction) -> Allocation {
    let mut bodies: Vec<&Block> = task.blocks().iter().collect();
    for callee in task.walk().filter_map(|instruction| program.function(&instruction.call()?.callee)) {
        bodies.extend(program.with_callees(callee).into_iter().map(|function| &function.body));
    }
    let ops = || bodies.iter().flat_map(|body| body.ops());
    // Both halves set up each queue.
    let queues = FxHashMap::from_iter(ops().filter_map(|op| match op {
        Op::SetUpPipe(pipe) => Some(((pipe.id, pipe.dir_mask), pipe.global_bytes())),
        _ => None,
    }));
    if !queues.is_empty() {
        return Allocation { bytes: queues.into_values().fold(0, u64::saturating_add), is_extra: false };
    }
    let is_mixed =
        ops().any(|op| matches!(op, Op::Matmul(_))) && ops().any(|op| op.is_vector_work() || matches!(op, Op::Cast(_)));
    Allocation { bytes: if is_mixed { MAX_QUEUE_BYTES } else { 0 }, is_extra: true }
}

impl<'p> Follower<'p> {
    fn add_gap(&mut self, site: Site, reason: impl Into<String>) {
        let place = site.place();
        if self.steps.gaps.len() < MAX_GAPS && self.steps.gaps.iter().all(|(known, _)| *known != place) {
            self.steps.gaps.push((place, reason.into()));
        }
    }

    fn new_batch(&mut self, allocations: Vec<Allocation>) -> usize {
        self.steps.list.push(Step::Allocate(self.steps.batches.len()));
        self.steps.batches.push(allocations);
        self.steps.batches.len() - 1
    }

    fn batch(&self) -> usize {
        self.nestings.last().map_or(0, |nesting| nesting.batch)
    }

    fn is_in_manual_scope(&self) -> bool {
        self.nestings.last().is_some_and(|nesting| nesting.is_in_manual_scope)
    }

    fn open_stated(&mut self, site: Site<'p>, scope: RuntimeScope) {
        // The tensors of a manual scope are allocated before it, so that they outlive it.
        let outside = scope.is_manual.then(|| self.new_batch(Vec::new()));
        self.steps.list.push(Step::Open(site, scope.lines.first));
        let batch = outside.unwrap_or_else(|| self.new_batch(Vec::new()));
        let is_in_manual_scope = scope.is_manual || self.is_in_manual_scope();
        let nesting =
            Nesting { stated: Some(scope), opens_scope: true, is_in_manual_scope, batch, ..Nesting::default() };
        self.nestings.push(nesting);
    }

    fn close(&mut self) {
        let Some(nesting) = self.nestings.pop() else { return };
        if let Some(block) = nesting.foldable {
            if *self.first_ways.entry(block.owner).or_insert(nesting.first_line) != nesting.first_line {
                self.varying.insert(block.owner);
            }
            self.steps.foldable.push(Foldable { close: self.steps.list.len(), ..block });
        }
        self.steps.list.extend(nesting.opens_scope.then_some(Step::Close));
        self.steps.list.extend(nesting.is_trip.then_some(Step::EndTrip));
    }

    /// The IR knows a stated scope only by its lines.
    fn follow_stated_scopes(&mut self, site: Site<'p>) {
        let line = site.line();
        while self.nestings.last().and_then(|nesting| nesting.stated).is_some_and(|scope| !scope.lines.contains(line)) {
            self.close();
        }
        for scope in site.function.attributes.runtime_scopes.iter().filter(|scope| scope.lines.contains(line)) {
            let is_open = |nesting: &Nesting| {
                nesting.stated == Some(*scope)
                    && nesting.current.is_some_and(|own| std::ptr::eq(own.function, site.function))
            };
            if !self.nestings.iter().any(is_open) {
                self.open_stated(site, *scope);
                self.set_current(site);
            }
        }
    }

    fn set_current(&mut self, site: Site<'p>) {
        if let Some(nesting) = self.nestings.last_mut() {
            nesting.current = Some(site);
            nesting.is_guessing = false;
            nesting.entered = 0;
            nesting.first_line.get_or_insert(site.line());
        }
    }

    /// A loop of unknown length does no harm if each trip's own scope frees what the trip took.
    fn require_known_trips(&mut self) {
        let is_on_last_ring = self.nestings.iter().filter(|nesting| nesting.opens_scope).count() >= RING_COUNT;
        let mut unknown_loop = None;
        for nesting in self.nestings.iter().rev() {
            let is_loop = |site: &Site| matches!(site.instruction, Some(Instruction { kind: Kind::Loop(_), .. }));
            unknown_loop = unknown_loop.or(nesting.current.filter(|site| nesting.is_guessing && is_loop(site)));
            if nesting.opens_scope && !is_on_last_ring {
                break;
            }
        }
        if let Some(site) = unknown_loop {
            self.add_gap(site, "the length of this loop depends on data, and only one trip is counted");
        }
    }

    fn allocate(&mut self, site: Site<'p>, create: &Create, bytes: u64) {
        self.require_known_trips();
        let mut batch = self.batch();
        let is_computed_here = |value| self.computed_in.get(&(&site.function.name[..], value)) == Some(&batch);
        if create.shape.iter().flat_map(Expr::values).any(is_computed_here) {
            batch = self.new_batch(Vec::new());
        }
        if site.target().is_some_and(|name| name.starts_with(QUEUE_BUFFER)) {
            self.unsized_queues = Some((batch, self.steps.batches[batch].len()));
        }
        self.steps.batches[batch].push(Allocation { bytes, is_extra: false });
    }

    fn allocate_queues(&mut self, site: Site<'p>, task: &Instruction, blocks: Option<i64>) {
        let known = self.known_queues.entry((&site.function.name, site.line()));
        let of_block = *known.or_insert_with(|| queue_bytes(self.program, task));
        if of_block.bytes == 0 {
            return;
        }
        if blocks.is_none() {
            self.add_gap(site, "the blocks of this task depend on data, and only the queues of one are counted");
        }
        let bytes = of_block.bytes.saturating_mul(blocks.unwrap_or(1).max(1) as u64);
        let own_batch = self.batch();
        match self.unsized_queues.take() {
            Some((batch, position)) => self.steps.batches[batch][position].bytes = bytes,
            // A snapshot that declares no buffer is for a chip that keeps its queues on the cores.
            None if self.entry.attributes.has_only_stated_scopes && !of_block.is_extra => {}
            None => self.steps.batches[own_batch].push(Allocation { bytes, is_extra: true }),
        }
    }
}

fn created_tensor<'p>(site: Site<'p>) -> Option<&'p Create> {
    match site.op()? {
        Op::Create(create) if create.level == Level::Tensor => Some(create),
        _ => None,
    }
}

impl<'p> Watcher<'p> for Follower<'p> {
    fn wants_only_submissions(&self) -> bool {
        true
    }

    fn wants_only_ends(&self) -> bool {
        self.trips == Trips::OnlyEnds
    }

    fn enter_block(&mut self) {
        let parent = self.nestings.last().and_then(|nesting| nesting.current);
        let kind = parent.and_then(|site| Some(&site.instruction?.kind));
        let is_own_block = match kind {
            Some(Kind::Loop(Loop { kind: LoopKind::Counted(range), .. })) => range.style != RangeStyle::Unroll,
            None | Some(Kind::Loop(_) | Kind::If(_)) => true,
            Some(_) => false,
        };
        let is_trip = matches!(kind, Some(Kind::Loop(_)));
        let is_in_manual_scope = self.is_in_manual_scope();
        let opens_scope = is_own_block && !is_in_manual_scope && !self.entry.attributes.has_only_stated_scopes;
        self.steps.list.extend(is_trip.then_some(Step::BeginTrip));
        let (open, outer_batch) = (self.steps.list.len(), self.batch());
        let may_fold = match kind {
            Some(Kind::Loop(Loop { kind: LoopKind::Counted(range), .. })) => range.style == RangeStyle::Sequential,
            other => matches!(other, Some(Kind::If(_))),
        };
        if let (Some(outer), Some(site)) = (self.nestings.last_mut(), parent) {
            outer.entered += 1;
            if outer.entered > 1 || outer.is_guessing {
                self.varying.insert(owner_at(site));
            }
        }
        let owner = parent.map(owner_at).filter(|owner| opens_scope && may_fold && !self.varying.contains(owner));
        if opens_scope {
            let site = parent.unwrap_or(Site { function: self.entry, instruction: None, task: None, block: 0 });
            self.steps.list.push(Step::Open(site, site.line()));
        }
        let batch = if is_own_block { self.new_batch(Vec::new()) } else { self.batch() };
        let foldable = owner.map(|owner| Foldable { owner, open, close: open, batch, outer_batch });
        self.nestings.push(Nesting { opens_scope, is_in_manual_scope, is_trip, batch, foldable, ..Nesting::default() });
    }

    fn leave_block(&mut self) {
        while self.nestings.last().is_some_and(|nesting| nesting.stated.is_some()) {
            self.close();
        }
        self.close();
    }

    fn skip_trips(&mut self, count: u64) {
        self.steps.list.extend([Step::Repeat(count), Step::LoseCount]);
    }

    fn guess(&mut self) {
        self.steps.list.push(Step::LoseCount);
        if let Some(nesting) = self.nestings.last_mut() {
            nesting.is_guessing = true;
        }
    }

    fn instruction(&mut self, site: Site<'p>) {
        self.follow_stated_scopes(site);
        self.set_current(site);
        if matches!(site.op(), Some(Op::Hint(hint)) if hint.kind == HintKind::DummyTask) {
            self.require_known_trips();
            self.steps.list.push(Step::SubmitDummy);
        }
    }

    fn bind(&mut self, site: Site<'p>, _: &str, value: &Value) {
        if let Some((create, tensor)) = created_tensor(site).zip(value.as_array()) {
            self.allocate(site, create, numbers::byte_count(shape::count(&tensor.shape), tensor.data_type) as u64);
        } else if let (Value::Number(_), Some(result)) =
            (value, site.op().and(site.instruction).and_then(Instruction::result))
        {
            self.computed_in.insert((&site.function.name, result), self.batch());
        }
    }

    fn submit(&mut self, site: Site<'p>, blocks: Option<i64>) {
        self.require_known_trips();
        if let Some(task) = site.instruction {
            self.allocate_queues(site, task, blocks);
        }
        self.steps.list.push(Step::Submit(site, blocks));
    }

    fn tolerates(&mut self, fault: &Fault) -> bool {
        let Some(site) = self.nestings.last().and_then(|nesting| nesting.current) else { return false };
        if fault.cause == Cause::Limit {
            self.add_gap(site, format!("only its start is counted, as {}", fault.message));
            return false;
        }
        if let Some(create) = created_tensor(site) {
            self.add_gap(site, "the shape of this tensor depends on data, or on a shape that is not given");
            self.allocate(site, create, 0);
        } else if matches!(site.op(), None | Some(Op::Opaque(_))) {
            self.add_gap(site, format!("this cannot be followed, as {}", fault.message));
            self.steps.list.push(Step::LoseCount);
        }
        true
    }
}

/// What the user did not give is unknown, so that no demand rests on a guess.
fn known_inputs(entry: &Function, supplied: &Supplied) -> Vec<Input> {
    let mut inputs = Vec::new();
    for (name, parameter) in parameter_keys(entry).into_iter().zip(&entry.parameters) {
        let has_shape = !supplied.extents(entry, &name, parameter).contains(&None);
        inputs.push(match supplied.input(entry, &name, parameter, Draw::NOTHING) {
            Ok(input) if has_shape => input,
            _ => {
                let (data_type, shape, fill) = (DataType::Int64, Vec::new(), Fill::Unknown);
                Input { name, data_type, shape, is_scalar: true, is_generated: true, fill }
            }
        });
    }
    inputs
}

impl<'p> Steps<'p> {
    pub fn of(
        program: &'p Program,
        entry: &'p Function,
        supplied: &Supplied,
        trips: Trips,
        settings: Settings,
    ) -> Self {
        let mut follower = Follower {
            program,
            entry,
            trips,
            steps: Steps::default(),
            nestings: Vec::new(),
            computed_in: FxHashMap::default(),
            unsized_queues: None,
            known_queues: FxHashMap::default(),
            first_ways: FxHashMap::default(),
            varying: FxHashSet::default(),
        };
        // A kernel alone is one task, which any ring holds.
        if entry.kind.is_on_core() {
            return follower.steps;
        }
        let inputs = known_inputs(entry, supplied);
        let outcome = Interpreter::new(program, Mode::DryRun, settings, &mut follower).run(entry, &inputs, 0);
        if let Some(fault) = outcome.err().filter(|_| follower.steps.gaps.is_empty()) {
            let site = Site { function: entry, instruction: None, task: None, block: 0 };
            follower.add_gap(site, format!("it cannot be followed, as {}", fault.message));
        }
        follower.steps.foldable.retain(|block| !follower.varying.contains(&block.owner));
        follower.steps
    }

    /// The same steps without the scopes that PyPTO is likely to fold away. `None` if there are none.
    pub fn folded(&self) -> Option<Self> {
        self.foldable.first()?;
        let mut folded = self.clone();
        for block in &self.foldable {
            folded.list[block.open] = Step::Nothing;
            folded.list[block.close] = Step::Nothing;
            let tensors = std::mem::take(&mut folded.batches[block.batch]);
            folded.batches[block.outer_batch].extend(tensors);
        }
        Some(folded)
    }
}
