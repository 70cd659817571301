//! What a path has assumed about unknown quantities, so that it does not take `n > 2` and later `n == 0`.

use crate::graph::Assumption;

#[derive(Clone, PartialEq)]
struct Fact {
    quantity: usize,
    least: i64,
    greatest: i64,
    /// In rising order.
    excluded: Vec<i64>,
}

/// In the order of their quantities.
#[derive(Clone, Default, PartialEq)]
pub struct Facts(Vec<Fact>);

impl Facts {
    /// False if the assumption contradicts an earlier one.
    pub fn assume(&mut self, assumption: Assumption) -> bool {
        let quantity = assumption.quantity;
        let at = self.0.binary_search_by_key(&quantity, |fact| fact.quantity).unwrap_or_else(|at| {
            self.0.insert(at, Fact { quantity, least: i64::MIN, greatest: i64::MAX, excluded: Vec::new() });
            at
        });
        let fact = &mut self.0[at];
        fact.least = fact.least.max(assumption.least);
        fact.greatest = fact.greatest.min(assumption.greatest);
        if let Some(value) = assumption.except
            && let Err(at) = fact.excluded.binary_search(&value)
        {
            fact.excluded.insert(at, value);
        }
        while fact.least < fact.greatest && fact.excluded.contains(&fact.least) {
            fact.least += 1;
        }
        while fact.least < fact.greatest && fact.excluded.contains(&fact.greatest) {
            fact.greatest -= 1;
        }
        fact.excluded.retain(|value| (fact.least..=fact.greatest).contains(value));
        fact.least < fact.greatest || fact.least == fact.greatest && fact.excluded.is_empty()
    }

    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        self.0.retain(|fact| keep(fact.quantity));
    }

    /// What it costs to add a fact.
    pub fn size(&self) -> usize {
        self.0.iter().map(|fact| 1 + fact.excluded.len()).sum()
    }

    /// The quantity whose first test came last.
    pub fn newest(&self) -> Option<usize> {
        self.0.last().map(|fact| fact.quantity)
    }
}
