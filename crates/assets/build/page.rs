//! Builds a copy of `web/` in `OUT_DIR`, so that the checkout stays clean and no bundle is committed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

pub const PREBUILT: &str = "TILESCOPE_WEB_BUNDLE";
const INPUTS: [&str; 6] = ["src", ".npmrc", "package.json", "package-lock.json", "tsconfig.json", "vite.config.ts"];
const OUTPUTS: [&str; 2] = ["app.js", "app.css"];

pub fn write_bundle(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let bundle = match env::var_os(PREBUILT).map(PathBuf::from) {
        Some(bundle) => {
            println!("cargo::rerun-if-changed={}", bundle.display());
            bundle
        }
        None => build(Path::new("../../web"), &out.join("web"))?,
    };
    OUTPUTS.iter().try_for_each(|name| copy(&bundle.join(name), &out.join(name)))
}

fn build(web: &Path, work: &Path) -> io::Result<PathBuf> {
    if work.join("src").exists() {
        fs::remove_dir_all(work.join("src"))?;
    }
    for name in INPUTS {
        println!("cargo::rerun-if-changed={}", web.join(name).display());
        copy(&web.join(name), &work.join(name))?;
    }
    let (lock, installed) = (fs::read(work.join("package-lock.json"))?, work.join("node_modules/.installed-from"));
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm(work, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(installed, lock)?;
    }
    npm(work, &["run", "build"])?;
    Ok(work.join("dist"))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        return from.read_dir()?.try_for_each(|entry| entry.and_then(|it| copy(&it.path(), &to.join(it.file_name()))));
    }
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).map(drop).map_err(|error| io::Error::other(format!("{}: {error}", from.display())))
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    // Cargo reads a build script's standard output for instructions.
    let status = Command::new(program).args(arguments).current_dir(folder).stdout(io::stderr()).status();
    match status.map_err(|error| io::Error::other(format!("cannot run npm: {error}")))? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("`npm {}` ended with {status}", arguments.join(" ")))),
    }
}
