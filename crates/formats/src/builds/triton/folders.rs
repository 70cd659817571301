//! Triton's cache and `TRITON_KERNEL_DUMP`: a folder for each kernel, with a file for each stage.

use std::collections::BTreeMap;
use std::path::Path;

use tilescope_model::{Build, Failure, Finding, JitKernel, Status};

use super::interning::{Interner, split};
use super::{interleave, stages};
use crate::builds::{BuildFiles, conclude, dump_text, location, plain_name};
use crate::{Result, Source};

const BINARIES: [&str; 7] = ["cubin", "hsaco", "so", "npubin", "spv", "bc", "o"];

pub(in crate::builds) fn read_folders(files: &BuildFiles, findings: &mut Vec<Finding>) -> Result<Build> {
    let (mut build, mut interner) = (Build::default(), Interner::default());
    let stem = |path: &Path| plain_name(path).rsplit_once('.').map(|it| it.0.to_owned());
    let kernels =
        BTreeMap::from_iter(files.stages.iter().filter_map(|it| Some(((stem(it.path())?, it.path().parent()?), it))));
    for ((name, folder), known) in kernels {
        let listed = (if folder.as_os_str().is_empty() { Path::new(".") } else { folder })
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let is_own =
            |path: &Path| stem(path).as_ref() == Some(&name) && !BINARIES.contains(&stages::ending(&plain_name(path)));
        let paths = listed
            .map(|entry| folder.join(entry.file_name()))
            .filter(|path| is_own(path) && !plain_name(path).ends_with(".py"));
        let sources: BTreeMap<String, Source> =
            paths.filter_map(|path| Some((plain_name(&path), known.beside(&path).ok()?))).collect();
        let (mut texts, mut jit) = (Vec::new(), JitKernel::default());
        for (file, source) in &sources {
            let Some(text) = dump_text(source, findings) else { continue };
            if stages::ending(file) != "json" {
                texts.push((file.clone(), build.texts.add(&text, stages::language_of(file))));
                continue;
            }
            let fields = split(&text).map_err(|error| findings.push(source.error(error).to_finding()));
            jit.metadata = fields.ok().map(|fields| interner.object(fields, 0));
        }
        let signature =
            texts.iter().find(|it| it.0.ends_with(".ttir")).and_then(|it| signature(&build.texts.lines(it.1)));
        if let Some((metadata, signature)) = jit.metadata.zip(signature) {
            let last = (interner.values.texts.intern("signature"), interner.value(&signature, 1, true));
            jit.metadata = Some(interner.values.add_object(&[interner.values.fields(metadata), &[last]].concat()));
        }
        let has = |ending: &str| sources.contains_key(&format!("{name}.{ending}"));
        let is_cached = has("source") || has("json");
        let stated = jit.metadata.and_then(|metadata| interner.values.parsed(metadata, "hash"));
        jit.hash = stated.or_else(|| hash_in(&plain_name(folder)).filter(|_| is_cached));
        let mut kernel = stages::compilation(name.clone(), texts, jit, &interner.values, &build.texts);
        for stage in &mut kernel.stages {
            stage.location = sources.get(&format!("{name}.{}", stage.name)).and_then(|source| location(source, None));
        }
        if has("source") && !has("json") {
            let phase = kernel.stages.last().map_or("source", |stage| &stage.name).to_owned();
            let message = format!("It got as far as `{phase}`. Triton's cache does not save the reason.");
            (kernel.status, kernel.error) = (Status::Failed, Some(Failure { phase, message, traceback: None }));
        }
        build.compilations.push(kernel);
    }
    build.values = interner.values;
    interleave::add_passes(&mut build, &files.companions);
    conclude(&mut build);
    Ok(build)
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
