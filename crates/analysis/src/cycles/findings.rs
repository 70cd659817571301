use tilescope_model::wording::{grouped, listed, percent};
use tilescope_model::{Code, CycleProfile, CycleRun, Evidence, Finding};

use super::{sum, tiled};

/// How much longer than any later run the first must take.
const COLD: f64 = 1.1;

fn wrong_output(profile: &CycleProfile) -> Option<Finding> {
    let wrong = Vec::from_iter((1..).zip(&profile.runs).filter(|it| it.1.is_wrong()));
    let ((number, [errors, of]), others) = (wrong.first().and_then(|it| Some((it.0, it.1.errors?)))?, wrong.len() - 1);
    let more = if others > 0 { format!(", as had {} more", grouped(others as u64)) } else { String::new() };
    let message = format!(
        "Run {number} had {} of {} outputs wrong{more}. Its cycles are those of a wrong computation.",
        grouped(errors),
        grouped(of)
    );
    Some(
        Finding::new(Code::WrongOutput, message)
            .counting(wrong.len())
            .remedy("The table includes it, and `compare` leaves it out."),
    )
}

fn cold_first_run(profile: &CycleProfile) -> Option<Finding> {
    let (first, rest) = profile.runs.split_first()?;
    let is_alike = |it: &&CycleRun| {
        !it.is_wrong()
            && !it.is_partial
            && it.samples.iter().map(|it| it.block).eq(first.samples.iter().map(|it| it.block))
    };
    let slowest = rest
        .iter()
        .filter(is_alike)
        .max_by_key(|it| it.measured())
        .filter(|it| first.measured() as f64 > COLD * it.measured() as f64)?;
    let (cold, warm) = first
        .samples
        .iter()
        .zip(&slowest.samples)
        .max_by_key(|(cold, warm)| cold.own_cycles.saturating_sub(warm.own_cycles))?;
    let (label, [all, later, own, after]) = (
        &profile.blocks[cold.block].label,
        [first.measured(), slowest.measured(), cold.own_cycles, warm.own_cycles].map(grouped),
    );
    let message = format!(
        "The first run took {all} cycles, and no later one over {later}. `{label}` differs most: {own} against {after}."
    );
    let evidence = Evidence { functions: vec![label.clone()], ..Evidence::default() };
    Some(
        Finding::new(Code::ColdRun, message)
            .evidence(evidence)
            .remedy("Go by the medians, or run once before you measure."),
    )
}

/// The whole run's count wraps before any block's does.
fn short_runtime(profile: &CycleProfile) -> Option<Finding> {
    let (stated, measured) = profile
        .runs
        .iter()
        .filter_map(|it| Some((it.stated_cycles?, it.measured())))
        .find(|it| it.1 > it.0 && profile.is_reconstructed)?;
    let cause = if measured >> 32 > 0 {
        "That 32-bit count has wrapped"
    } else {
        "The counter was reset or has wrapped in between, as with --profileMicrobenchmark"
    };
    let message =
        format!("`Runtime` is {} cycles, and its blocks add up to {}. {cause}.", grouped(stated), grouped(measured));
    Some(Finding::new(Code::LikelyWrap, message).remedy("Go by the blocks' sum."))
}

fn bound_by_dma(profile: &CycleProfile) -> Option<Finding> {
    let mut rows = tiled(profile);
    // An outer tile of the old form has no kernel line.
    rows.retain(|it| it.dma_share > 0.5 && it.kernel_cycles > 0);
    rows.sort_by_key(|it| std::cmp::Reverse(sum([it.pre_cycles, it.post_cycles])));
    let names = Vec::from_iter(rows.iter().map(|it| format!("`{}` ({})", it.name, percent(it.dma_share))));
    let remedy = if rows.first()?.buffering == "SB" {
        "Double buffering would overlap transfers with the kernel."
    } else {
        "Larger tiles move fewer bytes twice, and start fewer transfers."
    };
    let finding =
        Finding::new(Code::BoundByDma, format!("Transfers take longer than the kernel in {}.", listed(&names, 3)));
    Some(
        finding
            .counting(rows.len())
            .remedy(remedy)
            .evidence(Evidence { functions: rows.into_iter().map(|it| it.name).collect(), ..Evidence::default() }),
    )
}

pub fn findings(profile: &CycleProfile) -> Vec<Finding> {
    [wrong_output, short_runtime, cold_first_run, bound_by_dma]
        .iter()
        .filter_map(|find| Some(find(profile)?.in_file(&profile.file)))
        .collect()
}
