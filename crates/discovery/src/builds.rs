//! Groups compilers' files into builds, and names them.

use std::collections::{BTreeMap, BTreeSet};

use tilescope_formats::producer::{BuildFiles, Search};
use tilescope_formats::producers::{PRODUCERS, kinds};
use tilescope_formats::{Error, canonical};
use tilescope_model::paths::folder_of;

pub(super) fn group(search: &mut Search) -> Result<Vec<BuildFiles>, Error> {
    let mut builds = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for file in std::mem::take(&mut search.build_files) {
        let Some(format) = file.kind.build_format() else { continue };
        let path = (format.path_of_build)(&file);
        let path = path.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(&path);
        let key = (canonical(path), kinds().position(|kind| kind == file.kind));
        let build = builds.entry(key).or_insert_with(|| BuildFiles {
            name: String::new(),
            kind: file.kind,
            format,
            path: path.to_owned(),
            folder: None,
            stages: Vec::new(),
            companions: Vec::new(),
            named: None,
            joins_early_files: true,
        });
        if file.is_named && build.named.is_none() {
            build.named = Some(file.path().to_owned());
        }
        if seen.insert((canonical(folder_of(file.path())), file.name())) {
            build.stages.push(file.source);
        }
    }

    let mut builds = Vec::from_iter(builds.into_values());
    for producer in PRODUCERS {
        producer.complete_builds(&mut builds, search)?;
    }
    name_builds(&mut builds);
    Ok(builds)
}

/// The parts of its path that may go into a build's name, the last first.
fn name_parts(build: &BuildFiles) -> Vec<String> {
    let path = canonical(&build.path);
    let parts = path.iter().rev().map(|part| part.to_string_lossy().into_owned());
    parts.filter(|part| part != "/" && Some(part.as_str()) != build.format.usual_folder).collect()
}

/// Each gets the fewest last parts of its path that tell it from the others.
fn name_builds(builds: &mut [BuildFiles]) {
    let all_parts = Vec::from_iter(builds.iter().map(name_parts));
    let mut sorted = Vec::from_iter(&all_parts);
    sorted.sort();
    for (position, (build, parts)) in builds.iter_mut().zip(&all_parts).enumerate() {
        let shared_count = |other: &&Vec<String>| other.iter().zip(parts).take_while(|(a, b)| a == b).count();
        // None shares more with it than its neighbours in that order.
        let place = sorted.partition_point(|other| *other < parts);
        let neighbours = sorted[..place].last().into_iter().chain(sorted.get(place + 1));
        let mut length = neighbours.map(shared_count).max().unwrap_or(0) + 1;

        // A name such as `passes_dump.old` does not say which build it is.
        if build.format.usual_folder.zip(parts.first()).is_some_and(|(usual, last)| last.starts_with(usual)) {
            length = length.max(2);
        }
        build.name = Vec::from_iter(parts.iter().take(length).rev().cloned()).join("/");
        if length > parts.len() {
            build.name += &format!(" ({})", position + 1);
        }
    }
}
