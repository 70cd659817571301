//! The GPUs whose limits are known. Any other has none, and never borrows a neighbour's.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GpuTarget {
    /// Such as `sm_90` or `gfx942`.
    pub name: &'static str,
    /// The best-known products.
    pub products: &'static str,
    /// The most shared memory that one block may ask for.
    pub shared_bytes: u64,
    /// `None` for AMD's, whose rules differ.
    pub multiprocessor: Option<Multiprocessor>,
}

/// What one of NVIDIA's holds at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Multiprocessor {
    pub shared_bytes: u64,
    pub warps: u64,
    pub blocks: u64,
}

/// The driver keeps this much of a multiprocessor's shared memory for each block.
pub const RESERVED_SHARED_BYTES: u64 = 1 << 10;

const fn nvidia(name: &'static str, products: &'static str, shared_kib: u64, warps: u64, blocks: u64) -> GpuTarget {
    let multiprocessor = Some(Multiprocessor { shared_bytes: shared_kib << 10, warps, blocks });
    GpuTarget { name, products, shared_bytes: (shared_kib << 10) - RESERVED_SHARED_BYTES, multiprocessor }
}

const fn amd(name: &'static str, products: &'static str, shared_kib: u64) -> GpuTarget {
    GpuTarget { name, products, shared_bytes: shared_kib << 10, multiprocessor: None }
}

impl GpuTarget {
    pub const ALL: [GpuTarget; 9] = [
        nvidia("sm_80", "A100", 164, 64, 32),
        nvidia("sm_86", "RTX 30, A10", 100, 48, 16),
        nvidia("sm_89", "RTX 40, L4, L40", 100, 48, 24),
        nvidia("sm_90", "H100, H200", 228, 64, 32),
        nvidia("sm_100", "B200", 228, 64, 32),
        nvidia("sm_120", "RTX 50", 100, 48, 24),
        amd("gfx90a", "MI210, MI250", 64),
        amd("gfx942", "MI300", 64),
        amd("gfx950", "MI350", 160),
    ];

    /// The most that a kernel may declare with a fixed size. On NVIDIA's, the rest must be asked for at the launch.
    pub fn static_shared_bytes(&self) -> u64 {
        if self.multiprocessor.is_some() { 48 << 10 } else { self.shared_bytes }
    }

    /// Takes `sm_90`, `sm_90a`, `sm90`, `90`, `cuda:90`, `gfx942` or `hip:gfx942:sramecc+`.
    pub fn named(text: &str) -> Option<GpuTarget> {
        let text = text.trim().to_lowercase();
        let name = text.split([':', ' ']).find(|part| !["cuda", "hip"].contains(part))?;
        let number = name.trim_start_matches("sm").trim_start_matches('_').trim_end_matches(['a', 'f']);
        GpuTarget::ALL.into_iter().find(|target| target.name == name || target.name.strip_prefix("sm_") == Some(number))
    }
}
