//! Holds the crate to what Triton's own printer says. `record.py` describes the recording.

use tilescope_layouts::{Aliases, Layout, types_on};

/// This names a recording to use in place of the small one that is kept here.
const RECORDING_VARIABLE: &str = "TILESCOPE_LAYOUTS_RECORDING";

fn compare(line: &str) -> Result<(), String> {
    let [text, totals, samples] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("a bad line: {line}") };
    let laid_out = &types_on(text, &Aliases::default())[0];
    let layout = laid_out.layout().map_err(|error| format!("{text}: {error}"))?;
    if let Layout::Distributed(layout) = &layout {
        let ours = format!("{} {} {}", layout.threads(), layout.registers_per_thread(), layout.copies());
        if ours != totals {
            return Err(format!("{text}: the totals are {ours}, but Triton's are {totals}"));
        }
    }
    for sample in samples.split(' ') {
        let (element, place) = sample.split_once('=').unwrap();
        let element: Vec<usize> = element.split(',').map(|coordinate| coordinate.parse().unwrap()).collect();
        let ours = match &layout {
            Layout::Distributed(layout) => {
                let holder = layout.holder(&element).unwrap();
                format!("{}:{}", holder.thread, holder.register)
            }
            Layout::Shared(layout) => {
                (layout.offset_bytes(&element).unwrap() * 8 / laid_out.element_bits.unwrap() as u64).to_string()
            }
        };
        if ours != place {
            return Err(format!("{text}: {element:?} is at {ours}, but Triton has it at {place}"));
        }
    }
    Ok(())
}

#[test]
fn every_element_is_where_triton_prints_it() {
    let recording = match std::env::var(RECORDING_VARIABLE) {
        Ok(path) => std::fs::read_to_string(path).unwrap(),
        Err(_) => include_str!("recorded.txt").to_owned(),
    };
    let cases = recording.lines().count();
    assert!(cases > 0);
    let differences: Vec<String> = recording.lines().filter_map(|line| compare(line).err()).collect();
    assert!(differences.is_empty(), "{} of {cases} differ:\n{}", differences.len(), differences.join("\n"));
}
