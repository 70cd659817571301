//! The names that PyPTO gives to the functions that it makes from one kernel.

/// Of a mixed kernel's cube and vector halves, and of the function that starts a kernel's blocks.
pub const PART_ENDINGS: [&str; 3] = [CUBE_ENDING, VECTOR_ENDING, SPMD_ENDING];

const CUBE_ENDING: &str = "_aic";
const VECTOR_ENDING: &str = "_aiv";
const SPMD_ENDING: &str = "_spmd";

/// The name of the mixed kernel that the compiler split this function from.
pub fn mix_stem(function: &str) -> Option<&str> {
    function.strip_suffix(CUBE_ENDING).or(function.strip_suffix(VECTOR_ENDING))
}

/// Whether `name` is that function, the kernel that it starts, or that kernel's cube or vector half.
pub fn is_part(name: &str, function: &str) -> bool {
    let kernel = function.strip_suffix(SPMD_ENDING).unwrap_or(function);
    name == function || name == kernel || mix_stem(name) == Some(kernel)
}
