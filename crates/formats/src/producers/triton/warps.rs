//! Under warp specialisation, Triton overwrites the option `num_warps` with the total of all groups of warps.
//! The TTGIR still has the option. The total is kept as `total_warps`.

use tilescope_model::{Build, Compilation, Texts, Value, Values};

/// The first is Triton 3.2's spelling.
pub(super) const WARP_ATTRIBUTES: [&str; 2] = ["\"triton_gpu.num-warps\" = ", "\"ttg.num-warps\" = "];

pub(in crate::producers) fn restore_warp_options(build: &mut Build) {
    let values = &mut build.values;
    for compilation in &mut build.compilations {
        let Some(option) = warps_in_ttgir(compilation, &build.texts) else { continue };
        let Some(jit) = &mut compilation.jit else { continue };
        let Some(metadata) = jit.metadata.and_then(|metadata| with_option(values, metadata, option)) else { continue };
        jit.metadata = Some(metadata);
        for launch in &mut jit.launches {
            let metadata = values.get(launch.fields, "compilation_metadata");
            if let Some(metadata) = metadata.and_then(|metadata| with_option(values, metadata, option)) {
                launch.fields = values.with_field(launch.fields, "compilation_metadata", metadata);
            }
        }
    }
}

fn warps_in_ttgir(compilation: &Compilation, texts: &Texts) -> Option<u64> {
    let ttgir = compilation.stages.iter().find(|stage| stage.name == "ttgir")?.output?;
    let module = texts.line_ids(ttgir).iter().map(|&id| texts.line(id)).find(|line| line.starts_with("module "))?;
    let (_, rest) = WARP_ATTRIBUTES.iter().find_map(|attribute| module.split_once(attribute))?;
    rest.split(' ').next()?.parse().ok()
}

/// Returns `None` if the metadata has the option already.
fn with_option(values: &mut Values, metadata: Value, option: u64) -> Option<Value> {
    if values.parsed::<u64>(metadata, "num_warps")? <= option {
        return None;
    }
    let total = values.get(metadata, "num_warps")?;
    let option = Value::Leaf(values.texts.intern(&option.to_string()));
    let metadata = values.with_field(metadata, "num_warps", option);
    Some(values.with_field(metadata, "total_warps", total))
}
