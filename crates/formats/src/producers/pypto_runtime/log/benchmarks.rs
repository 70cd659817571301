//! What pypto-lib's harness prints under `PYPTO_BENCH=1`:
//!
//! ```text
//! [RUN]   effective_us (100 rounds) min=498.2 median=502.3 mean=503.3 max=554.5
//! [RUN]     rank 4230 raw n=100 eff_us=[498.6, 505.5, …]
//! ```

use tilescope_model::device::{Benchmark, Rounds};

use super::{field, number};

const HEADLINE: &str = "effective_us (";
const UNAVAILABLE: [&str; 2] = ["effective_us unavailable", "benchmark unavailable"];
pub(super) const MARKS: [&str; 3] = [HEADLINE, UNAVAILABLE[0], UNAVAILABLE[1]];

#[derive(Default)]
pub(super) struct Benchmarks {
    pub all: Vec<Benchmark>,
    pub damaged_lines: Vec<u64>,
}

pub(super) fn is_headline(line: &str) -> bool {
    line.contains("[RUN] ") && MARKS.iter().any(|mark| line.contains(mark))
}

/// Each figure has one decimal, so a headline shows whether it is cut off.
pub(super) fn is_whole(line: &str) -> bool {
    field(line, "max").is_some_and(|figure| figure.contains('.') && !figure.ends_with('.'))
}

fn is_time(micros: &f64) -> bool {
    (0.0..1e15).contains(micros)
}

fn rounds_in(line: &str) -> Option<Rounds> {
    let rounds = line.split_once(HEADLINE)?.1.split_once(' ')?.0.parse().ok().filter(|&count| count > 0)?;
    let time = |key| number(line, key).filter(is_time);
    let figures = Rounds { rounds, min: time("min")?, median: time("median")?, mean: time("mean")?, max: time("max")? };
    let range = figures.min..=figures.max;
    (range.contains(&figures.median) && range.contains(&figures.mean)).then_some(figures)
}

fn samples_in(line: &str) -> Option<Vec<f64>> {
    let list = line.split_once("eff_us=[")?.1.split_once(']')?.0;
    list.split(',').map(|sample| sample.trim().parse().ok().filter(is_time)).collect()
}

impl Benchmarks {
    pub fn read(&mut self, line: &str, number: u64) {
        if is_headline(line) {
            let effective_us = rounds_in(line);
            if effective_us.is_none() && line.contains(HEADLINE) {
                self.damaged_lines.push(number);
            }
            self.all.push(Benchmark { line: number, effective_us, samples: Vec::new() });
        } else if line.contains(" raw n=") {
            match self.all.last_mut().zip(samples_in(line)) {
                Some((benchmark, samples)) => benchmark.samples.push(samples),
                None => self.damaged_lines.push(number),
            }
        }
    }
}
