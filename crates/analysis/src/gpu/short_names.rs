//! Shortens the name of a C++ kernel for display.
//!
//! ```text
//! void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, …)
//! vectorized_elementwise_kernel<CUDAFunctor_add>
//! ```
//!
//! One template serves hundreds of operations, so the argument that names the operation is kept.

const MAX_CHARACTERS: usize = 64;

/// A template argument names an operation if it holds one of these.
const OPERATION_WORDS: [&str; 9] =
    ["Functor", "functor", "_kernel", "Kernel", "Ops", "Epilogue", "_impl", "cutlass_", "_cuda"];
/// These only wrap the operation, which follows them.
const WRAPPERS: [&str; 4] = ["gpu_kernel", "BinaryFunctor", "UnaryFunctor", "opmath_"];

pub fn short_name(name: &str) -> String {
    let short = mangled_function(name).map(str::to_owned).or_else(|| without_signature(name));
    let short = short.as_deref().unwrap_or(name);
    if short.chars().count() <= MAX_CHARACTERS {
        return short.to_owned();
    }
    short.chars().take(MAX_CHARACTERS - 1).chain(['…']).collect()
}

/// `None` for a name that is no C++ signature, such as `Memcpy DtoH (Device -> Pinned)`.
fn without_signature(name: &str) -> Option<String> {
    let name = name.replace("(anonymous namespace)::", "");
    let (head, rest) = name.split_at(name.find(['<', '('])?);
    let function = head.rsplit([' ', ':']).next().filter(|function| !function.is_empty())?;
    Some(match operation_in(template_arguments(rest)) {
        // All of CUTLASS's kernels are called `Kernel` or `Kernel2`.
        Some(operation) if operation.starts_with("cutlass_") => operation.to_owned(),
        Some(operation) => format!("{function}<{operation}>"),
        None => function.to_owned(),
    })
}

/// The text in the angle brackets that `rest` starts with, if it does.
fn template_arguments(rest: &str) -> &str {
    let mut depth = 0;
    for (at, character) in rest.char_indices() {
        match character {
            '<' => depth += 1,
            '>' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return &rest[..at];
        }
    }
    rest
}

fn operation_in(arguments: &str) -> Option<&str> {
    let mut words = arguments.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.find(|word| {
        OPERATION_WORDS.iter().any(|part| word.contains(part)) && !WRAPPERS.iter().any(|part| word.contains(part))
    })
}

/// `fmha_fwd` from `_ZN5aiter8fmha_fwdE`. ROCm leaves some names mangled.
fn mangled_function(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("_Z")?;
    let is_nested = rest.starts_with('N');
    let mut rest = rest.trim_start_matches(['N', 'L']);
    let mut function = None;
    while let Some(digits) = rest.find(|character: char| !character.is_ascii_digit()).filter(|&digits| digits > 0) {
        let (part, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        function = Some(part);
        rest = after.trim_start_matches('L');
        if !is_nested {
            break;
        }
    }
    function
}
