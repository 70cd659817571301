//! The few arguments that the GPU's times need, kept from each event as it is parsed.

use tilescope_model::gpu::{InductorKernel, LaunchConfig};
use tilescope_model::{NameId, Names, RecordRef};

use super::Category;
use crate::chrome::RawEvent;
use crate::json::{Int, Ints, Raw};

#[derive(Clone, Copy)]
pub(super) struct OnDevice {
    pub device: u32,
    pub stream: Option<i64>,
    pub correlation: Option<u64>,
    pub config: LaunchConfig,
}

/// The JSON texts of `Input Dims` and `Input type`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct InputTexts {
    pub dimensions: NameId,
    pub types: Option<NameId>,
}

/// Values in the order of their records.
pub(super) struct ByRecord<T>(Vec<(RecordRef, T)>);

impl<T> Default for ByRecord<T> {
    fn default() -> Self {
        ByRecord(Vec::new())
    }
}

impl<T> ByRecord<T> {
    pub fn get(&self, record: Option<RecordRef>) -> Option<&T> {
        let at = self.0.binary_search_by_key(&record?, |entry| entry.0).ok()?;
        Some(&self.0[at].1)
    }
}

#[derive(Default)]
pub(in crate::chrome) struct Arguments {
    pub(super) on_device: ByRecord<OnDevice>,
    /// Those of the runtime's calls.
    pub(super) correlations: ByRecord<u64>,
    pub(super) inputs: ByRecord<InputTexts>,
    pub(super) inductor_kernels: ByRecord<InductorKernel>,
    pub(super) texts: Names,
}

fn number<T: TryFrom<i128>>(value: Raw) -> Option<T> {
    Int::plain(value).or_else(|| serde_json::from_str(value.0).ok())?.to()
}

fn three_numbers(value: Raw) -> Option<[u32; 3]> {
    let [x, y, z] = Ints::<3>::plain(value).or_else(|| serde_json::from_str(value.0).ok())?.values;
    Some([x?.to()?, y?.to()?, z?.to()?])
}

impl Arguments {
    /// `event` is a complete event.
    pub fn add(&mut self, event: &RawEvent, record: RecordRef) {
        match Category::parse(&event.category()) {
            Some(Category::Kernel | Category::Copy | Category::Fill) => self.add_gpu_event(event, record),
            Some(Category::RuntimeCall) => self.add_call(event, record),
            Some(Category::Operator) => self.add_operator(event, record),
            Some(Category::Annotation | Category::Python) | None => {}
        }
    }

    fn add_gpu_event(&mut self, event: &RawEvent, record: RecordRef) {
        let mut device = None;
        let mut stream = None;
        let mut correlation = None;
        let mut config = LaunchConfig::default();
        event.for_each_argument(|key, value| match key {
            "device" => device = number(value),
            "stream" => stream = number(value),
            "correlation" => correlation = number(value),
            "grid" => config.grid = three_numbers(value),
            "block" => config.block = three_numbers(value),
            "registers per thread" => config.registers = number(value),
            "shared memory" => config.shared_bytes = number(value),
            _ => {}
        });
        if let Some(device) = device {
            self.on_device.0.push((record, OnDevice { device, stream, correlation, config }));
        }
    }

    fn add_call(&mut self, event: &RawEvent, record: RecordRef) {
        let mut correlation = None;
        event.for_each_argument(|key, value| {
            if key == "correlation" {
                correlation = number(value);
            }
        });
        if let Some(correlation) = correlation {
            self.correlations.0.push((record, correlation));
        }
    }

    fn add_operator(&mut self, event: &RawEvent, record: RecordRef) {
        let mut dimensions = None;
        let mut types = None;
        let mut inductor = InductorKernel::default();
        event.for_each_argument(|key, value| match key {
            "Input Dims" | "Input dims" => dimensions = Some(self.texts.intern(value.0)),
            "Input type" => types = Some(self.texts.intern(value.0)),
            "kernel_file" => inductor.kernel_file = Some(value.text().into_owned()),
            "kernel_kwargs" => inductor.kernel_kwargs = Some(value.text().into_owned()),
            "num_warps" => inductor.num_warps = number(value),
            "num_stages" => inductor.num_stages = number(value),
            _ => {}
        });
        if let Some(dimensions) = dimensions {
            self.inputs.0.push((record, InputTexts { dimensions, types }));
        }
        if inductor != InductorKernel::default() {
            self.inductor_kernels.0.push((record, inductor));
        }
    }

    /// Adds the arguments of the events that come next in the file.
    pub fn append(&mut self, later: Arguments) {
        let ids = self.texts.absorb(&later.texts);
        let own_id = |id: NameId| ids[id.0 as usize];
        for (record, InputTexts { dimensions, types }) in later.inputs.0 {
            self.inputs.0.push((record, InputTexts { dimensions: own_id(dimensions), types: types.map(own_id) }));
        }
        self.on_device.0.extend(later.on_device.0);
        self.correlations.0.extend(later.correlations.0);
        self.inductor_kernels.0.extend(later.inductor_kernels.0);
    }

    /// Other producers use the category `kernel` too, but give it no device and no correlation.
    pub(super) fn has_gpu_events(&self) -> bool {
        self.on_device.0.iter().any(|(_, event)| event.correlation.is_some())
    }
}
