//! Whether a kernel that a profiler timed can be this compilation. A trace has no hash, so only its traits can tell.

use std::collections::BTreeMap;
use tilescope_model::paths::file_name_in;

use tilescope_model::gpu::{GpuModel, InductorKernel, LaunchConfig};
use tilescope_model::{Launch, Work};

use super::Jitted;

/// NVIDIA's driver gives no kernel fewer, and the profiler reports what it gave.
const FEWEST_REGISTERS: u32 = 16;

/// For each trait that both sides state, its name and whether they agree.
pub type Traits = Vec<(&'static str, bool)>;

impl<'a> Jitted<'a> {
    /// `@triton.jit(repr=…)` gives it another name on the GPU than its files have.
    pub(crate) fn device_name(&self) -> String {
        self.setting("name").unwrap_or_else(|| self.kernel.name.clone())
    }

    fn runs_on(&self, gpu: &GpuModel) -> Option<bool> {
        let [major, minor] = gpu.capability?;
        let warp_sizes = self.setting::<u32>("target.warp_size").zip(gpu.warp_size);
        let has_capability = match self.setting::<u64>("target.arch") {
            Some(number) => number == u64::from(major) * 10 + u64::from(minor),
            None => self.setting::<String>("target.arch")?.starts_with(&format!("gfx{major}{minor}")),
        };
        Some(has_capability && warp_sizes.is_none_or(|(own, of_gpu)| own == of_gpu))
    }

    fn has_block(&self, block: [u32; 3]) -> Option<bool> {
        let threads = self.block_warps()?.saturating_mul(self.setting("target.warp_size")?);
        Some(u64::from(block[0]) == threads)
    }

    /// Inductor names its files by their content, so the folder does not matter.
    fn is_from_file(&self, path: &str) -> Option<bool> {
        let name = file_name_in(path);
        let mut locations = self.lines("ttir")?.into_iter().filter(|line| line.contains(".py\":")).peekable();
        locations.peek()?;
        Some(locations.any(|line| line.contains(name)))
    }

    /// `stated` is such as `XBLOCK=2,R0_BLOCK=2048`.
    fn has_constants(&self, stated: &str) -> Option<bool> {
        let settings = BTreeMap::from_iter(self.settings());
        let mut agrees = None;
        for (name, value) in stated.split(',').filter_map(|pair| pair.split_once('=')) {
            if let Some(&own) = settings.get(name.trim()) {
                let is_equal = self.values.shown(own).eq_ignore_ascii_case(value.trim());
                agrees = Some(agrees.unwrap_or(true) && is_equal);
            }
        }
        agrees
    }

    pub(crate) fn agreement(
        &self,
        gpus: &[&GpuModel],
        config: &LaunchConfig,
        inductor: Option<&InductorKernel>,
    ) -> Traits {
        let unknown = InductorKernel::default();
        let inductor = inductor.unwrap_or(&unknown);
        let are_equal = |own: Option<u32>, timed: Option<u32>| Some(own? == timed?);
        let registers = self.jit.cubin.map(|cubin| cubin.registers);
        let [own_registers, timed_registers] = [registers, config.registers].map(|it| Some(it?.max(FEWEST_REGISTERS)));
        let checks = [
            ("target", gpus.iter().filter_map(|gpu| self.runs_on(gpu)).max()),
            ("source file", inductor.kernel_file.as_deref().and_then(|path| self.is_from_file(path))),
            ("block", config.block.and_then(|block| self.has_block(block))),
            ("stages", are_equal(self.setting("num_stages"), inductor.num_stages)),
            ("constants", inductor.kernel_kwargs.as_deref().and_then(|stated| self.has_constants(stated))),
            ("shared memory", are_equal(self.setting("shared"), config.shared_bytes)),
            ("registers", are_equal(own_registers, timed_registers)),
        ];
        checks.into_iter().filter_map(|(name, agrees)| Some((name, agrees?))).collect()
    }

    /// A profiler counts blocks, and a program of a cluster is several blocks.
    fn programs_of(&self, blocks: [u32; 3]) -> [i64; 3] {
        let [x, y, z] = blocks.map(i64::from);
        [x / self.setting("num_ctas").unwrap_or(1_i64).max(1), y, z]
    }

    pub(crate) fn launches_of(&self, blocks: [u32; 3]) -> Vec<&'a Launch> {
        let programs = Some(self.programs_of(blocks));
        self.jit.launches.iter().filter(|launch| self.grid_of(launch) == programs).collect()
    }

    /// That of each recorded launch with this grid. With none, it is what the grid alone tells.
    pub(crate) fn work_of_grid(&self, blocks: [u32; 3]) -> Vec<Work> {
        let mut estimator = self.estimator();
        let launches = self.launches_of(blocks);
        if launches.is_empty() {
            return vec![estimator.work_without_arguments(self.programs_of(blocks))];
        }
        launches.into_iter().map(|launch| estimator.work(launch)).collect()
    }
}
