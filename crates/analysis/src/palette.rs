use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use crate::Subject;

const HUES: u8 = 12;
/// Beyond the chief names, two that share a hue do no harm.
const CAREFULLY_COLOURED: usize = 4 * HUES as usize;

/// An index into the page's colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, TS)]
pub struct Hue(pub u8);

impl Hue {
    /// Grey, for what has no name.
    pub const NEUTRAL: Hue = Hue(HUES);
}

/// Gives a name the same hue everywhere. The name chooses it, so that it also tends to stay from run to run,
/// but each dozen names in order of total time get a dozen different hues.
#[derive(Clone, Debug)]
pub struct Palette(FxHashMap<String, Hue>);

impl Palette {
    pub fn new(subjects: &[Subject]) -> Palette {
        let mut hues = FxHashMap::default();
        // Runs come first: a trace's outer spans would outweigh every kernel.
        let (runs, traces): (Vec<_>, Vec<_>) = subjects.iter().partition(|subject| subject.run().is_some());
        for family in [runs, traces] {
            let mut totals: FxHashMap<String, f64> = FxHashMap::default();
            for (name, total) in family.into_iter().flat_map(chief_names) {
                *totals.entry(name).or_default() += total;
            }
            let mut names: Vec<_> = totals.into_iter().filter(|(name, _)| !hues.contains_key(name)).collect();
            names.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
            for dozen in names.chunks(HUES.into()) {
                let mut is_taken = [false; HUES as usize];
                for (name, _) in dozen {
                    // A stride of five visits every hue, and moves far round the wheel.
                    let mut choices = (0..HUES).map(|step| (preferred(name) + 5 * step) % HUES);
                    let hue = choices.find(|&hue| !is_taken[usize::from(hue)]).unwrap_or_default();
                    is_taken[usize::from(hue)] = true;
                    hues.insert(name.clone(), Hue(hue));
                }
            }
        }
        Palette(hues)
    }

    pub fn hue(&self, name: &str) -> Hue {
        self.0.get(name).copied().unwrap_or_else(|| Hue(preferred(name)))
    }
}

/// FNV-1a, which unlike a hash map's hasher never changes.
fn preferred(name: &str) -> u8 {
    let hash = name.bytes().fold(0x811C_9DC5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (hash % u32::from(HUES)) as u8
}

fn chief_names(subject: &Subject) -> Vec<(String, f64)> {
    fn chief<K: Ord>(totals: impl IntoIterator<Item = (K, f64)>) -> impl Iterator<Item = (K, f64)> {
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        totals.into_iter().take(CAREFULLY_COLOURED)
    }
    match subject {
        Subject::Run(run) => {
            let mut totals = FxHashMap::default();
            for slice in run.slices.iter().filter(|slice| slice.function.is_some()) {
                *totals.entry(slice.function).or_default() += slice.duration() as f64 / run.clock.hz() as f64;
            }
            chief(totals).map(|(function, total)| (run.function_label(function).into_owned(), total)).collect()
        }
        Subject::Trace(trace) => {
            let names: Vec<&str> = trace.tracks.names.iter().collect();
            let mut totals = vec![0.0; names.len()];
            for span in subject.numbered_tracks().flat_map(|(_, _, track)| track.spans.iter()) {
                totals[span.name.0 as usize] += (span.end - span.start) as f64;
            }
            chief(names.into_iter().zip(totals)).map(|(name, total)| (name.to_owned(), total)).collect()
        }
    }
}
