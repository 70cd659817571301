//! Damages the samples at random. Whatever comes of it, the binary must answer or refuse: with no panic, within its caps
//! on memory and processor time, and with nothing printed that a terminal would obey. `scripts/fuzz` runs it for long.

mod found;
mod mutations;
mod queries;

use std::collections::BTreeSet;
use std::process::Output;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::samples::{self, Sample, is_active};
use crate::support::Folder;

const CAPS: [&str; 2] = ["-v 3000000", "-t 10"];
const SERVE: &str = "serve --stdio case";

struct Target {
    sample: Sample,
    files: Vec<(String, Vec<u8>)>,
    requests: Option<String>,
}

impl Target {
    fn new(sample: Sample) -> Target {
        let read = |name: String| (name.clone(), std::fs::read(sample.folder.path(&name)).unwrap());
        let files = sample.folder.files().into_iter().map(read).collect();
        let requests = sample.commands.contains(&"summary case").then(|| queries::requests(&sample.folder));
        Target { sample, files, requests }
    }

    /// Returns the fault and the command that showed it. The damaged file stays until the next attempt.
    fn attempt(&self, seed: u64) -> Option<(String, &'static str)> {
        let (folder, mut random) = (&self.sample.folder, Rng::with_seed(seed));
        let damaged = random.usize(..self.files.len());
        for (at, (name, clean)) in self.files.iter().enumerate() {
            folder
                .write(name, if at == damaged { mutations::mutated(name, clean, &mut random) } else { clean.clone() });
        }
        let command = *random.choice(self.sample.commands)?;
        let served = self.requests.iter().map(|requests| (SERVE, &requests[..]));
        [(command, "")].into_iter().chain(served).find_map(|(line, input)| {
            let output = folder.capped(&CAPS, line).env("CLICOLOR_FORCE", "1").write_stdin(input).output().unwrap();
            Some((fault(&output, line != SERVE)?, line))
        })
    }
}

fn fault(output: &Output, is_for_terminal: bool) -> Option<String> {
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    match errors.split_once("panicked at ") {
        Some((_, place)) => Some(place.lines().take(2).collect::<Vec<_>>().join(" ")),
        None if !matches!(output.status.code(), Some(0..=2)) => {
            Some(format!("{}: {:.200}", output.status, errors.trim()))
        }
        None => {
            (is_active(&errors) || is_for_terminal && is_active(&printed)).then(|| "active text was printed".into())
        }
    }
}

#[test]
fn every_reader_survives_a_little_damage() {
    for target in samples::all().into_iter().map(Target::new) {
        (0..6).for_each(|seed| assert_eq!(target.attempt(seed), None, "{}, seed {seed}", target.sample.title));
    }
}

#[test]
#[ignore = "it runs for as long as `scripts/fuzz` is told to"]
fn search() {
    let setting = |name: &str| std::env::var(format!("FUZZ_{name}")).expect("run this through scripts/fuzz");
    let (first, seconds): (u64, u64) = (setting("SEED").parse().unwrap(), setting("SECONDS").parse().unwrap());
    let wanted = samples::all().into_iter().filter(|it| it.title.contains(&setting("ONLY")));
    let mut targets = Vec::from_iter(wanted.map(|it| (Duration::ZERO, first, Target::new(it))));
    let (end, mut faults) = (Instant::now() + Duration::from_secs(seconds), BTreeSet::new());
    while Instant::now() < end {
        // Each sample gets the same time.
        let (spent, seed, target) = targets.iter_mut().min_by_key(|it| it.0).expect("no sample has such a title");
        let began = Instant::now();
        if let Some((fault, line)) = target.attempt(*seed)
            && faults.insert(if fault.starts_with("crates") {
                format!("{:?}", fault.split(' ').next())
            } else {
                format!("{}{fault:.24}", target.sample.title)
            })
        {
            let title = target.sample.title.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
            let kept = std::path::Path::new(&setting("OUT")).join(format!("{title}-{seed}"));
            keep(&target.sample.folder, &kept, target.requests.as_deref().unwrap_or_default());
            println!("{fault}\n    cd {} && tilescope {line} <requests", kept.display());
        }
        (*spent, *seed) = (*spent + began.elapsed(), *seed + 1);
    }
    println!("{} damaged inputs were tried.", targets.iter().map(|it| it.1 - first).sum::<u64>());
    assert!(faults.is_empty(), "{} faults were found", faults.len());
}

fn keep(folder: &Folder, place: &std::path::Path, requests: &str) {
    for name in folder.files() {
        let copy = place.join("case").join(&name);
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(folder.path(&name), copy).unwrap();
    }
    std::fs::write(place.join("requests"), requests).unwrap();
}
