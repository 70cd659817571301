//! TileLang's buffers. One pass merges them into an arena, so their offsets are in its output and their sizes in its input.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tilescope_model::outline::{end_of_block, indentation};
use tilescope_model::{Document, Language};

use super::{Allocation, Function, bytes_of, number_after, product};
use crate::passes::Kernel;

const ALLOCATORS: [&str; 3] = ["T.alloc_buffer(", "T.sblock_alloc_buffer(", "T.allocate("];
const VIEW: &str = "T.handle_add_byte_offset(";
const ARENAS: [&str; 2] = ["buf_dyn_shmem", "buf_shmem"];

pub(super) fn is_merge(stage: &str) -> bool {
    stage.ends_with("MergeSharedMemoryAllocations")
}

fn words_in(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The name that a line binds, as in `a = …` or `with … as a:`.
fn bound_name(code: &str) -> Option<&str> {
    match code.strip_prefix("with ") {
        Some(rest) => words_in(rest.rsplit_once(" as ")?.1).next(),
        None => words_in(code).next(),
    }
}

/// `float16`, `float8_e4m3fn` or `float32x4`.
fn element_bits(data_type: &str) -> u64 {
    let lanes = data_type.rsplit_once('x').and_then(|(_, lanes)| lanes.parse().ok()).unwrap_or(1_u64);
    number_after(&format!(" {}", data_type.trim_start_matches(char::is_alphabetic)), " ")
        .unwrap_or(8)
        .saturating_mul(lanes)
}

/// `(T.int64(128), T.int64(64))` gives `(128, 64)`.
fn without_int64(code: &str) -> String {
    let mut parts = code.split("T.int64(");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        plain += &part.replacen(')', "", 1);
    }
    plain
}

/// From `left = T.alloc_buffer((128, 64), "float16", scope="shared.dyn")`. `None` if the line allocates no shared memory.
fn allocation_in(code: &str) -> Option<Result<Allocation, String>> {
    let (allocator, arguments) =
        ALLOCATORS.iter().find_map(|allocator| Some((allocator, code.split_once(allocator)?.1)))?;
    let mut quoted = arguments.split('"').skip(1).step_by(2);
    let is_shared = |scope: &str| scope.starts_with("shared") && scope != "shared.tmem";
    let first = quoted.next()?;
    // The default type is left out.
    let data_type = if is_shared(first) { "float32" } else { quoted.any(is_shared).then_some(first)? };
    let name = bound_name(code)?;
    let without_types = without_int64(arguments);
    let extents = without_types.trim_start_matches(['(', '[']).split([')', ']']).next()?.split(',');
    let extents = extents.map(str::trim).filter(|extent| !extent.is_empty());
    let Ok(shape) = extents.map(str::parse).collect::<Result<Vec<u64>, _>>() else {
        return Some(Err(format!("the size of `{name}` is not a constant")));
    };
    Some(Ok(Allocation {
        name: name.into(),
        operation: allocator.trim_end_matches('(').into(),
        bytes: bytes_of(product(&shape), element_bits(data_type)),
        is_static: arguments.contains("\"shared\""),
        shape,
        data_type: data_type.into(),
        ..Allocation::default()
    }))
}

fn allocations_in(lines: &[&str]) -> Result<Vec<Allocation>, String> {
    lines.iter().filter_map(|line| allocation_in(line.trim())).collect()
}

/// A buffer lives from its first use to its last, and through all of any loop that uses it.
fn find_lifetimes(allocations: &mut [Allocation], lines: &[&str], function: Range<usize>) {
    let mut buffers: FxHashMap<String, usize> =
        allocations.iter().enumerate().map(|(position, allocation)| (allocation.name.clone(), position)).collect();
    let mut outermost_loop = 0..0;
    for position in function.clone() {
        let code = lines[position].trim();
        if (code.starts_with("for ") || code.starts_with("while ")) && !outermost_loop.contains(&position) {
            outermost_loop = position..end_of_block(&lines[..function.end], position);
        }
        let used = Vec::from_iter(words_in(code).filter_map(|word| buffers.get(word).copied()));
        if code.contains("T.decl_buffer(") || code.contains("= T.Buffer(") {
            buffers.extend(bound_name(code).map(String::from).zip(used.last().copied()));
            continue;
        }
        if code.contains(VIEW) && code.contains(": T.handle(") || ALLOCATORS.iter().any(|name| code.contains(name)) {
            continue;
        }
        let live = if outermost_loop.contains(&position) { outermost_loop.clone() } else { position..position + 1 };
        for buffer in used {
            let allocation = &mut allocations[buffer];
            if allocation.uses.is_empty() {
                allocation.first_line = live.start as u32 + 1;
            }
            allocation.use_at(position as u32 + 1);
            allocation.last_line = live.end as u32;
        }
    }
    for allocation in allocations.iter_mut().filter(|allocation| allocation.uses.is_empty()) {
        (allocation.first_line, allocation.last_line) = (function.start as u32 + 1, function.end as u32);
    }
}

/// `before` is the same function in the pass's input.
fn buffers_of(own: &[&str], before: &[&str]) -> Result<(u64, Vec<Allocation>), String> {
    let merged = allocations_in(own)?;
    let total = merged.iter().map(|allocation| allocation.bytes).sum();
    let is_arena = |allocation: &Allocation| ARENAS.contains(&allocation.name.as_str());
    if !merged.iter().any(is_arena) || before.is_empty() {
        return Ok((total, merged));
    }
    let mut allocations = allocations_in(before)?;
    for allocation in &mut allocations {
        let declares_it = |code: &&str| bound_name(code) == Some(&allocation.name) && code.contains(VIEW);
        let view = own.iter().map(|line| line.trim()).find(declares_it);
        // Only the dynamic arena is known to start at 0.
        let in_arena = view.and_then(|code| code.split_once(VIEW)).filter(|(_, rest)| rest.starts_with(ARENAS[0]));
        allocation.offset = in_arena.and_then(|(_, rest)| number_after(&rest.replace("T.int64(", ""), ", "));
    }
    Ok((total, allocations))
}

/// By now the buffers are flat. The user's own shapes tell how many copies the pipeline made.
fn restore_shapes(allocations: &mut [Allocation], declared: &[Allocation]) {
    for allocation in allocations {
        let is_same = |other: &&Allocation| other.name == allocation.name && other.data_type == allocation.data_type;
        let mut namesakes = declared.iter().filter(is_same);
        let (Some(original), None) = (namesakes.next(), namesakes.next()) else { continue };
        if original.bytes > 0 && allocation.bytes % original.bytes == 0 {
            allocation.shape = original.shape.clone();
            allocation.copies = Some(allocation.bytes / original.bytes).filter(|copies| *copies > 1);
        }
    }
}

/// The host's function names its target too, inside the device's. Each prints its own keys in the alphabet's order.
fn target_in(lines: &[&str]) -> Option<String> {
    let attributes = lines.iter().find(|line| line.contains("T.target("))?;
    let value = |key: &str| Some(attributes.split_once(key)?.1.split('"').next()?.to_owned());
    value("\"arch\": \"").or_else(|| value("\"mcpu\": \""))
}

pub(super) fn functions_of(kernel: Kernel, stage: Option<usize>) -> Result<(usize, Document, Vec<Function>), String> {
    let merge = kernel.stages.iter().rposition(|stage| is_merge(&stage.name));
    let position = merge.filter(|merge| stage.is_none_or(|stage| stage == *merge));
    let position = position.ok_or("TileLang's shared memory is mapped only after `MergeSharedMemoryAllocations`")?;
    let stage = &kernel.stages[position];
    let text = stage.output.ok_or_else(|| format!("`{}` has no output", stage.name))?;
    let lines = kernel.open.lines(text);
    let before = stage.input.map(|input| kernel.open.lines(input)).unwrap_or_default();
    let functions_before = Language::Python.functions(&before);
    let first_text = kernel.stages.iter().find_map(|stage| stage.input.or(stage.output));
    let declared = first_text.and_then(|text| allocations_in(&kernel.open.lines(text)).ok()).unwrap_or_default();

    let mut functions = Vec::new();
    for span in Language::Python.functions(&lines) {
        let own = &lines[span.lines.clone()];
        if !own.iter().any(|line| line.contains("\"threadIdx.") && indentation(line) > 0) {
            continue;
        }
        let earlier = functions_before.iter().find(|function| function.name == span.name);
        let (total, mut allocations) =
            buffers_of(own, earlier.map_or(&[], |function| &before[function.lines.clone()]))?;
        if let [only] = &mut allocations[..] {
            only.offset = Some(0);
        }
        restore_shapes(&mut allocations, &declared);
        find_lifetimes(&mut allocations, &lines, span.lines.clone());
        functions.push(Function {
            name: span.name.into(),
            lines: span.lines.start as u32 + 1..=span.lines.end as u32,
            target: target_in(own),
            total_bytes: Some(total),
            static_bytes: allocations_in(own)?.iter().filter(|it| it.is_static).map(|it| it.bytes).sum(),
            allocations,
        });
    }
    if functions.is_empty() {
        return Err(format!("`{}` has no function for a GPU", kernel.name));
    }
    Ok((position, text, functions))
}
