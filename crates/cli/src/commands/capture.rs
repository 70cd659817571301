//! Runs a script with the collectors on its path.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};
use tilescope_formats::arrays::CapturedTensor;

use anyhow::{Context, Result, anyhow, bail, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tilescope_formats::producers::capture::{RunLog, ScriptRecord};
use tilescope_model::wording::counted;
use tilescope_output::{TemporaryFolder, private};

use crate::arguments::{CaptureOptions, Shared};
use crate::child::Child;
use crate::command::{Run, SchemaOf, schema_of};
use crate::opener::{Needs, Opener};
use crate::progress::with_progress_bar;
use crate::reply;
use crate::terminal::{Page, plain};

const LARGEST_SCRIPT: u64 = 4 << 20;
const BUILD_FOLDER: &str = "PYPTO_PROG_BUILD_DIR";

fn active_python() -> PathBuf {
    let inside = if cfg!(windows) { ["Scripts/python.exe", "python.exe"] } else { ["bin/python"; 2] };
    let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().zip(inside);
    let mut found = environments.filter_map(|(name, inside)| Some(Path::new(&std::env::var_os(name)?).join(inside)));
    found.find(|path| path.is_file()).unwrap_or(if cfg!(windows) { "python" } else { "python3" }.into())
}

fn new_folder(script: &Path) -> PathBuf {
    let name = format!(
        "{}-{}",
        script.file_stem().unwrap_or_default().display(),
        jiff::Zoned::now().strftime("%Y%m%d-%H%M%S")
    );
    let numbered = (1..).map(|count| {
        Path::new("tilescope-captures").join(if count == 1 { name.clone() } else { format!("{name}-{count}") })
    });
    numbered.into_iter().find(|path| !path.exists()).unwrap_or_default()
}

fn command(options: &CaptureOptions, out: &Path, collectors: &Path) -> Result<Command> {
    // What the user named is meant from here, wherever the script is to run.
    let from_here = |path: &Path, is_path: bool| {
        if is_path && options.cwd.is_some() { std::path::absolute(path) } else { Ok(path.to_owned()) }
    };
    let python = options.python.clone().unwrap_or_else(active_python);
    let mut command = Command::new(from_here(&python, python.components().count() > 1)?);
    let users_path = std::env::var_os("PYTHONPATH").filter(|it| !it.is_empty());
    let path = [collectors.to_owned()].into_iter().chain(users_path.iter().flat_map(std::env::split_paths));
    let CaptureOptions { kernels, no_cache, passes, sass, statistics, tensors, tensor_quota, .. } = options;
    let settings = json!({
        "out": std::path::absolute(out)?.to_str().context("the capture's folder must have a UTF-8 path")?,
        "kernels": kernels, "no_cache": no_cache, "passes": passes, "sass": sass, "launches": !options.no_launches,
        "statistics": statistics, "tensors": tensors, "tensor_quota": tensor_quota, "host": options.host,
    });
    command
        .args(options.is_module.then_some("-m"))
        .arg(from_here(options.command[0].as_ref(), !options.is_module)?)
        .args(&options.command[1..])
        .current_dir(options.cwd.as_deref().unwrap_or(Path::new(".")))
        .env("PYTHONPATH", std::env::join_paths(path)?)
        .env("TILESCOPE", std::env::current_exe()?)
        .env("TILESCOPE_CAPTURE", settings.to_string());
    if options.host && std::env::var_os(BUILD_FOLDER).is_none_or(|folder| folder.is_empty()) {
        command.env(BUILD_FOLDER, std::path::absolute(out)?);
    }
    Ok(command)
}

fn script_record(options: &CaptureOptions) -> Result<ScriptRecord> {
    let (script, text) = (Path::new(&options.command[0]), |it: &OsString| it.display().to_string());
    ensure!(options.is_module || script.exists(), "{}: there is no such script", script.display());
    let is_readable =
        !options.is_module && script.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SCRIPT);
    let source = is_readable.then(|| fs::read(script).ok()).flatten().unwrap_or_default();
    Ok(ScriptRecord {
        path: if options.is_module { script.to_owned() } else { std::path::absolute(script)? }.display().to_string(),
        // Python may know an encoding that we do not, so the script still runs.
        source: tilescope_formats::decode_python(&source).unwrap_or_default(),
        args: options.command[1..].iter().map(text).collect(),
        cwd: std::path::absolute(options.cwd.as_deref().unwrap_or(Path::new(".")))?.display().to_string(),
    })
}

/// Returns false if the folder was there already. Its mode is then the user's choice.
fn create_folder(folder: &Path) -> io::Result<bool> {
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent)?;
    }
    match private::create_folder(folder) {
        Ok(()) => Ok(true),
        Err(_) if folder.is_dir() => Ok(false),
        Err(error) => Err(error),
    }
}

/// A capture holds a script's source, arguments and output, so only its user may read it. A script that cannot be
/// started leaves none.
fn start_script(options: &CaptureOptions, command: Command, out: &Path, shared: &Shared) -> Result<Child> {
    let script = script_record(options)?;
    let unwritable = |error: io::Error| anyhow!("cannot write to {}: {}", out.display(), error.kind());
    let is_new_folder = create_folder(out).map_err(unwritable)?;
    let Some(path) = RunLog::path_in(out).map_err(unwritable)? else {
        bail!("{} holds a capture already; choose another folder", out.display());
    };
    let file = private::create_file(&path, private::Content::Data).map_err(unwritable)?;
    let log = RunLog::start(file, script).map_err(unwritable);
    // With --json, standard output holds the answer alone.
    let started = log.and_then(|log| Child::start(command, log, shared.json, options.supervised));
    if started.is_err() {
        let _: io::Result<()> = fs::remove_file(path);
        if is_new_folder {
            let _: io::Result<()> = fs::remove_dir(out);
        }
    }
    started
}

/// The collector writes `tensors/DIGEST.bin.RANDOM` and then renames it. A script that is ended may stop in between.
fn remove_partial_tensors(out: &Path) {
    let Ok(entries) = out.join(CapturedTensor::FOLDER).read_dir() else { return };
    let is_hex = |text: &str, digits: usize| text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    for entry in entries.flatten() {
        if let Some((digest, random)) = entry.file_name().to_string_lossy().split_once(".bin.")
            && is_hex(digest, 32)
            && is_hex(random, 8)
        {
            let _: io::Result<()> = fs::remove_file(entry.path());
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Captured {
    /// The capture's folder.
    out: String,
    /// Of the script.
    exit_status: i32,
    compilations: usize,
    launches: usize,
}

impl Run for CaptureOptions {
    const SCHEMA: Option<SchemaOf> = schema_of::<Captured>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let out = self.out.clone().unwrap_or_else(|| new_folder(self.command[0].as_ref()));
        let unwritable = "cannot write the collectors to a temporary folder";
        let collectors = TemporaryFolder::new().context(unwritable)?;
        collectors.fill(tilescope_assets::write_collectors).context(unwritable)?;
        let command = command(&self, &out, collectors.path())?;
        let child = start_script(&self, command, &out, shared)?;
        let (status, paths) = (child.wait_in_background(), std::slice::from_ref(&out));
        if self.open {
            // The script goes on even if the window cannot.
            super::window::open(paths, "", &self.window, shared)
                .err()
                .iter()
                .for_each(|error| reply::remark(&format!("{error:#}")));
        }
        let status = status.join().map_err(|_| anyhow!("lost track of the script"))??;
        if status != 0 {
            remove_partial_tensors(&out);
        }
        let workspace =
            with_progress_bar(|job| Opener::new(shared.open_options(), None, job).open(paths, Needs::OnlyBuilds))?;
        let builds = Vec::from_iter(workspace.builds.iter().filter_map(|build| Some(build.open().ok()?.overview())));
        let compilations = Vec::from_iter(
            builds.iter().filter(|build| build.is_capture || self.host).flat_map(|build| &build.compilations),
        );
        let launches: usize = compilations.iter().filter_map(|it| it.launches).sum();
        let answer = Captured {
            out: out.display().to_string(),
            exit_status: status.into(),
            compilations: compilations.len(),
            launches,
        };
        let gate = reply::print(&answer, &workspace.build_findings(None), shared, |_| {})?;
        if !shared.json {
            let launches = if launches > 0 { format!(" and {}", counted(launches, "launch")) } else { String::new() };
            let mut page = Page::for_stderr();
            page.line(plain(&format!(
                "Recorded {}{launches}. To see them: tilescope {}",
                counted(compilations.len(), "compilation"),
                out.display()
            )));
            reply::write_err(&page);
        }
        Ok(if status == 0 { gate } else { status.into() })
    }
}
