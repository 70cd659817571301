//! The instructions of PTX, SASS and AMDGCN that a report counts.

use tilescope_model::{Frames, Language, SourceMap};

use super::loops::{Flow, lines_in_loops};
use crate::kernels::sass;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// These three reach global memory, with so many bits for one thread.
    Load(u32),
    Store(u32),
    Atomic(u32),
    /// The copy engine (TMA) moves a whole tile.
    TileLoad,
    TileStore,
    Matrix,
    SharedLoad,
    SharedStore,
    /// It counts for so many of the kernel's `spills`.
    Spill(u64),
    /// AMD's GPUs first spill to spare registers of another kind, which costs little.
    SpillToRegister,
    Reload,
}

pub(super) struct Instruction {
    /// From 0.
    pub line: usize,
    pub kind: Kind,
    /// Its own place or, if the compiler gave it none, that of the nearest instruction before it.
    pub frames: Frames,
    pub in_loop: bool,
}

pub(super) fn read(lines: &[&str], language: Language, map: &SourceMap) -> Vec<Instruction> {
    let parse = match language {
        Language::Ptx => ptx_line,
        Language::Sass => sass_line,
        _ => amdgcn_line,
    };
    let (flow, kinds): (Vec<Flow>, Vec<Option<Kind>>) = lines.iter().map(|line| parse(line.trim())).unzip();
    let in_loops = lines_in_loops(&flow);
    let mut instructions = Vec::new();
    for (line, kind) in kinds.into_iter().enumerate() {
        let Some(kind) = kind else { continue };
        let Some((_, frames)) = map.range(..=line as u32 + 1).next_back().or(map.first_key_value()) else { break };
        instructions.push(Instruction { line, kind, frames: frames.clone(), in_loop: in_loops[line] });
    }
    instructions
}

fn label(code: &str) -> Option<Flow<'_>> {
    code.split_whitespace().next()?.strip_suffix(':').map(Flow::Label)
}

fn ptx_line(line: &str) -> (Flow<'_>, Option<Kind>) {
    let code = line.split("//").next().unwrap_or_default().trim_start_matches(['{', ' ', '\t']);
    let is_conditional = code.starts_with('@');
    let mut words = code.split([' ', '\t', ';']).filter(|word| !word.is_empty()).skip(is_conditional.into());
    let opcode = words.next().unwrap_or_default();
    let flow = match opcode {
        // Inline assembly has small loops that wait, and each copy of one has the same label.
        "bra" | "bra.uni" => match words.next().filter(|label| label.starts_with('$')) {
            Some(label) => Flow::Jump { label, is_conditional },
            None => Flow::Next,
        },
        "ret" | "exit" if !is_conditional => Flow::Exit,
        _ => label(code).unwrap_or(Flow::Next),
    };
    (flow, ptx_kind(opcode, code))
}

fn ptx_kind(opcode: &str, code: &str) -> Option<Kind> {
    let (name, modifiers) = opcode.split_once('.')?;
    let space = modifiers.split(['.', ':']).find(|modifier| ["global", "shared"].contains(modifier));
    Some(match (name, space) {
        ("ld" | "ldu", Some("global")) => Kind::Load(ptx_bits(modifiers)?),
        ("st", Some("global")) => Kind::Store(ptx_bits(modifiers)?),
        ("atom" | "red", Some("global")) => Kind::Atomic(ptx_bits(modifiers)?),
        ("ld", Some("shared")) | ("ldmatrix", _) => Kind::SharedLoad,
        ("st", Some("shared")) | ("stmatrix", _) => Kind::SharedStore,
        // A copy names where it goes first.
        ("cp", Some("global")) if modifiers.contains("bulk") && !modifiers.contains("prefetch") => Kind::TileStore,
        ("cp", Some("shared")) if modifiers.contains("bulk") && modifiers.contains("global") => Kind::TileLoad,
        ("cp", Some("shared")) if modifiers.contains("global") => {
            let size = code.split([',', ';']).nth(2)?.trim();
            let bytes = size.strip_prefix("0x").map_or(size.parse(), |digits| u8::from_str_radix(digits, 16)).ok()?;
            Kind::Load(u32::from(bytes) * 8)
        }
        ("mma", _) => Kind::Matrix,
        ("wgmma" | "tcgen05", _) if modifiers.starts_with("mma") => Kind::Matrix,
        _ => return None,
    })
}

/// `v4.b32` is 128, and `f16x2` is 32.
fn ptx_bits(modifiers: &str) -> Option<u32> {
    let number = |digits: &str| digits.parse::<u8>().ok().map(u32::from);
    let lanes = modifiers.split('.').find_map(|modifier| number(modifier.strip_prefix('v')?)).unwrap_or(1);
    let element = modifiers.split('.').find_map(|modifier| {
        let size = modifier.strip_prefix(['b', 'f', 's', 'u'])?.trim_start_matches('f');
        let (bits, packed) = size.split_once('x').unwrap_or((size, "1"));
        Some(number(bits)? * number(packed)?)
    })?;
    Some(lanes * element)
}

/// Widths are taken from the PTX, whose places have columns.
fn sass_line(line: &str) -> (Flow<'_>, Option<Kind>) {
    let Some(instruction) = sass::Instruction::parse(line) else {
        return (label(line).unwrap_or(Flow::Next), None);
    };
    let is_conditional = instruction.is_predicated || instruction.operands.contains(',') || instruction.has("DIV");
    match instruction.name {
        "BRA" => {
            let target = instruction.operands.rsplit([' ', '(']).find(|word| !word.is_empty()).unwrap_or_default();
            (Flow::Jump { label: target.trim_end_matches(')'), is_conditional }, None)
        }
        "EXIT" | "RET" if !is_conditional => (Flow::Exit, None),
        "STL" => (Flow::Next, Some(Kind::Spill(1))),
        "LDL" => (Flow::Next, Some(Kind::Reload)),
        name => (Flow::Next, name.ends_with("MMA").then_some(Kind::Matrix)),
    }
}

fn amdgcn_line(line: &str) -> (Flow<'_>, Option<Kind>) {
    let (code, comment) = line.split_once(';').unwrap_or((line, ""));
    let mut words = code.split_whitespace();
    let opcode = words.next().unwrap_or_default();
    let is_conditional = opcode.starts_with("s_cbranch_");
    let flow = if is_conditional || opcode == "s_branch" {
        Flow::Jump { label: words.next().unwrap_or_default(), is_conditional }
    } else if opcode == "s_endpgm" {
        Flow::Exit
    } else {
        label(code).unwrap_or(Flow::Next)
    };
    (flow, amdgcn_kind(opcode, comment.trim()))
}

fn amdgcn_kind(opcode: &str, comment: &str) -> Option<Kind> {
    // Older GPUs spill with buffer instructions, so only the comment tells, as in `16-byte Folded Spill`.
    if let Some(bytes) = comment.strip_suffix("-byte Folded Spill") {
        return Some(Kind::Spill(bytes.parse::<u16>().ok()?.div_ceil(4).into()));
    }
    if comment.ends_with("Folded Reload") {
        return Some(Kind::Reload);
    }
    if opcode == "v_writelane_b32" || (opcode == "v_accvgpr_write_b32" && comment == "Reload Reuse") {
        return Some(Kind::SpillToRegister);
    }
    let (family, rest) = opcode.split_once('_')?;
    let (action, size) = rest.split_once('_')?;
    Some(match (family, action) {
        ("buffer" | "global" | "flat", "load") => Kind::Load(amdgcn_bits(size)?),
        ("buffer" | "global" | "flat", "store") => Kind::Store(amdgcn_bits(size)?),
        ("buffer" | "global" | "flat", "atomic") => {
            Kind::Atomic(if size.ends_with("x2") || size.ends_with("64") { 64 } else { 32 })
        }
        ("tensor", "load") => Kind::TileLoad,
        ("tensor", "store") => Kind::TileStore,
        ("v", "mfma" | "smfmac" | "wmma" | "swmmac") => Kind::Matrix,
        ("ds", _) if action.starts_with("read") || action.starts_with("load") => Kind::SharedLoad,
        ("ds", _) if action.starts_with("write") || action.starts_with("store") => Kind::SharedStore,
        _ => return None,
    })
}

/// CDNA writes `ushort` and `dwordx4`, and RDNA `u16` and `b128`.
fn amdgcn_bits(size: &str) -> Option<u32> {
    size.split('_').find_map(|word| match word {
        "byte" | "ubyte" | "sbyte" => Some(8),
        "short" | "ushort" | "sshort" => Some(16),
        "dword" => Some(32),
        _ => match word.strip_prefix("dwordx") {
            Some(count) => Some(32 * u32::from(count.parse::<u8>().ok()?)),
            None => word.strip_prefix(['b', 'u', 'i'])?.parse().ok(),
        },
    })
}
