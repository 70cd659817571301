//! The gate on many runs, against the gate on one run a side.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_analysis::compare::{Outcome, judge};

/// The rule for one run a side, in whole numbers.
fn pair_fails(before: u32, after: u32, percent: u32) -> bool {
    100 * after > (100 + percent) * before
}

fn passes(before: &[u32], after: &[u32], percent: u32) -> bool {
    let [before, after] = [before, after].map(|side| Vec::from_iter(side.iter().map(|&time| f64::from(time))));
    judge(&before, &after, f64::from(percent) / 100.0) == Some(Outcome::Passed)
}

/// Runs near one time, with any spread and some outliers.
fn any_side() -> impl Strategy<Value = Vec<u32>> {
    (900..1100u32, 1..200u32).prop_flat_map(|(least, spread)| {
        let time = prop_oneof![20 => least..least + spread, 1 => 500..3000u32];
        prop::collection::vec(time, 1..40)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn one_run_a_side_is_judged_by_its_rise(before in 1..2000u32, after in 1..2000u32, percent in 0..30u32) {
        prop_assert_eq!(passes(&[before], &[after], percent), !pair_fails(before, after, percent));
    }

    #[test]
    fn more_runs_of_a_slower_program_never_pass(noise in any_side(), percent in 0..20u32, excess in 1..30u32) {
        // Each run after is its twin before, slowed by more than the limit.
        let slowed = Vec::from_iter(noise.iter().map(|time| (time * (100 + percent + excess)).div_ceil(100)));
        for runs in 1..=noise.len() {
            prop_assert!(!passes(&noise[..runs], &slowed[..runs], percent), "{} runs", runs);
        }
    }

    #[test]
    fn many_runs_pass_only_if_single_runs_mostly_would(before in any_side(), after in any_side(), percent in 0..20u32) {
        let failures = |&later: &u32| before.iter().filter(|&&earlier| pair_fails(earlier, later, percent)).count();
        let failing_pairs: usize = after.iter().map(failures).sum();
        let one_always_fails = after.iter().any(|later| failures(later) == before.len());
        if failing_pairs == 0 {
            prop_assert!(passes(&before, &after, percent));
        }
        if 2 * failing_pairs >= before.len() * after.len() || one_always_fails {
            prop_assert!(!passes(&before, &after, percent));
        }
    }
}

#[test]
fn enough_runs_bound_noise_that_is_wider_than_the_limit() {
    let runs = |count: usize| Vec::from_iter([970, 1030, 1000].into_iter().cycle().take(count));
    assert!(!passes(&runs(3), &runs(3), 2));
    assert!(passes(&runs(30), &runs(30), 2));
}

#[test]
fn slow_runs_before_do_not_hide_a_rise() {
    let before = [[100.0; 14].as_slice(), &[300.0; 6]].concat();
    assert_eq!(judge(&before, &[115.0; 20], 0.02), Some(Outcome::MostPairsRose));
}
