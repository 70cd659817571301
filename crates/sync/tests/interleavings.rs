//! Random kernels, checked against pipes that run as queues through every interleaving.

mod common;

use std::collections::HashSet;

use common::{codes, kernel};
use fastrand::Rng;
use tilescope_model::Code;

const PIPES: [&str; 3] = ["MTE2", "V", "MTE3"];
const VECTOR: usize = 1;
const TILES: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Work { pipe: usize, reads: Option<usize>, writes: Option<usize> },
    Set(usize, usize),
    Wait(usize, usize),
    VectorBarrier,
    FullBarrier,
}

use Operation::{FullBarrier, Set, VectorBarrier, Wait, Work};

impl Operation {
    fn pipe(self) -> Option<usize> {
        match self {
            Work { pipe, .. } | Set(pipe, _) | Wait(_, pipe) => Some(pipe),
            VectorBarrier => Some(VECTOR),
            FullBarrier => None,
        }
    }

    fn text(self) -> String {
        match self {
            Work { reads: Some(from), writes: Some(to), .. } => format!("TABS({}, {});", TILES[to], TILES[from]),
            Work { reads: Some(from), .. } => format!("TSTORE(out, {});", TILES[from]),
            Work { writes, .. } => format!("TLOAD({}, in);", TILES[writes.unwrap()]),
            Set(source, waiter) => format!("set_flag(PIPE_{}, PIPE_{}, EVENT_ID0);", PIPES[source], PIPES[waiter]),
            Wait(source, waiter) => format!("wait_flag(PIPE_{}, PIPE_{}, EVENT_ID0);", PIPES[source], PIPES[waiter]),
            VectorBarrier => "pipe_barrier(PIPE_V);".to_owned(),
            FullBarrier => "pipe_barrier(PIPE_ALL);".to_owned(),
        }
    }

    fn conflicts_with(self, other: Operation) -> bool {
        let (Work { pipe, reads, writes }, Work { pipe: other_pipe, reads: other_reads, writes: other_writes }) =
            (self, other)
        else {
            return false;
        };
        let touches = |written: Option<usize>, tiles: [Option<usize>; 2]| written.is_some() && tiles.contains(&written);
        (pipe != other_pipe || pipe == VECTOR)
            && (touches(writes, [other_reads, other_writes]) || touches(other_writes, [reads, writes]))
    }
}

/// One line of a kernel, which may depend on whether `m` is positive.
#[derive(Clone, Copy)]
struct Line {
    operation: Operation,
    only_if: Option<bool>,
}

/// The lines before, in and after a loop of up to three trips. A deleted line is None.
struct Program([Vec<Option<Line>>; 3]);

impl Program {
    fn random(rng: &mut Rng) -> Program {
        let mut parts: [Vec<Option<Line>>; 3] = Default::default();
        for _ in 0..rng.usize(3..7) {
            let part = rng.usize(..3);
            let only_if = (rng.u8(..4) == 0).then(|| rng.bool());
            let line = |operation| Some(Line { operation, only_if });
            let source = rng.usize(..3);
            let waiter = (source + rng.usize(1..3)) % 3;
            match rng.u8(..16) {
                0..6 => {
                    let reads = (source != 0).then(|| rng.usize(..3));
                    let writes = (source != 2).then(|| rng.usize(..3));
                    parts[part].push(line(Work { pipe: source, reads, writes }));
                }
                6..11 => {
                    let at = rng.usize(..=parts[part].len());
                    parts[part].insert(at, line(Set(source, waiter)));
                    parts[part].push(line(Wait(source, waiter)));
                }
                11 | 12 => {
                    parts[0].push(line(Set(source, waiter)));
                    parts[1].insert(0, line(Wait(source, waiter)));
                    parts[1].push(line(Set(source, waiter)));
                    parts[2].push(line(Wait(source, waiter)));
                }
                13 => parts[part].push(line(VectorBarrier)),
                14 => parts[part].push(line(FullBarrier)),
                _ => parts[part].push(line(if rng.bool() { Set(source, waiter) } else { Wait(source, waiter) })),
            }
        }
        Program(parts)
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (part, end) in self.0.iter().zip(["for (int i = 0; i < n && i < 3; ++i) {", "}", ""]) {
            for line in part.iter().flatten() {
                let guard = line.only_if.map_or("", |wanted| if wanted { "if (m > 0) " } else { "if (m <= 0) " });
                text += &format!("\n{guard}{}", line.operation.text());
            }
            text += end;
        }
        kernel(&text)
    }

    fn faults(&self) -> HashSet<Code> {
        let mut faults = HashSet::new();
        for (trips, condition) in (0..=3).flat_map(|trips| [(trips, false), (trips, true)]) {
            let lines = [self.0[0].clone(), self.0[1].repeat(trips), self.0[2].clone()].concat();
            let run = lines.iter().flatten().filter(|line| line.only_if != Some(!condition));
            explore(&run.map(|line| line.operation).collect::<Vec<_>>(), &mut faults);
        }
        faults
    }
}

/// A state is the operations that have started, and those that have ended. A set ends after its pipe's earlier work.
fn explore(run: &[Operation], faults: &mut HashSet<Code>) {
    let has = |set: u128, index: usize| set >> index & 1 == 1;
    let mut seen = HashSet::new();
    let mut states = vec![(0_u128, 0_u128)];
    while let Some((started, ended)) = states.pop() {
        if !seen.insert((started, ended)) {
            continue;
        }
        let count =
            |wanted: Operation| (0..run.len()).filter(|&index| has(ended, index) && run[index] == wanted).count();
        let before = states.len();
        for (index, &operation) in run.iter().enumerate() {
            let bit = 1 << index;
            let all_earlier_are_in = |set: u128| {
                (0..index).all(|earlier| {
                    let pipes = run[earlier].pipe().zip(operation.pipe());
                    has(set, earlier) || pipes.is_some_and(|(first, second)| first != second)
                })
            };
            if has(started, index) {
                if !has(ended, index) && (matches!(operation, Work { .. }) || all_earlier_are_in(ended)) {
                    states.push((started, ended | bit));
                }
                continue;
            }
            let is_next =
                all_earlier_are_in(if matches!(operation, VectorBarrier | FullBarrier) { ended } else { started });
            match operation {
                _ if !is_next => {}
                Wait(source, waiter) if count(Set(source, waiter)) == count(operation) => {}
                Work { .. } => {
                    if (0..run.len()).any(|other| has(started & !ended, other) && run[other].conflicts_with(operation))
                    {
                        faults.insert(Code::PipeHazard);
                    }
                    states.push((started | bit, ended));
                }
                Set(..) => states.push((started | bit, ended)),
                _ => states.push((started | bit, ended | bit)),
            }
        }
        if states.len() > before {
            continue;
        }
        if (ended.count_ones() as usize) < run.len() {
            faults.insert(Code::PipeDeadlock);
        } else if run.iter().any(|&set| matches!(set, Set(source, waiter) if count(set) > count(Wait(source, waiter))))
        {
            faults.insert(Code::FlagLeftSet);
        }
    }
}

#[test]
fn verdicts_agree_with_every_interleaving() {
    let mut verdicts = Vec::new();
    for seed in 0..250 {
        let program = Program::random(&mut Rng::with_seed(seed));
        let text = program.text();
        let found: HashSet<Code> = codes(&text).into_iter().collect();
        let expected = program.faults();
        if found.contains(&Code::SyncUnchecked) {
            assert!(found.iter().all(|code| *code != Code::PipeDeadlock || expected.contains(code)), "{text}");
        } else if expected.contains(&Code::PipeDeadlock) {
            // What else is found depends on where the run is taken to stop.
            assert!(found.contains(&Code::PipeDeadlock), "{text}");
        } else {
            assert_eq!(found, expected, "{text}");
        }
        verdicts.push(found);
    }
    for verdict in [&[][..], &[Code::PipeHazard], &[Code::PipeDeadlock], &[Code::FlagLeftSet]] {
        let wanted: HashSet<Code> = verdict.iter().copied().collect();
        assert!(verdicts.iter().filter(|found| **found == wanted).count() >= 10, "{verdict:?} is rare");
    }
}

#[test]
fn deleting_what_is_needless_leaves_no_fault() {
    let mut notes = 0;
    for seed in 1000..1150 {
        let mut program = Program::random(&mut Rng::with_seed(seed));
        let text = program.text();
        let findings = tilescope_sync::check("kernel.cpp", &text, None).findings;
        let Some(note) = findings.iter().find(|finding| finding.code == Code::NeedlessSync) else { continue };
        let named: Vec<usize> = note
            .message
            .split("; and ")
            .next()
            .unwrap()
            .split([' ', ',', ';', '.'])
            .filter_map(|word| word.parse().ok())
            .collect();
        for (line, number) in program.0.iter_mut().flatten().zip(2..) {
            if named.contains(&number) {
                *line = None;
            }
        }
        assert_ne!(program.text(), text);
        assert_eq!(program.faults(), HashSet::new(), "{text}\n{}", note.message);
        notes += 1;
    }
    assert!(notes >= 15, "{notes}");
}
