//! Joins a kernel's TTGIR to its assembly. TTGIR says what was asked for, and the assembly what came of it.

use std::collections::BTreeMap;

use tilescope_model::{Frames, SourcePlace};

use super::instructions::{self, Instruction, Kind};
use super::ttgir::{self, Operation, Role};
use crate::kernels::{Jitted, sass};

/// One expression of the source, as inlined at one line of the kernel. Two loads on a line are two sites.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    /// In the kernel itself.
    pub line: SourcePlace,
    pub innermost: SourcePlace,
    /// SASS has none, so its instructions have sites of their own.
    column: u32,
}

#[derive(Default)]
pub(super) struct Site {
    pub operations: Vec<Operation>,
    pub instructions: Vec<Instruction>,
}

#[derive(Default)]
pub(super) struct Sites {
    pub all: BTreeMap<Position, Site>,
    pub has_ttgir: bool,
    /// Whether the sites' spills are all of the kernel's.
    pub has_spills: bool,
}

impl Sites {
    fn at(&mut self, frames: &Frames) -> Option<&mut Site> {
        let ((innermost, column), (line, _)) = (frames.first()?.clone(), frames.last()?.clone());
        Some(self.all.entry(Position { line, innermost, column }).or_default())
    }
}

impl Jitted<'_> {
    /// Returns `None` without assembly that names source lines.
    pub(super) fn sites(&self) -> Option<Sites> {
        let mut code = self.instructions("amdgcn").or_else(|| self.instructions("ptx"))?;
        let mut sites = Sites { has_spills: self.text("amdgcn").is_some(), ..Sites::default() };
        if let Some(mut machine_code) = self.instructions("sass") {
            let spills = sass::spill_lines(&self.lines("sass")?, &self.lines("ptx").unwrap_or_default());
            let is_spill = |line: usize| spills.as_ref().is_some_and(|spills| spills.binary_search(&line).is_ok());
            machine_code.retain(|instruction| instruction.kind != Kind::Spill(1) || is_spill(instruction.line));
            sites.has_spills = spills.is_some();
            code.retain(|instruction| instruction.kind != Kind::Matrix);
            code.extend(machine_code);
        }
        for instruction in code {
            if let Some(site) = sites.at(&instruction.frames) {
                site.instructions.push(instruction);
            }
        }
        if let Some(text) = self.text("ttgir") {
            let map = self.kernel.source_map(text);
            sites.has_ttgir = !map.is_empty();
            for operation in ttgir::read(&self.kernel.open.lines(text), &map) {
                if let Some(site) = sites.at(&operation.frames) {
                    site.operations.push(operation);
                }
            }
        }
        Some(sites)
    }

    fn instructions(&self, stage: &str) -> Option<Vec<Instruction>> {
        let text = self.text(stage)?;
        let map = self.kernel.source_map(text);
        (!map.is_empty()).then(|| instructions::read(&self.kernel.open.lines(text), text.language, &map))
    }
}

impl Site {
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Operation> + Clone {
        self.operations.iter().filter(move |operation| operation.role == role)
    }

    pub fn loads(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| matches!(operation.role, Role::Load | Role::AsyncLoad))
    }

    pub fn has(&self, role: Role) -> bool {
        self.with_role(role).next().is_some()
    }

    /// Pipelining puts copies of a load before its loop, one for each trip that it runs ahead.
    /// An asynchronous load without such copies may be run ahead by other warps or by hand, so nothing is said of it.
    pub fn pipeline_depth(&self) -> Option<u32> {
        let depth = self.loads().map(|load| load.depth).max().filter(|&depth| depth > 0)?;
        let copies = self.loads().take_while(|load| load.depth < depth).count();
        (copies > 0 || !self.has(Role::AsyncLoad)).then_some(copies as u32)
    }

    /// Whether a conversion here goes through shared memory, or one in a loop does. `None` if that cannot be told.
    ///
    /// Such a conversion both writes and reads. Other operations at this site may explain one of the two, or both.
    pub fn converts_through_shared(&self, only_in_loops: bool) -> Option<bool> {
        let mut conversions = self.with_role(Role::Conversion);
        if !conversions.clone().any(|conversion| conversion.depth > 0 || !only_in_loops) {
            return Some(false);
        }
        let needs_loop = only_in_loops && conversions.any(|conversion| conversion.depth == 0);
        let shows = |kind: Kind| {
            self.instructions.iter().any(|instruction| instruction.kind == kind && (instruction.in_loop || !needs_loop))
        };
        if !shows(Kind::SharedStore) || !shows(Kind::SharedLoad) {
            return Some(false);
        }
        let is_explained = self.has(Role::UsesScratch) || (self.has(Role::WritesShared) && self.has(Role::ReadsShared));
        (!is_explained).then_some(true)
    }
}
