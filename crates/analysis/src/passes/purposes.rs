//! A line on what each well-known pass is for.

use tilescope_model::Stage;

/// Names without a namespace or a final `Pass`; those that mean the same are parted by `|`.
const PURPOSES: &str = include_str!("purposes.tsv");

pub(super) fn of(stage: &Stage) -> Option<&'static str> {
    static BY_NAME: std::sync::LazyLock<rustc_hash::FxHashMap<&str, &str>> = std::sync::LazyLock::new(|| {
        let rows = PURPOSES.lines().filter_map(|row| row.split_once('\t'));
        rows.flat_map(|(names, purpose)| names.split('|').map(move |name| (name, purpose))).collect()
    });
    let name = stage.name.split('<').next()?.rsplit('.').next()?;
    BY_NAME.get(name.strip_suffix("Pass").unwrap_or(name)).copied()
}
