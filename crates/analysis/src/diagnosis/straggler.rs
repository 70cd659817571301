//! Finds the rank that the others wait for.
//!
//! Ranks that meet at a collective all take equally long, so makespans do not tell. What does is that one rank spends
//! longer in some function, and the others longer in a later one, where they wait for it:
//!
//! ```text
//! rank 0   [ matmul ─────────────────── ][ wait ]
//! rank 1   [ matmul ][ wait ─────────────────── ]
//! ```

use tilescope_model::wording::duration;
use tilescope_model::{Code, Evidence, Finding};

use crate::ranks::{self, Excess, RankProfile, is_waiting};

const LEAST_SHARE: f64 = 0.1;
const LEAST_RATIO: f64 = 1.25;

/// Whether one rank's time differs enough from the usual one to explain why a job is slow.
pub(crate) fn stands_out(own: f64, usual: f64, makespan: f64) -> bool {
    let (low, high) = (own.min(usual), own.max(usual));
    high - low >= LEAST_SHARE * makespan && high >= LEAST_RATIO * low
}

/// `ranks` are the runs of one dispatch.
pub fn straggler(ranks: &[&RankProfile]) -> Option<Finding> {
    let makespan = ranks.iter().filter_map(|rank| rank.makespan_us).reduce(f64::max)?;
    let mut differences = ranks::excesses(ranks);
    differences.retain(|it| stands_out(it.own.micros, it.usual_us, makespan));
    let (excesses, savings): (Vec<&Excess>, Vec<&Excess>) = differences.iter().partition(|it| it.micros() > 0.0);
    let cause_of = |wait: &Excess| {
        greatest(excesses.iter().copied().filter(|it| it.rank == wait.rank && it.own.centre < wait.own.centre))
    };
    // The straggler is the one that waits least where the ranks last meet.
    let waits = savings.iter().filter(|it| is_waiting(it.function) || cause_of(it).is_some());
    let meeting = waits
        .max_by(|a, b| is_waiting(a.function).cmp(&is_waiting(b.function)).then(a.own.centre.total_cmp(&b.own.centre)));
    let wait = meeting.and_then(|last| greatest(savings.iter().copied().filter(|it| it.function == last.function)));
    let cause = match wait {
        Some(wait) => cause_of(wait),
        None => greatest(excesses.iter().copied().filter(|it| !is_waiting(it.function))),
    };
    let chief = cause.or(wait)?;
    let (others, median) = if ranks.len() == 2 { ("the other rank", "") } else { ("the others", "a median of ") };
    let cause_text = cause.map(|it| {
        format!(
            "`{}` takes {} there, against {median}{} on {others}",
            it.function,
            duration(it.own.micros),
            duration(it.usual_us)
        )
    });
    let wait_text = wait.map(|it| {
        let spend = if ranks.len() == 2 { "spends" } else { "spend" };
        format!(
            "{others} {spend} {median}{} in `{}`, against its {}",
            duration(it.usual_us),
            it.function,
            duration(it.own.micros)
        )
    });
    let reasons: Vec<String> = cause_text.into_iter().chain(wait_text).collect();
    let name = &ranks[chief.rank].name;
    let remedy = match cause {
        Some(_) => "Even out the work between ranks. The wait is a symptom; making it faster gains nothing.",
        None => "It reaches the collective last without computing longer: look at when the host launches it.",
    };
    let finding = Finding::new(Code::StragglerRank, format!("{name} is the straggler: {}.", reasons.join("; ")));
    let functions = cause.into_iter().chain(wait).map(|it| it.function.to_owned()).collect();
    let at_stake = chief.micros().abs();
    Some(finding.in_run(name).at_stake(at_stake).remedy(remedy).evidence(Evidence { functions, ..Evidence::default() }))
}

fn greatest<'a>(differences: impl Iterator<Item = &'a Excess<'a>>) -> Option<&'a Excess<'a>> {
    differences.max_by(|a, b| a.micros().abs().total_cmp(&b.micros().abs()))
}
