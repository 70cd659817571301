//! Decides which runs are repeats of each other, and which runs of the other side they are compared with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tilescope_model::paths::below;

use tilescope_analysis::{Subject, SubjectKind};
use tilescope_model::wording::listed;
use tilescope_model::{Code, Finding};

use crate::{RequestError, RunEntry};

/// The runs on one side of a comparison.
pub(super) struct Side<'a> {
    pub entries: Vec<&'a RunEntry>,
    /// The paths that were opened.
    pub roots: &'a [PathBuf],
}

/// Times of unlike kinds mean different things, and are never compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    subject: SubjectKind,
    is_clock_assumed: bool,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self.subject {
            SubjectKind::Run => "PyPTO run",
            SubjectKind::Trace => "Chrome trace",
            SubjectKind::Log => "runtime log",
            SubjectKind::Pipes => "in-core trace",
            SubjectKind::Serving => "serving trace",
            SubjectKind::Cycles if self.is_clock_assumed => "log of cycles",
            SubjectKind::Cycles => "log of times",
        }
    }
}

/// Runs with the same place are repeats.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    kind: Kind,
    /// Such as `node0/rank1`.
    rank: String,
    /// Such as `d2`.
    dispatch: String,
}

impl Place {
    fn of(entry: &RunEntry, roots: &[PathBuf]) -> Option<Place> {
        let subject = entry.subject.as_ref()?;
        let (stated_rank, is_clock_assumed) = match subject {
            Subject::Run(_) => (None, false),
            Subject::Trace(trace) => (trace.rank, trace.is_clock_assumed),
        };
        let levels = entry.dispatch.split('/').filter(|level| !level.is_empty());
        let (dispatch, rank): (Vec<&str>, Vec<&str>) = levels.partition(|level| level.starts_with('d'));
        let mut rank = rank.join("/");
        if !rank.contains("rank") {
            let in_path = rank_in_path(below_root(entry.file()?, roots));
            // Processes that are not one job all call themselves rank 0, and then only their paths differ.
            rank = match stated_rank {
                Some(stated) if stated > 0 || !in_path.contains("rank") => format!("rank{stated}"),
                _ if in_path.is_empty() => rank,
                _ => in_path,
            };
        }
        Some(Place { kind: Kind { subject: subject.kind(), is_clock_assumed }, rank, dispatch: dispatch.join("/") })
    }

    fn name(&self) -> String {
        join_names([&self.rank, &self.dispatch], "/")
    }
}

fn join_names(names: [&str; 2], separator: &str) -> String {
    Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join(separator)
}

/// What lies above the opened path is the user's name for the side, such as `lora_rank8`.
fn below_root<'a>(file: &'a Path, roots: &[PathBuf]) -> &'a Path {
    let rests = roots.iter().filter_map(|root| below(file, root));
    rests.min_by_key(|rest| rest.as_os_str().len()).unwrap_or(Path::new(""))
}

/// `node1/rank3` for `node-1/job/trace_rank_03.json`.
fn rank_in_path(path: &Path) -> String {
    let text = path.to_string_lossy().to_lowercase();
    let numbered = |word: &str| {
        let number_after = |(at, _): (usize, &str)| {
            if text[..at].ends_with(char::is_alphabetic) {
                return None;
            }
            let rest = text[at + word.len()..].trim_start_matches(['-', '_', '=', '.', ' ']);
            rest.split(|character: char| !character.is_ascii_digit()).next()?.parse::<u32>().ok()
        };
        text.rmatch_indices(word).find_map(number_after).map_or(String::new(), |number| format!("{word}{number}"))
    };
    join_names([&numbered("node"), &numbered("rank")], "/")
}

type Groups<'a> = BTreeMap<Place, Vec<&'a RunEntry>>;

/// The repeats of one rank and dispatch, on both sides.
pub(super) struct Match<'a> {
    pub name: String,
    pub sides: [Vec<&'a RunEntry>; 2],
    places: [Place; 2],
}

impl Match<'_> {
    /// Whether the sides were matched only because each has nothing else.
    pub fn other_place(&self) -> Option<[&str; 2]> {
        let [before, after] = &self.places;
        let ranks = [before.rank.as_str(), after.rank.as_str()];
        let dispatches = [before.dispatch.as_str(), after.dispatch.as_str()];
        [ranks, dispatches]
            .into_iter()
            .find(|[before, after]| before != after && !before.is_empty() && !after.is_empty())
    }
}

/// A run in a log of cycles that went wrong, or is not all there, would look faster.
pub(super) fn is_left_out(entry: &RunEntry) -> bool {
    entry.cycles().is_some_and(|(_, run)| run.is_wrong() || run.is_partial)
}

fn groups<'a>(side: &Side<'a>) -> Result<Groups<'a>, RequestError> {
    let mut groups = Groups::new();
    for &entry in side.entries.iter().filter(|entry| !is_left_out(entry)) {
        if let Some(place) = Place::of(entry, side.roots) {
            groups.entry(place).or_default().push(entry);
        }
    }
    if !groups.is_empty() {
        return Ok(groups);
    }
    let reason = match side.entries.iter().any(|entry| is_left_out(entry)) {
        true => "one side has no run that is whole and whose outputs are right",
        false => "both sides need timing; record with `enable_chip_swimlane=4`",
    };
    Err(RequestError::Unavailable(reason.into()))
}

/// Returns at least one match, and findings about the runs that have none.
pub(super) fn match_runs<'a>(sides: &[Side<'a>; 2]) -> Result<(Vec<Match<'a>>, Vec<Finding>), RequestError> {
    let before = groups(&sides[0])?;
    let mut after = groups(&sides[1])?;
    let kinds = [&before, &after].map(|side| {
        let mut kinds = Vec::from_iter(side.keys().map(|place| place.kind));
        kinds.dedup();
        kinds
    });
    let Some(&chief_kind) = kinds[0].iter().find(|kind| kinds[1].contains(kind)) else {
        let [first, second] = kinds.map(|kinds| kinds[0].noun());
        return Err(RequestError::Invalid(format!(
            "a {first} cannot be compared with a {second}; give two runs of one kind"
        )));
    };
    let is_one_to_one = before.len() == 1 && after.len() == 1;
    let mut matches = Vec::new();
    let mut unmatched = Vec::new();
    for (place, own) in before {
        let counterpart = if is_one_to_one { after.pop_first() } else { after.remove_entry(&place) };
        let Some((other_place, other)) = counterpart else {
            unmatched.push(own[0].name.as_str());
            continue;
        };
        let kind = if place.kind == chief_kind { "" } else { place.kind.noun() };
        let name = join_names([kind, &place.name()], " ");
        matches.push(Match { name, sides: [own, other], places: [place, other_place] });
    }
    unmatched.extend(after.values().map(|entries| entries[0].name.as_str()));
    if matches.is_empty() {
        let found = listed(&unmatched, 8);
        return Err(RequestError::Invalid(format!("the sides have no rank and dispatch in common; found {found}")));
    }
    let mut findings = Vec::from_iter(matches.iter().filter_map(stops_early).chain(lacks_repeats(&matches)));
    if !unmatched.is_empty() {
        let message = format!("Only one side has {}, so nothing is said of that.", listed(&unmatched, 6));
        findings.push(Finding::new(Code::UnmatchedRuns, message).counting(unmatched.len()));
    }
    Ok((matches, findings))
}

/// Each repeat of a job has all its ranks, so the ranks of one dispatch have runs in the same proportion.
fn lacks_repeats(matches: &[Match]) -> Option<Finding> {
    let mut first_ranks = BTreeMap::new();
    for own in matches {
        let first: &Match = first_ranks.entry((own.places[0].kind, &own.places[0].dispatch)).or_insert(own);
        let [first_before, first_after] = first.sides.each_ref().map(Vec::len);
        let [own_before, own_after] = own.sides.each_ref().map(Vec::len);
        if first_before * own_after != first_after * own_before {
            let message = format!(
                "A repeat lacks a rank. Runs before and after: {first_before} and {first_after} of {}, but \
                 {own_before} and {own_after} of {}.",
                first.name, own.name
            );
            return Some(Finding::new(Code::UnmatchedRuns, message));
        }
    }
    None
}

/// A log that ends after a few blocks has nothing in it to say so, but beside another it shows.
fn stops_early(matched: &Match) -> Option<Finding> {
    let mut logs = Vec::from_iter(matched.sides.iter().flatten().filter_map(|entry| Some(entry.cycles()?.0)));
    logs.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let longest = logs.iter().max_by_key(|log| log.blocks.len())?;
    logs.iter().find_map(|log| {
        let is_start = log.blocks.iter().zip(&longest.blocks).all(|(a, b)| a.label == b.label);
        let has_end = log.runs.iter().any(|run| run.stated_cycles.or(run.cycles).is_some());
        let missing = longest.blocks.get(log.blocks.len()).filter(|_| is_start && !has_end)?;
        let message = format!("This log ends before `{}`, where the other goes on.", missing.label);
        Some(Finding::new(Code::UnmatchedRuns, message).in_file(&log.file))
    })
}
