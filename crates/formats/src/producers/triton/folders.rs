//! Triton's cache and `TRITON_KERNEL_DUMP`: a folder for each kernel, with a file for each stage.

use std::collections::BTreeMap;
use std::path::Path;

use tilescope_model::{Build, Compilation, CubinUsage, Document, Failure, Finding, JitKernel, Language, Status, Texts};

use super::cubin::{read_cubin, unreadable_cubin};
use super::interning::{Interner, split};
use super::{interleave, renamed, stages, warps};
use crate::dumps::{conclude, dump_text, location};
use crate::file_names::plain_name;
use crate::producer::BuildFiles;
use crate::{Result, Source};

const BINARIES: [&str; 7] = ["cubin", "hsaco", "so", "npubin", "spv", "bc", "o"];

pub(in crate::producers) fn read_folders(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let mut reader = Reader { texts: Texts::default(), interner: Interner::default(), findings };
    let mut kernels = BTreeMap::new();
    let mut renamed_files = Vec::new();
    for source in &files.stages {
        let file = plain_name(source.path());
        match stem(&file).zip(source.path().parent()) {
            Some((name, folder)) if stages::language_of(&file) != Language::Text => {
                kernels.insert((name.to_owned(), folder), source);
            }
            _ => renamed_files.push(source),
        }
    }
    let mut compilations = Vec::new();
    for ((name, folder), known) in kernels {
        compilations.push(reader.kernel(&name, folder, known));
    }
    for source in renamed_files {
        compilations.extend(reader.renamed_kernel(source));
    }
    let mut build = Build { compilations, texts: reader.texts, values: reader.interner.values, ..Build::default() };
    warps::restore_warp_options(&mut build);
    interleave::add_passes(&mut build, files, |_| false, findings);
    conclude(&mut build);
    Ok(build)
}

fn stem(file: &str) -> Option<&str> {
    Some(file.rsplit_once('.')?.0)
}

/// A kernel's files by name, the binaries included.
fn files_of(name: &str, folder: &Path, known: &Source) -> BTreeMap<String, Source> {
    let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut sources = BTreeMap::new();
    for entry in listed.read_dir().into_iter().flatten().flatten() {
        let path = folder.join(entry.file_name());
        let file = plain_name(&path);
        if stem(&file) == Some(name) && !file.ends_with(".py") {
            sources.extend(known.beside(&path).ok().map(|source| (file, source)));
        }
    }
    sources
}

struct Reader<'a> {
    texts: Texts,
    interner: Interner,
    findings: &'a mut Vec<Finding>,
}

impl Reader<'_> {
    fn kernel(&mut self, name: &str, folder: &Path, known: &Source) -> Compilation {
        let sources = files_of(name, folder, known);
        let mut documents = Vec::new();
        let mut jit = JitKernel::default();
        for (file, source) in &sources {
            let ending = stages::ending(file);
            if ending == "cubin" {
                jit.cubin = self.cubin(source);
            }
            if BINARIES.contains(&ending) {
                continue;
            }
            let Some(text) = dump_text(source, self.findings) else { continue };
            if ending != "json" {
                documents.push((file.clone(), self.texts.add(&text, stages::language_of(file))));
                continue;
            }
            match split(&text) {
                Ok(fields) => jit.metadata = Some(self.interner.object(fields, 0)),
                Err(error) => self.findings.push(source.error(error).to_finding()),
            }
        }
        self.add_signature(&mut jit, &documents);
        let has = |ending: &str| sources.contains_key(&format!("{name}.{ending}"));
        let is_cached = has("source") || has("json");
        let stated = jit.metadata.and_then(|metadata| self.interner.values.parsed(metadata, "hash"));
        jit.hash = stated.or_else(|| hash_in(&plain_name(folder)).filter(|_| is_cached));
        let mut kernel = stages::compilation(name.to_owned(), documents, jit, &self.interner.values, &self.texts);
        for stage in &mut kernel.stages {
            stage.location = sources.get(&format!("{name}.{}", stage.name)).and_then(|source| location(source, None));
        }
        if has("source") && !has("json") {
            let phase = kernel.stages.last().map_or("source", |stage| &stage.name).to_owned();
            let message = format!("It got as far as `{phase}`. Triton's cache does not save the reason.");
            kernel.status = Status::Failed;
            kernel.error = Some(Failure { phase, message, traceback: None });
        }
        kernel
    }

    /// Its name says nothing, so no file beside it is taken for another of its stages.
    fn renamed_kernel(&mut self, source: &Source) -> Option<Compilation> {
        let text = dump_text(source, self.findings)?;
        let name = renamed::kernel_name(&text).map_or_else(|| plain_name(source.path()), str::to_owned);
        let file = format!("{name}.{}", renamed::stage_of_text(&text).unwrap_or("ttir"));
        let document = self.texts.add(&text, stages::language_of(&file));
        let mut kernel =
            stages::compilation(name, vec![(file, document)], JitKernel::default(), &self.interner.values, &self.texts);
        kernel.stages[0].location = location(source, None);
        Some(kernel)
    }

    fn cubin(&mut self, source: &Source) -> Option<CubinUsage> {
        let usage = source.bytes().ok().as_deref().and_then(read_cubin);
        if usage.is_none() {
            self.findings.push(unreadable_cubin().in_file(source.path()));
        }
        usage
    }

    fn add_signature(&mut self, jit: &mut JitKernel, documents: &[(String, Document)]) {
        let ttir = documents.iter().find(|(file, _)| file.ends_with(".ttir"));
        let signature = ttir.and_then(|&(_, document)| signature(&self.texts.lines(document)));
        if let Some((metadata, signature)) = jit.metadata.zip(signature) {
            let signature = self.interner.value(&signature, 1, true);
            jit.metadata = Some(self.interner.values.with_field(metadata, "signature", signature));
        }
    }
}

/// The types of the entry's parameters, as a JSON object. They are all that a cache tells of a kernel's arguments.
fn signature(ttir: &[&str]) -> Option<String> {
    let heading = ttir.iter().find(|line| line.contains("tt.func public"))?;
    let parameters = heading.split('%').skip(1).filter_map(|parameter| {
        let (name, rest) = parameter.split_once(": ")?;
        let own = rest.split([' ', ',', ')']).next()?;
        let kind = own.strip_prefix("!tt.ptr<").map_or(own.to_owned(), |it| format!("*{}", it.trim_end_matches('>')));
        Some((name.to_owned(), (kind + if rest.contains("divisibility = 16") { ":16" } else { "" }).into()))
    });
    Some(serde_json::Value::Object(parameters.collect()).to_string())
}

/// A cache folder's name is the hash in base 32.
fn hash_in(folder: &str) -> Option<String> {
    let digits = folder.bytes().map(|digit| b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".iter().position(|&it| it == digit));
    let bits: Vec<usize> = digits
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .flat_map(|it| (0..5).rev().map(move |bit| it >> bit & 1))
        .collect();
    Some(
        bits.get(..256)?
            .chunks(4)
            .map(|nibble| format!("{:x}", nibble.iter().fold(0, |sum, bit| sum * 2 + bit)))
            .collect(),
    )
}
