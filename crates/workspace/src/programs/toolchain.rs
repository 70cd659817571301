//! Builds generated C with the system's compiler. Each object and each program is cached by all that went into it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use tilescope_compiler::File;

/// Tiles of any type share bytes, integers wrap, and no float operation traps or sets `errno`, so loops can vectorise.
const FLAGS: [&str; 7] =
    ["-std=gnu11", "-O3", "-fwrapv", "-fno-strict-aliasing", "-fno-math-errno", "-fno-trapping-math", "-pthread"];
const MOST_LINES: usize = 12;

struct Toolchain {
    /// The program, and the options that `CC` gave with it.
    command: Vec<String>,
    flags: Vec<String>,
    /// Its version, and what this CPU can do.
    identity: String,
}

/// `fallback` is used where no cache can be made.
fn cache_folder(fallback: &Path) -> PathBuf {
    let set = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let shared =
        || set("XDG_CACHE_HOME").or(env::home_dir().map(|it| it.join(".cache"))).map(|it| it.join("tilescope"));
    let folder = set("TILESCOPE_CACHE").or_else(shared).map(|it| it.join("compiled"));
    let is_usable = |it: &PathBuf| fs::create_dir_all(it).and_then(|()| tempfile::tempfile_in(it)).is_ok();
    folder.filter(is_usable).and_then(|it| it.canonicalize().ok()).unwrap_or(fallback.into())
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let hash = parts.into_iter().fold(Sha256::new(), |hash, it| hash.chain_update(it).chain_update([0]));
    String::from_iter(hash.finalize()[..16].iter().map(|it| format!("{it:02x}")))
}

impl Toolchain {
    fn find() -> Result<Toolchain, String> {
        let words = |name| Vec::from_iter(env::var(name).unwrap_or_default().split_whitespace().map(String::from));
        let mut command = Some(words("CC")).filter(|it| !it.is_empty()).unwrap_or(vec!["cc".into()]);
        command[0] = if command[0].contains('/') {
            std::path::absolute(&command[0]).map_or(command[0].clone(), |it| it.display().to_string())
        } else {
            command[0].clone()
        };
        let mut toolchain = Toolchain { command, flags: FLAGS.map(String::from).into(), identity: String::new() };
        // The predefined macros name the compiler's version and the CPU's features.
        let macros =
            |target: &[&str]| toolchain.run(Path::new("."), target.iter().chain(&["-dM", "-E", "-x", "c", "-"]));
        let mut targets = [&["-march=native"][..], &["-mcpu=native"], &[]].into_iter().map(|it| Ok((it, macros(it)?)));
        let found: Result<_, String> =
            targets.by_ref().take(2).find(Result::is_ok).or_else(|| targets.next()).unwrap_or(Err(String::new()));
        let (target, identity) = found?;
        toolchain.flags.extend(target.iter().map(|it| it.to_string()).chain(words("CFLAGS")));
        Ok(Toolchain { identity, ..toolchain })
    }

    fn run(
        &self,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
    ) -> Result<String, String> {
        let name = &self.command[0];
        let output = Command::new(name).args(&self.command[1..]).args(arguments).current_dir(folder).output().map_err(
            |error| match error.kind() {
                ErrorKind::NotFound => {
                    format!("the C compiler `{name}` was not found; install GCC or Clang, or name one in CC")
                }
                kind => format!("the C compiler `{name}` cannot be started: {kind}"),
            },
        )?;
        let said = String::from_utf8_lossy(&output.stderr);
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(format!(
                "the C compiler `{name}` failed ({}): {}",
                output.status,
                Vec::from_iter(said.lines().take(MOST_LINES)).join(" ")
            )),
        }
    }

    /// Makes a file of the cache, unless it is there. It appears whole or not at all.
    fn make(&self, made: PathBuf, folder: &Path, arguments: &[String]) -> Result<PathBuf, String> {
        if !made.is_file() {
            let unwritable = |error: std::io::Error| format!("cannot write {}: {}", made.display(), error.kind());
            let aside = tempfile::tempdir_in(made.parent().unwrap_or(folder)).map_err(unwritable)?;
            let partial = aside.path().join("partial").display().to_string();
            self.run(folder, self.flags.iter().chain(arguments).chain(&["-o".into(), partial.clone()]))?;
            fs::rename(partial, &made).map_err(unwritable)?;
        }
        Ok(made)
    }
}

/// Gives the program. `scratch` is an empty folder that outlives it.
pub(super) fn build(code: &[File], scratch: &Path) -> Result<PathBuf, String> {
    if cfg!(windows) {
        return Err("compiled kernels need POSIX threads; use WSL, or --engine interpreter".into());
    }
    let (toolchain, cache) = (Toolchain::find()?, cache_folder(scratch));
    let (sources, headers): (Vec<_>, Vec<_>) = code.iter().partition(|it| it.path.ends_with(".c"));
    let settings = toolchain.command.iter().chain(&toolchain.flags).chain([&toolchain.identity]);
    let common = digest(settings.chain(headers.iter().map(|it| &it.text)).map(String::as_str));
    let keys = Vec::from_iter(sources.iter().map(|it| digest([&common[..], &it.text])));
    let program = cache.join(digest(keys.iter().map(String::as_str)));
    if program.is_file() {
        return Ok(program);
    }
    for file in code {
        let path = scratch.join(&file.path);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, &file.text));
        written.map_err(|error| format!("cannot write {}: {}", path.display(), error.kind()))?;
    }
    let object = |(source, key): (&&File, &String)| {
        toolchain.make(cache.join(format!("{key}.o")), scratch, &["-Iruntime".into(), "-c".into(), source.path.clone()])
    };
    let objects: Vec<PathBuf> = sources.par_iter().zip(&keys).map(object).collect::<Result<_, _>>()?;
    toolchain.make(
        program,
        scratch,
        &Vec::from_iter(objects.iter().map(|it| it.display().to_string()).chain(["-lm".into()])),
    )
}
