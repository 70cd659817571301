//! How much of each of the runtime's rings a program needs, from the program alone.
//!
//! [`steps`] follows the code that submits tasks, and lists what PyPTO's generated orchestration would ask of the
//! runtime. [`replaying`] plays that list on four rings.

mod replaying;
mod steps;

use tilescope_ir::{Diagnostic, Function, FunctionKind, Place, Placement, Program};
use tilescope_model::device::{RING_COUNT, RingSizes};
use tilescope_model::wording::grouped;
use tilescope_model::{Code, Platform, TaskId};

use crate::inputs::Supplied;
use crate::interpreter::{Limits, Settings};
use replaying::{Extras, play};
use steps::{Steps, Trips};

/// `check` first makes an estimate in so many steps. Only a program that seems too large is then followed in full.
const STEPS_FOR_ESTIMATE: u64 = 50_000;
const STEPS_FOR_CHECK: u64 = 2_000_000;

/// The most that a ring holds at one time, and the scope that then holds its oldest part.
#[derive(Clone, Debug, Default)]
pub struct Peak {
    pub amount: u64,
    pub scope: Option<Place>,
}

#[derive(Clone, Debug, Default)]
pub struct RingDemand {
    pub slots: Peak,
    /// A smaller heap cannot work.
    pub heap_bytes: Peak,
    /// These are enough wherever in its ring a scope begins, and with what PyPTO's passes may still add.
    pub enough_slots: u64,
    pub enough_heap_bytes: u64,
}

/// A task, with the id that the runtime gives it.
#[derive(Clone, Debug)]
pub struct SubmittedTask {
    pub id: TaskId,
    pub function: String,
    pub blocks: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct Demand {
    pub rings: [RingDemand; RING_COUNT],
    /// Why the demand may be larger than this.
    pub gaps: Vec<(Place, String)>,
    /// In the order of submission, up to the first whose id depends on data.
    pub tasks: Vec<SubmittedTask>,
}

/// A window is a power of 2, and holds one task less than its size.
pub fn least_window(slots: u64) -> u64 {
    slots.saturating_add(1).checked_next_power_of_two().unwrap_or(1 << 63).max(4)
}

/// A host has no rings. Each chip's function that it calls has its own.
fn chip_entries<'p>(program: &'p Program, entry: &'p Function) -> Vec<&'p Function> {
    if entry.placement != Placement::Host {
        return vec![entry];
    }
    let mut functions = program.with_callees(entry);
    functions.retain(|function| function.placement == Placement::Control && function.kind != FunctionKind::Inline);
    functions
}

fn demand_of(steps: &Steps) -> Demand {
    let folded = steps.folded();
    let likely = folded.as_ref().unwrap_or(steps);
    let mut demand = play(likely, Extras::Without);
    let mut bounds = play(likely, Extras::With).rings;
    if folded.is_some() {
        // What PyPTO can prove is not known, so a scope may come to lie on any ring but the runtime's own.
        let all = [&bounds[1..], &play(steps, Extras::With).rings[1..]].concat();
        for ring in &mut bounds[1..] {
            ring.enough_slots = all.iter().map(|other| other.enough_slots).max().unwrap_or(0);
            ring.enough_heap_bytes = all.iter().map(|other| other.enough_heap_bytes).max().unwrap_or(0);
        }
    }
    for (ring, bound) in demand.rings.iter_mut().zip(bounds) {
        ring.enough_slots = bound.enough_slots;
        ring.enough_heap_bytes = bound.enough_heap_bytes;
    }
    demand
}

impl Demand {
    pub fn of(program: &Program, entry: &Function, supplied: &Supplied, settings: Settings) -> Demand {
        Demand::following(Trips::All, program, &chip_entries(program, entry), supplied, settings)
    }

    fn following(
        trips: Trips,
        program: &Program,
        chips: &[&Function],
        supplied: &Supplied,
        settings: Settings,
    ) -> Demand {
        let mut all = None;
        for function in chips {
            let demand = demand_of(&Steps::of(program, function, supplied, trips, settings));
            all = Some(match all {
                Some(earlier) => demand.greater(earlier),
                None => demand,
            });
        }
        all.unwrap_or_default()
    }

    /// What is enough for either program. Their tasks have the same ids, so none is listed.
    pub fn greater(mut self, other: Demand) -> Demand {
        for (own, other) in self.rings.iter_mut().zip(other.rings) {
            if other.slots.amount > own.slots.amount {
                own.slots = other.slots;
            }
            if other.heap_bytes.amount > own.heap_bytes.amount {
                own.heap_bytes = other.heap_bytes;
            }
            own.enough_slots = own.enough_slots.max(other.enough_slots);
            own.enough_heap_bytes = own.enough_heap_bytes.max(other.enough_heap_bytes);
        }
        self.gaps.extend(other.gaps);
        self.tasks.clear();
        self
    }

    /// Sizes that are enough. None is below its default, since a smaller ring only lets fewer tasks overlap.
    pub fn run_config(&self) -> String {
        let usual = RingSizes::DEFAULT;
        let windows = self.rings.each_ref().map(|ring| least_window(ring.enough_slots).max(usual.task_window));
        // PyPTO takes only powers of 2.
        let heaps = self.rings.each_ref().map(|ring| ring.enough_heap_bytes.clamp(usual.heap_bytes, 1 << 62));
        let heaps = heaps.map(u64::next_power_of_two);
        let option = |sizes: [u64; RING_COUNT]| match sizes.iter().all(|size| *size == sizes[0]) {
            true => sizes[0].to_string(),
            false => format!("{sizes:?}"),
        };
        format!("RunConfig(ring_task_window={}, ring_heap={})", option(windows), option(heaps))
    }

    /// A warning for each ring that cannot work at its default size. It is a note if the script chooses another size.
    pub fn past_defaults(&self, script: Script) -> Vec<(Place, Diagnostic)> {
        let usual = RingSizes::DEFAULT;
        let mut warnings = Vec::new();
        for (number, ring) in self.rings.iter().enumerate() {
            let needs = [
                (&ring.slots, usual.slots(), "tasks and allocations", "ring_task_window"),
                (&ring.heap_bytes, usual.heap_bytes, "bytes of tensors", "ring_heap"),
            ];
            for (Peak { amount, scope }, room, unit, option) in needs {
                let Some(scope) = scope.as_ref().filter(|_| *amount > room) else { continue };
                let (amount, room, enough) = (grouped(*amount), grouped(room), self.run_config());
                let demand =
                    format!("This scope keeps {amount} {unit} in ring {number}, which holds {room} by default.");
                let diagnostic = if script.sets(option) {
                    let message = format!("{demand} The script chooses another size, and that size is not checked.");
                    Diagnostic::new(Code::NotChecked, message).remedy(format!("Compare it with `{enough}`."))
                } else {
                    let message = format!(
                        "{demand} Nothing of a scope is freed before it ends, so with that size the run fails."
                    );
                    let remedy = format!("Run it with `{enough}`, or cut the work into more scopes.");
                    Diagnostic::new(Code::RingTooSmall, message).remedy(remedy)
                };
                warnings.push((scope.clone(), diagnostic));
            }
        }
        warnings
    }
}

/// The Python that may choose the rings' sizes.
#[derive(Clone, Copy, Default)]
pub struct Script<'a> {
    pub text: &'a str,
    pub imported: &'a [&'a str],
}

impl Script<'_> {
    /// An argument of `RunConfig` is for one call. A variable such as `PTO2_RING_HEAP` holds for whoever imports it too.
    fn sets(&self, option: &str) -> bool {
        let variable = format!("PTO2_{}", option.to_uppercase());
        mentions(self.text, option)
            || mentions(self.text, &variable)
            || self.imported.iter().any(|text| mentions(text, &variable))
    }
}

fn mentions(python: &str, name: &str) -> bool {
    python.lines().filter_map(|line| line.split('#').next()).any(|code| code.contains(name))
}

/// For `check`, which must be quick. It leaves out the chips' functions that are named in `checked`.
pub(crate) fn check_rings(
    program: &Program,
    entry: &Function,
    checked: &[String],
    supplied: &Supplied,
    platform: Platform,
    script: Script,
) -> Vec<(Place, Diagnostic)> {
    let mut chips = chip_entries(program, entry);
    chips.retain(|function| !checked.contains(&function.name));
    let warnings = |trips, steps| {
        let settings = Settings { limits: Limits { steps, ..Limits::default() }, platform, job: None };
        Demand::following(trips, program, &chips, supplied, settings).past_defaults(script)
    };
    let estimated = warnings(Trips::OnlyEnds, STEPS_FOR_ESTIMATE);
    if estimated.is_empty() { estimated } else { warnings(Trips::All, STEPS_FOR_CHECK) }
}
