//! How far outputs lie from what was expected, for `run` and `verify`.

use tilescope_model::wording::significant;
use tilescope_semantics::Accuracy;

use crate::terminal::{Page, Table};

/// Each output comes with its name.
pub fn write(page: &mut Page, outputs: &[(&str, &Accuracy)]) {
    let Some((_, first)) = outputs.first() else { return };
    let accuracies = || outputs.iter().map(|(_, accuracy)| accuracy);
    let mut table = Table::default();
    table
        .text("Output", outputs.iter().map(|(name, _)| *name))
        .numbers("Rel. L2", accuracies().map(|it| it.relative_l2.map(|error| significant(error, 3))))
        .numbers("Cosine", accuracies().map(|it| it.cosine.map(|cosine| format!("{cosine:.7}"))));
    for (position, over) in first.shares_over.iter().enumerate() {
        let shares =
            accuracies().map(|it| Some(format!("{}%", significant(it.shares_over[position].share * 100.0, 2))));
        table.numbers(&format!(">{}", over.threshold), shares);
    }
    page.gap();
    page.table(&table);
}
