//! Builds generated C with the system's compiler. Each object and each program is cached by all that went into it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use rayon::prelude::*;
use tilescope_compiler::File;
use tilescope_model::Job;

use super::cache::{Cache, key_of};
use tilescope_output::ChildProcess;

/// Tiles of any type share bytes, integers wrap, and no float operation traps or sets `errno`, so loops can vectorise.
const FLAGS: [&str; 9] = [
    "-std=gnu11",
    "-pipe",
    "-ftree-vectorize",
    "-ffp-contract=fast",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-pthread",
];
const MAX_ERROR_LINES: usize = 12;

struct Toolchain {
    /// The program, and the options that `CC` gave with it.
    command: Vec<String>,
    flags: Vec<String>,
    /// Its version, and what this CPU can do.
    identity: String,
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
        let mut native = [&["-march=native"][..], &["-mcpu=native"]].into_iter();
        let (target, identity) = match native.find_map(|target| Some((target, macros(target).ok()?))) {
            Some(found) => found,
            None => (&[][..], macros(&[])?),
        };
        toolchain.flags.extend(target.iter().map(|it| it.to_string()).chain(words("CFLAGS")));
        Ok(Toolchain { identity, ..toolchain })
    }

    fn run(
        &self,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
    ) -> Result<String, String> {
        let name = &self.command[0];
        let mut command = Command::new(name);
        command.args(&self.command[1..]).args(arguments).current_dir(folder);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = ChildProcess::spawn_group(&mut command).and_then(ChildProcess::wait_with_output);
        let output = output.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                format!("the C compiler `{name}` was not found; install GCC or Clang, or name one in CC")
            }
            kind => format!("the C compiler `{name}` cannot be started: {kind}"),
        })?;
        let said = String::from_utf8_lossy(&output.stderr);
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(format!(
                "the C compiler `{name}` failed ({}): {}",
                output.status,
                Vec::from_iter(said.lines().take(MAX_ERROR_LINES)).join(" ")
            )),
        }
    }

    /// Makes a file in the cache's work folder, and keeps it in the cache.
    fn make(&self, cache: &Cache, name: &str, arguments: &[&str]) -> Result<(), String> {
        // `CFLAGS` comes later, and so can choose another optimisation.
        let flags = self.flags.iter().map(String::as_str);
        self.run(cache.work_folder().path(), arguments.iter().copied().chain(flags).chain(["-o", name]))?;
        cache.store(name);
        Ok(())
    }

    /// Compiles the sources whose objects are not cached, and links them all.
    fn make_program(
        &self,
        cache: &Cache,
        name: &str,
        objects: &BTreeMap<String, &File>,
        job: &Job,
    ) -> Result<(), String> {
        let mut missing = Vec::from_iter(objects.iter().filter(|(object, _)| !cache.fetch(object)));
        // A long file that started last would leave the other cores idle.
        missing.sort_by_key(|(_, source)| Reverse(source.text.len()));
        job.begin("Compiling C", missing.len() as u64);
        missing.iter().par_bridge().try_for_each(|(object, source)| {
            self.make(cache, object, &[source.optimisation(), "-Iruntime", "-c", &source.path])?;
            job.advance(1);
            Ok::<(), String>(())
        })?;
        self.make(cache, name, &Vec::from_iter(objects.keys().map(String::as_str).chain(["-lm"])))
    }
}

fn write_code(code: &[File], folder: &Path) -> io::Result<()> {
    for file in code {
        let path = folder.join(&file.path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, &file.text)?;
    }
    Ok(())
}

/// Returns the program, which lasts as long as `cache` is open.
pub(super) fn build(code: &[File], cache: &Cache, job: &Job) -> Result<PathBuf, String> {
    if cfg!(windows) {
        return Err("compiled kernels need POSIX threads; use WSL, or --engine interpreter".into());
    }
    let toolchain = Toolchain::find()?;
    let (sources, headers): (Vec<_>, Vec<_>) = code.iter().partition(|file| file.path.ends_with(".c"));
    let settings = toolchain.command.iter().chain(&toolchain.flags).chain([&toolchain.identity]);
    let common_key = key_of(settings.chain(headers.iter().map(|header| &header.text)).map(String::as_str));
    let mut objects = BTreeMap::new();
    for source in sources {
        objects.insert(key_of([common_key.as_str(), source.optimisation(), &source.text]) + ".o", source);
    }
    let program = key_of(objects.keys().map(String::as_str));

    let work = cache.work_folder();
    if !cache.fetch(&program) {
        work.fill(|folder| write_code(code, folder))
            .map_err(|error| format!("cannot write {}: {}", work.path().display(), error.kind()))?;
        let made = toolchain.make_program(cache, &program, &objects, job);
        job.end_step();
        cache.evict();
        made?;
    }
    Ok(work.path().join(program))
}
