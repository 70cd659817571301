//! NVIDIA's binary, an ELF file. Its section `.nv.info` states the registers and the stack of each function.

use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use tilescope_model::{Code, CubinUsage, Finding};

/// A record of this format has a length, and then that many bytes. All others take four bytes in all.
const SIZED_FORMAT: u8 = 4;
const REGISTER_COUNT: u8 = 0x2f;
const FRAME_SIZE: u8 = 0x11;

/// Triton's cubin has one kernel, whose figures cover the functions that it calls.
pub(in crate::producers) fn read_cubin(bytes: &[u8]) -> Option<CubinUsage> {
    let sections = FileHeader64::<LittleEndian>::parse(bytes).ok()?.sections(LittleEndian, bytes).ok()?;
    let (_, section) = sections.section_by_name(LittleEndian, b".nv.info")?;
    let mut records = section.data(LittleEndian, bytes).ok()?;
    let mut registers = None;
    let mut stack_bytes = None;
    while let Some((&[format, attribute, low, high], rest)) = records.split_first_chunk() {
        let length = if format == SIZED_FORMAT { u16::from_le_bytes([low, high]) } else { 0 };
        let (payload, rest) = rest.split_at_checked(length.into())?;
        records = rest;
        // The number follows the index of the function's symbol.
        let number = payload.last_chunk().map(|&number| u32::from_le_bytes(number));
        match attribute {
            REGISTER_COUNT => registers = registers.max(number),
            FRAME_SIZE => stack_bytes = stack_bytes.max(number),
            _ => {}
        }
    }
    Some(CubinUsage { registers: registers?, stack_bytes: stack_bytes? })
}

pub(in crate::producers) fn unreadable_cubin() -> Finding {
    Finding::new(Code::InvalidRecords, "The cubin cannot be read, so its count of registers was left out.")
}
