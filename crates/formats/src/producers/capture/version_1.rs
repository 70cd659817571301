//! Version 1 recorded two things that never happened. The rest of such a capture shows which they are.

use rustc_hash::FxHashMap;
use tilescope_model::GpuTarget;
use tilescope_model::{Build, Refusal, Tuning, Value, Values};

const MAX_TENSOR_MEMORY_COLUMNS: u64 = 512;

pub(super) fn mend(build: &mut Build) {
    drop_stale_timings(&mut build.tunings);
    for jit in build.compilations.iter_mut().filter_map(|compilation| compilation.jit.as_mut()) {
        // Triton refuses to load such a kernel, so none of its launches ran.
        if let Some(reason) = jit.metadata.and_then(|metadata| excess(&build.values, metadata)) {
            let launches = std::mem::take(&mut jit.launches);
            jit.refusals.extend(launches.iter().map(|launch| Refusal { reason: reason.clone(), role: launch.role }));
        }
    }
}

/// When pruning left one configuration, the previous key's timings were recorded again, as a hit in the cache.
fn drop_stale_timings(tunings: &mut [Tuning]) {
    let mut latest = FxHashMap::<(String, Option<u32>), Tuning>::default();
    for tuning in tunings {
        let kernel = (tuning.name.clone(), tuning.rank);
        let repeats = latest.get(&kernel).is_some_and(|last| last.key != tuning.key && last.timings == tuning.timings);
        if tuning.is_cached && (repeats || tuning.timings.is_empty()) {
            tuning.timings.clear();
            tuning.is_cached = false;
        } else {
            latest.insert(kernel, tuning.clone());
        }
    }
}

/// Says what a kernel needs more of than its target has.
fn excess(values: &Values, metadata: Value) -> Option<String> {
    let target = values.shown(values.get(metadata, "target.arch")?);
    let shared: u64 = values.parsed(metadata, "shared")?;
    let limit = max_shared_bytes(&target)?;
    if shared > limit {
        return Some(format!("It needs {shared} bytes of shared memory, and the limit is {limit}."));
    }
    let columns = values.parsed::<u64>(metadata, "tmem_size").filter(|&columns| columns > MAX_TENSOR_MEMORY_COLUMNS)?;
    Some(format!("It needs {columns} columns of tensor memory, and the limit is {MAX_TENSOR_MEMORY_COLUMNS}."))
}

/// The most that one block may ask for.
fn max_shared_bytes(target: &str) -> Option<u64> {
    const OF_SM_75: u64 = 64 << 10;
    if target == "75" { Some(OF_SM_75) } else { Some(GpuTarget::named(target)?.shared_bytes) }
}
