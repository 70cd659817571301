//! The GPU's side of a trace from Kineto, PyTorch's profiler.
//!
//! `arguments` keeps a few arguments of each event while the file is read. `linking` then joins each GPU event to the
//! call that launched it, and that call to its operator.

mod arguments;
mod inputs;
mod linking;

pub(super) use arguments::Arguments;
pub(super) use linking::link;

/// What an event's `cat` says that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Category {
    Kernel,
    Copy,
    Fill,
    RuntimeCall,
    Operator,
    Annotation,
    Python,
}

impl Category {
    /// The names with capitals are those of PyTorch 1.
    fn parse(text: &str) -> Option<Category> {
        match text {
            "kernel" | "Kernel" => Some(Category::Kernel),
            "gpu_memcpy" | "Memcpy" => Some(Category::Copy),
            "gpu_memset" | "Memset" => Some(Category::Fill),
            "cuda_runtime" | "cuda_driver" | "Runtime" => Some(Category::RuntimeCall),
            "cpu_op" | "Operator" => Some(Category::Operator),
            "user_annotation" => Some(Category::Annotation),
            "python_function" => Some(Category::Python),
            _ => None,
        }
    }
}
