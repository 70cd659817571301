//! The runtime with its settings, and the text by which a probe names its block.

use memchr::memmem;

use crate::Block;
use crate::insertions::Insertions;
use crate::syntax::{Parsed, descendants};

/// The pass for Deeploy and compiled kernels use it too.
pub const RUNTIME: &str = include_str!("probes.h");
const BOM: &[u8] = b"\xEF\xBB\xBF";
const HEADERS_WITH_COUNTER: [&str; 4] = ["DeeployMath.h", "DeeployPULPMath.h", "DeeploySnitchMath.h", "CycleCounter.h"];
/// Events, where blocks may run any number of times.
const DEFAULT_CAPACITY: u32 = 4096;
/// The inferences that fit the buffer until a manual report.
const MANUAL_RUNS: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counter {
    #[default]
    Platform,
    X86_64,
    Aarch64,
    CortexM,
    Riscv,
    Posix,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub counter: Counter,
    pub is_manual: bool,
    pub in_deeploy_style: bool,
    pub is_simulated: bool,
    pub capacity: Option<u32>,
    /// How many, and the C that gives the number of this one.
    pub cores: Option<(u32, String)>,
    /// What the report calls the file.
    pub file_name: String,
}

/// FNV-1a, by which a report finds its source again. Line ends do not count, as a checkout may change them.
pub fn fingerprint(original: &[u8]) -> u32 {
    original
        .iter()
        .filter(|it| **it != b'\r')
        .fold(0x811C_9DC5, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}

fn escaped(text: &str, kept: &str, escape: fn(u8) -> String) -> String {
    text.bytes()
        .map(|it| {
            if it.is_ascii_alphanumeric() || kept.as_bytes().contains(&it) { char::from(it).into() } else { escape(it) }
        })
        .collect()
}

pub(crate) fn percent_encoded(text: &str) -> String {
    escaped(text, "_-.", |it| format!("%{it:02X}"))
}

/// The name in the probes that a file has already, still encoded.
pub(crate) fn recorded_name(text: &[u8]) -> Option<String> {
    let definition = text[memmem::find(text, b"#define TILESCOPE_SOURCE \"")?..].split(|it| *it == b'"').nth(1)?;
    Some(String::from_utf8_lossy(definition).rsplit(' ').next()?.into())
}

/// A string literal of C. Nothing in it can end a comment, or make a trigraph.
pub fn c_string(text: &str) -> String {
    let kept = " !#$%&'()+,-./:;<=>@[]^_`{|}~";
    format!("\"{}\"", escaped(text, kept, |byte| if byte == b'\n' { "\\n".into() } else { format!("\\{byte:03o}") }))
}

impl Settings {
    /// `blocks` is their number, if each runs once.
    pub(crate) fn capacity(&self, blocks: Option<usize>) -> u32 {
        let exact = blocks.map(|it| 2 * (it as u32 + 1) * if self.is_manual { MANUAL_RUNS } else { 1 });
        self.capacity.or(exact).unwrap_or(DEFAULT_CAPACITY)
    }

    /// Of the buffers, where a pointer has this many.
    pub fn bytes(&self, capacity: u32, pointer: u64) -> u64 {
        let time = if matches!(self.counter, Counter::Platform | Counter::CortexM) { 4 } else { 8 };
        let texts = 12_u64.next_multiple_of(pointer) + u64::from(capacity) * pointer;
        (texts.next_multiple_of(time) + u64::from(capacity) * time).next_multiple_of(pointer)
            * self.cores.as_ref().map_or(1, |it| it.0.into())
    }

    pub(crate) fn text_of(&self, number: usize, Block { name, op, first_line, last_line }: &Block) -> String {
        match self.in_deeploy_style {
            // A reader takes the last word before `took`.
            true => c_string(&format!(" {}", name.replace([' ', '\t', ']'], "_"))),
            false => c_string(&format!(
                " {number}:{first_line}:{last_line}:{}:{} ;\n",
                percent_encoded(op.as_deref().unwrap_or_default()),
                percent_encoded(name)
            )),
        }
    }

    pub(crate) fn insert_runtime(
        &self,
        insertions: &mut Insertions,
        at: usize,
        parsed: &Parsed,
        capacity: u32,
        name: &str,
    ) {
        let at = if at == 0 && parsed.text.starts_with(BOM) { BOM.len() } else { at };
        let has = |text: &str| memmem::find(&parsed.text[..at], text.as_bytes()).is_some();
        // A second declaration may clash with the first: `unsigned int` is not `uint32_t` everywhere.
        let is_declared = descendants(parsed.root()).take_while(|it| it.start_byte() < at).any(|it| match it.kind() {
            "identifier" => parsed.of(it) == "getCycles",
            "preproc_include" => HEADERS_WITH_COUNTER.iter().any(|name| parsed.of(it).contains(name)),
            _ => false,
        });
        let counter = ["", "COUNTER_X86_64", "COUNTER_AARCH64", "COUNTER_CORTEX_M", "COUNTER_RISCV", "COUNTER_POSIX"]
            [self.counter as usize];
        let switches = [
            (counter, !counter.is_empty()),
            ("MANUAL", self.is_manual),
            ("STYLE_DEEPLOY", self.in_deeploy_style),
            ("HAS_GETCYCLES", is_declared),
        ];
        let provenance = if self.is_simulated { "simulated" } else { "recorded" };
        let source = c_string(&format!("{provenance} {:x} {name}", fingerprint(parsed.text)));
        let mut settings = vec![("SOURCE", format!(" {source}")), ("CAPACITY", format!(" {capacity}"))];
        settings.extend(switches.into_iter().filter(|it| it.1).map(|it| (it.0, String::new())));
        settings.extend(
            self.cores
                .iter()
                .flat_map(|(count, core)| [("CORES", format!(" {count}")), ("CORE", format!("() ({core})"))]),
        );
        let definitions = String::from_iter(
            settings
                .iter()
                .map(|(name, value)| format!("#ifndef TILESCOPE_{name}\n#define TILESCOPE_{name}{value}\n#endif\n")),
        );
        // The compiler's messages and `__LINE__` stay as they were.
        let resume = |at| {
            if has("#line") || has("\n# 1 \"") { String::new() } else { format!("#line {}\n", parsed.line_at(at)) }
        };
        if self.counter == Counter::Posix && !has("_SOURCE") {
            let start = if parsed.text.starts_with(BOM) { BOM.len() } else { 0 };
            insertions.open(start, format!("\n#if defined __STRICT_ANSI__ && !defined _POSIX_C_SOURCE\n#define _POSIX_C_SOURCE 199309L\n#endif\n{}", resume(start)));
        }
        insertions.open(at, format!("\n{definitions}{RUNTIME}{}", resume(at)));
    }
}
