//! One dispatch on one chip, within one epoch.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::{Clock, IdLayout, MAX_TICKS, Provenance, TaskId, Ticks, Tracks};

/// A function's number within one program. It means nothing in another run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema, TS)]
pub struct FunctionId(pub u32);

impl FunctionId {
    /// No name has a space in it.
    const STAND_IN_START: &str = "function ";

    /// What the function is called where its name is not known.
    pub fn stand_in(self) -> String {
        format!("{}{}", FunctionId::STAND_IN_START, self.0)
    }

    pub fn is_stand_in(label: &str) -> bool {
        label.starts_with(FunctionId::STAND_IN_START)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema, TS)]
#[serde(rename_all = "UPPERCASE")]
pub enum Engine {
    /// Cube cores.
    Aic,
    /// Vector cores.
    Aiv,
    /// The threads that run a kernel which tilescope compiled.
    Cpu,
}

impl Engine {
    pub const ALL: [Engine; 3] = [Engine::Aic, Engine::Aiv, Engine::Cpu];

    pub fn as_str(self) -> &'static str {
        match self {
            Engine::Aic => "AIC",
            Engine::Aiv => "AIV",
            Engine::Cpu => "CPU",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Core {
    /// `None` for an id that the file never describes.
    pub engine: Option<Engine>,
    /// Which of its cluster's two vector cores this is, where the chip's layout is known.
    pub vector_half: Option<u8>,
    /// The scheduler thread that feeds it.
    pub scheduler: Option<u32>,
}

impl Core {
    /// `AIC`, `AIV0`, `AIV1`, or as much of that as is known.
    pub fn kind(self) -> &'static str {
        match (self.engine, self.vector_half) {
            (Some(Engine::Aiv), Some(0)) => "AIV0",
            (Some(Engine::Aiv), Some(_)) => "AIV1",
            (Some(engine), _) => engine.as_str(),
            (None, _) => "core",
        }
    }
}

/// The scheduler's view of a slice: when it sent it to the core, and when it saw it done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handoff {
    pub dispatch: Ticks,
    pub finish: Ticks,
}

/// One execution of a kernel on one core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub core: u16,
    pub task: TaskId,
    pub function: Option<FunctionId>,
    pub start: Ticks,
    pub end: Ticks,
    /// Ticks from the core's receipt of the task to `start`.
    pub setup: Option<u32>,
    pub handoff: Option<Handoff>,
}

impl Slice {
    pub fn duration(&self) -> Ticks {
        self.end - self.start
    }
}

/// [`Slice`]s as columns, in the file's order.
#[derive(Clone, Debug, Default)]
pub struct Slices {
    pub core: Vec<u16>,
    pub task: Vec<TaskId>,
    pub function: Vec<Option<FunctionId>>,
    pub start: Vec<Ticks>,
    pub end: Vec<Ticks>,
    pub setup: Vec<Option<u32>>,
    pub handoff: Vec<Option<Handoff>>,
}

impl Slices {
    pub fn len(&self) -> usize {
        self.start.len()
    }

    pub fn is_empty(&self) -> bool {
        self.start.is_empty()
    }

    pub fn push(&mut self, slice: Slice) {
        self.core.push(slice.core);
        self.task.push(slice.task);
        self.function.push(slice.function);
        self.start.push(slice.start);
        self.end.push(slice.end);
        self.setup.push(slice.setup);
        self.handoff.push(slice.handoff);
    }

    pub fn get(&self, index: usize) -> Slice {
        Slice {
            core: self.core[index],
            task: self.task[index],
            function: self.function[index],
            start: self.start[index],
            end: self.end[index],
            setup: self.setup[index],
            handoff: self.handoff[index],
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Slice> + '_ {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The least start and the greatest end; their difference is the makespan.
    pub fn extent(&self) -> Option<(Ticks, Ticks)> {
        Some((*self.start.iter().min()?, *self.end.iter().max()?))
    }
}

impl FromIterator<Slice> for Slices {
    fn from_iter<I: IntoIterator<Item = Slice>>(slices: I) -> Slices {
        let mut columns = Slices::default();
        slices.into_iter().for_each(|slice| columns.push(slice));
        columns
    }
}

/// Where a chip's ticks lie on the host's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HostLink {
    pub device_anchor: Ticks,
    pub host_anchor_ns: i64,
    /// The host nanoseconds that pass in `rate_ticks`.
    pub rate_ns: i64,
    pub rate_ticks: i64,
    pub uncertainty_ns: i64,
}

impl HostLink {
    /// A link that trusts the chip's stated frequency.
    pub fn nominal(clock: Clock, device_anchor: Ticks, host_anchor_ns: i64, uncertainty_ns: i64) -> HostLink {
        let rate_ticks = clock.hz().min(MAX_TICKS as u64) as i64;
        HostLink { device_anchor, host_anchor_ns, rate_ns: 1_000_000_000, rate_ticks, uncertainty_ns }
    }

    pub fn host_ns(&self, ticks: Ticks) -> i64 {
        let elapsed = i128::from(ticks - self.device_anchor) * i128::from(self.rate_ns) / i128::from(self.rate_ticks);
        (i128::from(self.host_anchor_ns) + elapsed).clamp((-MAX_TICKS).into(), MAX_TICKS.into()) as i64
    }
}

/// Hardware counters of the slices that have them.
#[derive(Clone, Debug, Default)]
pub struct PmuCounters {
    pub names: Vec<String>,
    /// By slice index, one value for each name.
    pub values: BTreeMap<u32, Box<[u64]>>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub name: String,
    pub file: PathBuf,
    /// The generation of the file, in words.
    pub format: &'static str,
    /// Whether it was rebuilt from a converter's trace.
    pub is_derived: bool,
    pub provenance: Provenance,
    /// How much was collected: 1 core timing, 2 adds dispatch and finish, 3 scheduler phases, 4 the orchestrator.
    pub level: Option<u8>,
    pub epoch: Option<u64>,
    pub program: Option<String>,
    pub clock: Clock,
    pub id_layout: IdLayout,
    /// Indexed by core id. Every slice's core is here.
    pub cores: Vec<Core>,
    /// Whether the file lists the chip's cores, and not just those that ran something.
    pub knows_all_cores: bool,
    pub slices: Slices,
    /// Whether records are known to be missing, so that an absent slice proves nothing.
    pub incomplete: bool,
    pub function_names: BTreeMap<FunctionId, String>,
    /// Scheduler, orchestrator and host lanes.
    pub tracks: Tracks,
    /// Tasks that the scheduler passed over because their predicate was false.
    pub skipped_tasks: Vec<TaskId>,
    /// Dependencies that the records state themselves, as the oldest do: predecessor and successor.
    pub stated_edges: Option<Vec<(TaskId, TaskId)>>,
    pub host_link: Option<HostLink>,
    /// Names the boot of the host, whose clock means nothing on another.
    pub host_clock_domain: Option<String>,
    pub pmu: Option<PmuCounters>,
}

impl Run {
    pub fn new(file: PathBuf, format: &'static str, clock: Clock) -> Run {
        Run {
            name: String::new(),
            file,
            format,
            is_derived: false,
            provenance: Provenance::default(),
            level: None,
            epoch: None,
            program: None,
            clock,
            id_layout: IdLayout::default(),
            cores: Vec::new(),
            knows_all_cores: false,
            slices: Slices::default(),
            incomplete: false,
            function_names: BTreeMap::new(),
            tracks: Tracks::default(),
            skipped_tasks: Vec::new(),
            stated_edges: None,
            host_link: None,
            host_clock_domain: None,
            pmu: None,
        }
    }

    pub fn core(&self, id: u16) -> Core {
        self.cores[usize::from(id)]
    }

    /// The core with this id, added if it is new.
    pub fn core_mut(&mut self, id: u16) -> &mut Core {
        let index = usize::from(id);
        self.cores.resize(self.cores.len().max(index + 1), Core::default());
        &mut self.cores[index]
    }

    /// `AIC 3`, `AIV 30`.
    pub fn core_label(&self, id: u16) -> String {
        format!("{} {id}", self.core(id).engine.map_or("core", Engine::as_str))
    }

    pub fn function_name(&self, function: Option<FunctionId>) -> Option<&str> {
        self.function_names.get(&function?).map(String::as_str)
    }

    /// The function's name, or a stand-in that cannot be taken for one.
    pub fn function_label(&self, function: Option<FunctionId>) -> Cow<'_, str> {
        match (self.function_name(function), function) {
            (Some(name), _) => name.into(),
            (None, Some(id)) => id.stand_in().into(),
            (None, None) => "unknown function".into(),
        }
    }

    pub fn makespan(&self) -> Option<Ticks> {
        self.slices.extent().map(|(start, end)| end - start)
    }

    /// The earliest and latest time recorded on the chip's clock, in any lane.
    pub fn device_extent(&self) -> Option<(Ticks, Ticks)> {
        let slices = self.slices.iter().map(|slice| {
            let received = slice.start - Ticks::from(slice.setup.unwrap_or(0));
            slice.handoff.map_or((received, slice.end), |it| (received.min(it.dispatch), slice.end.max(it.finish)))
        });
        let groups = self.tracks.groups.iter().filter(|group| !group.on_host_clock).filter_map(|group| group.extent());
        slices.chain(groups).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}
