//! Diffs against a table of common subsequences, and against renamings whose effect is known.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_analysis::diff::{Leniency, align, counts, edits, line_edits, matches};
use tilescope_model::Language;

fn longest_common(old: &[u8], new: &[u8]) -> usize {
    let mut table = vec![vec![0; new.len() + 1]; old.len() + 1];
    for (a, b) in (0..old.len()).flat_map(|a| (0..new.len()).map(move |b| (a, b))) {
        table[a + 1][b + 1] = if old[a] == new[b] { table[a][b] + 1 } else { table[a][b + 1].max(table[a + 1][b]) };
    }
    table[old.len()][new.len()]
}

fn borrowed(lines: &[String]) -> Vec<&str> {
    lines.iter().map(String::as_str).collect()
}

/// Each statement subtracts two earlier values. Value `n` is called `name(n)`.
fn subtractions(operands: &[(usize, usize)], name: impl Fn(usize) -> String) -> Vec<String> {
    let seeds = (0..2).map(|at| format!("{} = load{at}()", name(at)));
    let rest =
        (2..).zip(operands).map(|(at, (a, b))| format!("{} = sub{at}({}, {})", name(at), name(a % at), name(b % at)));
    seeds.chain(rest).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_keep_a_common_subsequence_and_the_longest_where_nothing_repeats(old in prop::collection::vec(0..24u8, 0..12), new in prop::collection::vec(0..24u8, 0..12)) {
        let edits = edits(&old, &new);
        let kept: Vec<_> = matches(&edits, old.len()).collect();
        prop_assert!(kept.iter().all(|&(a, b)| old[a] == new[b]));
        let is_rare = |items: &[u8]| items.iter().all(|item| items.iter().filter(|&other| other == item).count() < 2);
 prop_assert!(kept.len() == longest_common(&old, &new) || !is_rare(&old) || !is_rare(&new));
        prop_assert_eq!(counts(&edits), ((new.len() - kept.len()) as u32, (old.len() - kept.len()) as u32));
    }

    #[test]
    fn rows_hold_every_line_once_and_in_order(
        old in prop::collection::vec("[ab]__v[12] = [fg]\\([xyz]\\)", 0..20),
        new in prop::collection::vec("[ab]__v[12] = [fg]\\([xyz]\\)", 0..20),
    ) {
        let rows = align(&borrowed(&old), &borrowed(&new));
        prop_assert!(rows.iter().filter_map(|row| row.old).eq(0..old.len()));
        prop_assert!(rows.iter().filter_map(|row| row.new).eq(0..new.len()));
        prop_assert!(rows.iter().filter(|row| row.is_same).all(|row| old[row.old.unwrap()] == new[row.new.unwrap()]));
    }

    #[test]
    fn renumbering_is_no_change_but_another_operand_is(
        operands in prop::collection::vec((0..99usize, 0..99usize), 1..12),
        numbers in Just(Vec::from_iter(0..14)).prop_shuffle(),
        edited in any::<prop::sample::Index>(),
        is_llvm: bool,
    ) {
        let (language, prefix) = if is_llvm { (Language::Llvm, "%") } else { (Language::Pypto, "t__tmp_v") };
        let old = subtractions(&operands, |at| format!("{prefix}{at}"));
        let changed = |operands: &[(usize, usize)]| {
            let new = subtractions(operands, |at| format!("{prefix}{}", numbers[at]));
            // Statements differ in a letter, which no leniency blanks.
            let spelt = |lines: &[String]| Vec::from_iter(lines.iter().zip('a'..).map(|(line, mark)| format!("{line} {mark}")));
            let leniency = Leniency { numbering: true, indentation: false };
            line_edits(&borrowed(&spelt(&old)), &borrowed(&spelt(&new)), language, leniency).into_iter().flat_map(|it| it.new).collect::<Vec<_>>()
        };
        prop_assert_eq!(changed(&operands), [0; 0]);
        let (mut operands, at) = (operands.clone(), edited.index(operands.len()));
        operands[at].0 += 1;
        prop_assert_eq!(changed(&operands), [at + 2]);
    }
}
