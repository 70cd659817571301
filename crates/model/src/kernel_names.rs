//! The names that PyPTO gives to the functions that it makes from one kernel.

/// Of a mixed kernel's cube and vector halves, and of the function that starts a kernel's blocks.
pub const PART_ENDINGS: [&str; 3] = [CUBE_ENDING, VECTOR_ENDING, SPMD_ENDING];

pub const CUBE_ENDING: &str = "_aic";
pub const VECTOR_ENDING: &str = "_aiv";
const SPMD_ENDING: &str = "_spmd";

/// The name of the mixed kernel that the compiler split this function from.
pub fn mix_stem(function: &str) -> Option<&str> {
    function.strip_suffix(CUBE_ENDING).or(function.strip_suffix(VECTOR_ENDING))
}

/// The name of the kernel whose blocks this function starts. Any other name stays as it is.
pub fn without_spmd(function: &str) -> &str {
    function.strip_suffix(SPMD_ENDING).unwrap_or(function)
}

/// The kernel, and the cube and vector halves that it has if it is mixed.
pub fn with_halves(kernel: &str) -> [String; 3] {
    [kernel.to_owned(), format!("{kernel}{CUBE_ENDING}"), format!("{kernel}{VECTOR_ENDING}")]
}

/// Whether `name` is that function, the kernel that it starts, or that kernel's cube or vector half.
pub fn is_part(name: &str, function: &str) -> bool {
    let kernel = without_spmd(function);
    name == function || name == kernel || mix_stem(name) == Some(kernel)
}
