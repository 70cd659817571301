//! Registers and spills, from NVIDIA's machine code as `nvdisasm` or Triton prints it.

use crate::source_maps::ptx_line_in;

const MAX_REGISTERS: u64 = 255;
/// `ptxas` takes this many registers above the highest that the code uses.
const RESERVED_REGISTERS: u64 = 2;

pub(super) struct Instruction<'a> {
    pub is_predicated: bool,
    /// `LDG` in `LDG.E.128`.
    pub name: &'a str,
    /// `E.128` in `LDG.E.128`.
    modifiers: &'a str,
    pub operands: &'a str,
}

impl<'a> Instruction<'a> {
    /// Reads `/*0100*/ @!P0 LDG.E.128 R8, [R2.64] ;`. Triton prints control codes in place of the address.
    pub fn parse(line: &'a str) -> Option<Instruction<'a>> {
        let (code, _) = line.trim_start().split_once(';')?;
        if code.starts_with('.') || code.starts_with("//") {
            return None;
        }
        let (_, mut rest) = first_word(code);
        let is_predicated = rest.starts_with('@');
        if is_predicated {
            (_, rest) = first_word(rest);
        }
        let (opcode, operands) = first_word(rest);
        let (name, modifiers) = opcode.split_once('.').unwrap_or((opcode, ""));
        Some(Instruction { is_predicated, name, modifiers, operands })
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.split('.').any(|own| own == modifier)
    }

    /// How many registers in a row an operand stands for. Only the first of them is named.
    fn width(&self, position: usize, operand: &str) -> u64 {
        if operand.contains(".64") || operand.contains(".F32x2") {
            return 2;
        }
        if operand.contains('[') {
            return 1;
        }
        match self.name {
            "LDSM" | "STSM" if self.has("4") => 4,
            "LDSM" | "STSM" if self.has("2") => 2,
            "LDTM" | "STTM" => {
                let mut repeats = self.modifiers.split('.').filter_map(|own| own.strip_prefix('x')?.parse::<u8>().ok());
                repeats.next().map_or(1, u64::from)
            }
            "DADD" | "DMUL" | "DFMA" | "DSETP" => 2,
            "CS2R" if !self.has("32") => 2,
            "IMAD" if self.has("WIDE") && position == 0 => 2,
            // A load or store of 256 bits names two groups of four.
            _ if self.has("128") || self.has("256") => 4,
            _ if self.has("64") => 2,
            _ => 1,
        }
    }

    /// One more than the number of the highest register that it touches.
    fn registers_needed(&self) -> u64 {
        let mut needed = 0;
        for (position, operand) in self.operands.split(',').enumerate() {
            for word in operand.split(|letter: char| !letter.is_ascii_alphanumeric()) {
                if let Some(number) = word.strip_prefix('R').and_then(|digits| digits.parse::<u8>().ok()) {
                    needed = needed.max(u64::from(number) + self.width(position, operand));
                }
            }
        }
        needed
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// The registers that each thread starts with.
pub(super) fn registers(sass: &[&str], ptx: &[&str]) -> Option<u64> {
    // `nvdisasm` states the count before sm_90, though TritonParse cuts that line off.
    let stated = sass.iter().find_map(|line| line.split_once("SHI_REGISTERS=")?.1.split('"').next()?.parse().ok());
    if stated.is_some() {
        return stated;
    }
    let mut needed = None;
    for instruction in sass.iter().filter_map(|line| Instruction::parse(line)) {
        // Specialised warps trade registers as they run, starting from the limit that the PTX sets.
        if instruction.name == "USETMAXREG" {
            let limit: u64 = ptx.iter().find_map(|line| line.trim().strip_prefix(".maxnreg")?.trim().parse().ok())?;
            return Some(limit.min(MAX_REGISTERS));
        }
        needed = needed.max(Some(instruction.registers_needed()));
    }
    Some((needed? + RESERVED_REGISTERS).min(MAX_REGISTERS))
}

/// The lines, from 0, of the stores to the stack that the PTX did not ask for. The others fill a local array.
pub(super) fn spill_lines(sass: &[&str], ptx: &[&str]) -> Option<Vec<usize>> {
    let has_arrays = local_array_bytes(ptx) > 0;
    let mut origin = None;
    let mut spills = None;
    for (at, line) in sass.iter().enumerate() {
        origin = ptx_line_in(line).or(origin);
        let Some(instruction) = Instruction::parse(line) else { continue };
        let lines = spills.get_or_insert_with(Vec::new);
        if instruction.name != "STL" {
            continue;
        }
        // Without the PTX's lines, the two kinds of store cannot be told apart.
        if !has_arrays || !ptx.get(origin?)?.contains("st.local") {
            lines.push(at);
        }
    }
    spills
}

/// The most stack that the arrays such as `.local .align 8 .b8 __local_depot1[40];` can take.
pub(super) fn local_array_bytes(ptx: &[&str]) -> u64 {
    const MAX_ALIGNMENT: u64 = 16;
    let size = |line: &&str| {
        let (_, rest) = line.trim_start().strip_prefix(".local")?.split_once('[')?;
        let bytes: u32 = rest.split_once(']')?.0.parse().ok()?;
        Some(u64::from(bytes).next_multiple_of(MAX_ALIGNMENT))
    };
    ptx.iter().filter_map(size).sum()
}
