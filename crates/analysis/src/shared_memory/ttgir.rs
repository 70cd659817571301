//! Triton's buffers: each `ttg.local_alloc` and, once the allocator has run, the scratch of conversions and reductions.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use tilescope_layouts::{Aliases, stored_elements};
use tilescope_model::{Document, Language};

use super::{Allocation, Function, bytes_of, number_after, product};
use crate::kernels::Jitted;
use crate::mlir::{ShapedType, shaped_type, split_operation, stored_bits};

const MEMDESC: &str = "!ttg.memdesc<";

/// The names of values, such as `%a` or `%loop#2`, in their order.
fn values_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('%').map(|(start, _)| {
        let is_past_name = |letter: char| !letter.is_alphanumeric() && !"_.$-#".contains(letter);
        let length = text[start + 1..].find(is_past_name).unwrap_or(text.len() - start - 1);
        &text[start..start + 1 + length]
    })
}

/// From `… -> !ttg.memdesc<4x64x128xf16, #shared, #smem, mutable>`. `None` if it is not understood.
fn allocation_in(code: &str, aliases: &Aliases) -> Option<Allocation> {
    let ShapedType { shape, element, layout } = shaped_type(code.rsplit_once(MEMDESC)?.1, aliases)?;
    Some(Allocation {
        bytes: bytes_of(stored_elements(layout, aliases, product(&shape))?, stored_bits(element)?),
        shape,
        data_type: element.into(),
        ..Allocation::default()
    })
}

#[derive(Default)]
struct Reader<'a> {
    allocations: Vec<Allocation>,
    /// For each value that is a buffer or a view of one, the buffers that it may stand for.
    views: FxHashMap<String, Vec<usize>>,
    /// The first line and the operation of each region that is open.
    open: Vec<(u32, &'a str)>,
    /// Each block's line, and what the branches to it pass for each of its arguments.
    labels: FxHashMap<&'a str, u32>,
    passed: FxHashMap<(&'a str, usize), Vec<usize>>,
    loops: Vec<RangeInclusive<u32>>,
}

impl<'a> Reader<'a> {
    fn buffers_of(&self, text: &str) -> Vec<usize> {
        let mut buffers = Vec::from_iter(values_in(text).filter_map(|value| self.views.get(value)).flatten().copied());
        buffers.sort_unstable();
        buffers.dedup();
        buffers
    }

    fn read_label(&mut self, code: &'a str, line: u32) {
        let label = code.split(['(', ':']).next().unwrap_or(code);
        self.labels.insert(label, line);
        for (position, argument) in values_in(code).enumerate() {
            self.views.insert(argument.into(), self.passed.remove(&(label, position)).unwrap_or_default());
        }
    }

    fn read_branch(&mut self, operands: &'a str, line: u32) {
        for (start, _) in operands.match_indices('^') {
            let target = &operands[start..];
            let (label, rest) = target.split_at(target.find(['(', ',', ' ']).unwrap_or(target.len()));
            self.loops.extend(self.labels.get(label).map(|first| *first..=line));
            let arguments = rest.strip_prefix('(').and_then(|list| list.split(" : ").next()).unwrap_or("");
            for (position, value) in values_in(arguments).enumerate() {
                let buffers = self.buffers_of(value);
                self.passed.entry((label, position)).or_default().extend(buffers);
            }
        }
    }

    /// A loop's carried values, and its results, stand for what they started as.
    fn read_carries(&mut self, results: &str, operands: &str) {
        let carries = operands.split_once("iter_args(").and_then(|(_, rest)| rest.split(')').next()).unwrap_or("");
        let result = values_in(results).next().unwrap_or("");
        for (position, (carry, first)) in carries.split(", ").filter_map(|pair| pair.split_once(" = ")).enumerate() {
            let buffers = self.buffers_of(first);
            let result = if results.contains(':') { format!("{result}#{position}") } else { result.into() };
            self.views.insert(result, buffers.clone());
            self.views.insert(carry.into(), buffers);
        }
    }

    fn add_scratch(&mut self, code: &str, operation: &str, lines: [u32; 2]) {
        let Some(bytes) = number_after(code, "allocation.size = ") else { return };
        self.allocations.push(Allocation {
            name: format!("scratch of {}", operation.rsplit('.').next().unwrap_or(operation)),
            operation: operation.into(),
            shape: vec![bytes],
            data_type: "i8".into(),
            bytes,
            offset: number_after(code, "allocation.offset = "),
            first_line: lines[0],
            last_line: lines[1],
            ..Allocation::default()
        });
    }

    fn close_region(&mut self, code: &'a str, line: u32) {
        let Some((first, operation)) = self.open.pop() else { return };
        if code.ends_with('{') {
            return self.open.push((first, operation));
        }
        if matches!(operation, "scf.for" | "scf.while") {
            self.loops.push(first..=line);
        }
        self.add_scratch(code, operation, [first, line]);
    }

    fn read_operation(&mut self, code: &'a str, line: u32, aliases: &Aliases) -> Result<(), String> {
        let (results, operation, operands) = split_operation(code);
        // A loop declares its counter and carried values with `%name = …`, and an earlier loop may have had those names.
        for (end, _) in operands.match_indices(" = ") {
            self.views.remove(operands[..end].rsplit([' ', '(']).next().unwrap_or(""));
        }
        let used = self.buffers_of(operands);
        for buffer in &used {
            self.allocations[*buffer].use_at(line);
        }
        for result in values_in(results) {
            self.views.remove(result);
        }
        let result = values_in(results).next().unwrap_or("");
        match operation {
            "ttg.local_alloc" => {
                let allocation =
                    allocation_in(code, aliases).ok_or(format!("the type on line {line} is not understood"))?;
                self.views.insert(result.into(), vec![self.allocations.len()]);
                self.allocations.push(Allocation {
                    name: result.into(),
                    operation: operation.into(),
                    offset: number_after(code, "allocation.offset = "),
                    first_line: line,
                    last_line: line,
                    ..allocation
                });
            }
            "scf.for" => self.read_carries(results, operands),
            "cf.br" | "cf.cond_br" => self.read_branch(operands, line),
            _ if operation.starts_with("ttg.memdesc_") || operation == "arith.select" => {
                self.note_copies(operation, operands);
                self.views.insert(result.into(), used);
            }
            _ => self.add_scratch(code, operation, [line, line]),
        }
        if code.ends_with('{') {
            self.open.push((line, operation));
        }
        Ok(())
    }

    /// A pipelined buffer is indexed by its first axis, which counts its copies.
    fn note_copies(&mut self, operation: &str, operands: &str) {
        let Some(name) = values_in(operands).next() else { return };
        let Some(&[buffer]) = self.views.get(name).map(Vec::as_slice) else { return };
        let allocation = &mut self.allocations[buffer];
        let is_indexing = matches!(operation, "ttg.memdesc_index" | "ttg.memdesc_subview");
        if is_indexing && allocation.name == name && allocation.copies.is_none() && allocation.shape.len() > 1 {
            allocation.copies = Some(allocation.shape.remove(0));
        }
    }

    /// What was made before a loop and is used in it must last for all its trips.
    fn finish(mut self) -> Vec<Allocation> {
        self.loops.sort_by_key(|lines| *lines.end());
        for allocation in &mut self.allocations {
            for lines in &self.loops {
                if allocation.first_line < *lines.start() && lines.contains(&allocation.last_line) {
                    allocation.last_line = *lines.end();
                }
            }
        }
        self.allocations
    }
}

fn read_entry(lines: &[&str]) -> Result<Function, String> {
    let aliases = Aliases::of(lines);
    let functions = Language::Mlir.functions(lines);
    let entry = functions.iter().find(|function| lines[function.lines.start].contains(" public "));
    let entry = entry.or(functions.first()).ok_or("it has no whole function")?;
    let mut reader = Reader::default();
    for position in entry.lines.clone().skip(1) {
        let (code, line) = (lines[position].trim(), position as u32 + 1);
        if code.starts_with('^') {
            reader.read_label(code, line);
        } else if code.starts_with('}') {
            reader.close_region(code, line);
        } else {
            reader.read_operation(code, line, &aliases)?;
        }
    }
    let module = lines.iter().find(|line| line.starts_with("module ")).unwrap_or(&"");
    Ok(Function {
        name: entry.name.into(),
        lines: entry.lines.start as u32 + 1..=entry.lines.end as u32,
        target: module.split_once("ttg.target = \"").and_then(|(_, rest)| rest.split('"').next()).map(String::from),
        total_bytes: number_after(module, "ttg.shared = "),
        static_bytes: 0,
        allocations: reader.finish(),
    })
}

pub(super) fn functions_of(jitted: Jitted, stage: Option<usize>) -> Result<(usize, Document, Vec<Function>), String> {
    let kernel = jitted.kernel;
    let with_text = || kernel.stages.iter().enumerate().filter(|(_, stage)| stage.output.is_some());
    let allocator =
        with_text().find(|(_, stage)| stage.name.starts_with("Allocate") && stage.name.contains("SharedMemory"));
    let usual = allocator.or_else(|| with_text().find(|(_, stage)| stage.name == "ttgir" && stage.depth == 0));
    let Some(position) = stage.or(usual.map(|(position, _)| position)) else {
        return Err(format!("a map of shared memory needs the TTGIR, and `{}` has none", kernel.name));
    };
    let not_ttgir = || "that stage is not in TTGIR".to_owned();
    let text = kernel.stages.get(position).and_then(|stage| stage.output).ok_or_else(not_ttgir)?;
    let lines = kernel.open.lines(text);
    if text.language != Language::Mlir || !lines.iter().any(|line| line.contains("tt.func ")) {
        return Err(not_ttgir());
    }
    let mut function = read_entry(&lines).map_err(|cause| format!("in the TTGIR of `{}`, {cause}", kernel.name))?;
    function.total_bytes = function.total_bytes.or(jitted.shared_bytes());
    function.target = function.target.or(jitted.target());
    Ok((position, text, vec![function]))
}
