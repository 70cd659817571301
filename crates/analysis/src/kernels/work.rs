//! The bytes and flops of a launch, from running the integer arithmetic of its TTIR that decides how often each load,
//! store and dot happens. Where that depends on data, the answer is unknown.

use rustc_hash::FxHashMap;
use tilescope_model::outline::indentation;
use tilescope_model::{Language, Launch, Value, Work, locations};

use super::Jitted;
use super::ttir::{NONE, Node, add, block, times};

/// Of statements, over all the programs and trips that have to be run one by one.
const MAX_STEPS: usize = 2_000_000;

/// A value, and the outermost of the program's id (0) and the loops' counters (1 and on) that it depends on, as bits.
type Known = (i64, u64);

struct Run<'a> {
    scalars: FxHashMap<&'a str, Known>,
    grid: [i64; 3],
    program: [i64; 3],
    /// What the amount of work has depended on so far.
    sensitivity: u64,
    steps: usize,
}

impl<'a> Run<'a> {
    fn scalar(&self, operation: &str, operands: &[String]) -> Option<Known> {
        let axis = || ["x", "y", "z"].iter().position(|axis| operands.first().is_some_and(|it| it == axis));
        let inputs: Vec<Known> = operands
            .iter()
            .filter(|it| it.starts_with('%'))
            .map(|it| self.scalars.get(&it[..]).copied())
            .collect::<Option<_>>()?;
        let value = match (operation.rsplit('.').next()?, &Vec::from_iter(inputs.iter().map(|it| it.0))[..]) {
            ("get_program_id", _) => return Some((self.program[axis()?], 1)),
            ("get_num_programs", _) => self.grid[axis()?],
            ("constant", _) => operands.first()?.replace("true", "1").replace("false", "0").parse().ok()?,
            ("extsi" | "extui" | "trunci" | "index_cast" | "bitcast", &[a]) => a,
            ("addi", &[a, b]) => a.checked_add(b)?,
            ("subi", &[a, b]) => a.checked_sub(b)?,
            ("muli", &[a, b]) => a.checked_mul(b)?,
            ("divsi" | "divui", &[a, b]) => a.checked_div(b)?,
            ("remsi" | "remui", &[a, b]) => a.checked_rem(b)?,
            ("minsi" | "minui", &[a, b]) => a.min(b),
            ("maxsi" | "maxui", &[a, b]) => a.max(b),
            ("shli", &[a, b]) => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?)?,
            ("shrsi" | "shrui", &[a, b]) => a.checked_shr(b.try_into().ok()?)?,
            ("xori", &[a, b]) => a ^ b,
            ("andi", &[a, b]) => a & b,
            ("ori", &[a, b]) => a | b,
            ("select", &[test, a, b]) => [b, a][usize::from(test != 0)],
            ("cmpi", &[a, b]) => {
                let tests =
                    [("eq", a == b), ("ne", a != b), ("lt", a < b), ("le", a <= b), ("gt", a > b), ("ge", a >= b)];
                tests.iter().find(|it| operands[0].ends_with(it.0))?.1.into()
            }
            _ => return None,
        };
        Some((value, inputs.iter().fold(0, |bits, it| bits | it.1)))
    }

    fn deciding(&mut self, name: &str) -> Option<i64> {
        let (value, bits) = *self.scalars.get(name)?;
        self.sensitivity |= bits;
        Some(value)
    }

    /// Does the first of `count` rounds, and the others too if its work depended on `bit`.
    fn repeat(&mut self, count: i64, bit: u64, mut round: impl FnMut(&mut Self, i64) -> Work) -> Work {
        self.sensitivity &= !bit;
        let first = if count > 0 { round(self, 0) } else { NONE };
        if self.sensitivity & bit == 0 {
            return times(first, Some(count.max(0) as f64));
        }
        (1..count)
            .try_fold(first, |sum, at| (self.steps < MAX_STEPS).then(|| add(sum, round(self, at))))
            .unwrap_or_default()
    }

    fn block(&mut self, nodes: &'a [Node], depth: usize) -> Work {
        self.steps += nodes.len() + 1;
        let (mut sum, mut rest) = (NONE, nodes);
        while let Some((node, after)) = rest.split_first() {
            rest = after;
            if let Node::Jump { condition, targets } = node {
                let taken = condition.as_ref().map_or(Some(0), |it| self.deciding(it).map(|it| usize::from(it == 0)));
                let label = taken.and_then(|at| {
                    rest.iter().position(|it| matches!(it, Node::Label(own) if Some(own) == targets.get(at)))
                });
                rest = match label {
                    Some(at) => &rest[at..],
                    None if targets.is_empty() => break,
                    None => {
                        return add(
                            sum,
                            times(rest.iter().fold(NONE, |sum, node| add(sum, self.node(node, depth))), None),
                        );
                    }
                };
            }
            sum = add(sum, self.node(node, depth));
        }
        sum
    }

    fn node(&mut self, node: &'a Node, depth: usize) -> Work {
        match node {
            Node::Does(work) => *work,
            Node::Label(_) | Node::Jump { .. } => NONE,
            Node::Scalar { result, operation, operands } => {
                match self.scalar(operation, operands) {
                    Some(known) => self.scalars.insert(result, known),
                    None => self.scalars.remove(&result[..]),
                };
                NONE
            }
            Node::Unknown(body) => times(self.block(body, depth), None),
            Node::Branch { condition, arms } => match self.deciding(condition) {
                Some(value) => arms.get(usize::from(value == 0)).map_or(NONE, |arm| self.block(arm, depth)),
                None => {
                    let [a, b] = [0, 1].map(|at| arms.get(at).map_or(NONE, |arm| self.block(arm, depth)));
                    Work {
                        bytes: a.bytes.filter(|_| a.bytes == b.bytes),
                        flops: a.flops.filter(|_| a.flops == b.flops),
                    }
                }
            },
            Node::Loop { counter, bounds, body } => {
                let bounds: Option<Vec<i64>> = bounds.iter().map(|bound| self.deciding(bound)).collect();
                let Some(&[start, stop, step @ (1..)]) = bounds.as_deref() else {
                    self.scalars.remove(&counter[..]);
                    return times(self.block(body, depth + 1), None);
                };
                let (trips, bit) = (stop.saturating_sub(start).saturating_add(step - 1) / step, 2 << depth);
                self.repeat(trips, bit, |run, trip| {
                    run.scalars.insert(counter, (start + trip * step, bit));
                    run.block(body, depth + 1)
                })
            }
        }
    }
}

/// The kernel's parameters in the IR, each with its name in Python, and its body.
type Entry = (Vec<(String, String)>, Vec<Node>);

pub struct Estimator<'a> {
    kernel: Jitted<'a>,
    entry: Option<Entry>,
    known: FxHashMap<([i64; 3], Vec<Option<Value>>), Work>,
}

impl<'a> Jitted<'a> {
    pub fn grid_of(&self, launch: &Launch) -> Option<[i64; 3]> {
        let extents = self.values.parsed::<Vec<i64>>(launch.fields, "grid")?;
        Some([0, 1, 2].map(|axis| extents.get(axis).copied().unwrap_or(1).max(0)))
    }

    pub fn estimator(&self) -> Estimator<'a> {
        let entry = self.lines("ttir").and_then(|lines| {
            let code = lines
                .into_iter()
                .filter_map(|line| locations::stripped(line, Language::Mlir))
                .map(|line| line.into_owned());
            let mut code =
                code.filter(|line| !line.is_empty()).skip_while(|line| !line.contains("tt.func public")).peekable();
            let heading = code.next()?;
            let in_ir = Vec::from_iter(heading.split('%').skip(1).filter_map(|it| it.split(':').next()));
            let all = self.parameter_names().into_iter().enumerate();
            let passed = Vec::from_iter(
                all.filter(|it| self.jit.constants.iter().all(|constant| constant.0 != it.0)).map(|it| it.1),
            );
            // A tuple or a descriptor becomes several parameters, and then only their names can tell.
            let name = |(at, own): (usize, &&str)| {
                (format!("%{own}"), if in_ir.len() == passed.len() { passed[at].clone() } else { (*own).to_owned() })
            };
            Some((in_ir.iter().enumerate().map(name).collect(), block(&mut code, indentation(&heading), 0)))
        });
        Estimator { kernel: *self, entry, known: FxHashMap::default() }
    }
}

impl Estimator<'_> {
    pub fn work(&mut self, launch: &Launch) -> Work {
        let values = self.kernel.values;
        let (Some(grid), Some((parameters, _))) = (self.kernel.grid_of(launch), &self.entry) else {
            return Work::default();
        };
        let given = launch.arguments(values);
        let scalars = Vec::from_iter(parameters.iter().map(|(_, name)| values.get(values.get(given?, name)?, "value")));
        self.estimate(grid, scalars)
    }

    /// It is unknown if an argument decides the trips of a loop.
    pub fn work_without_arguments(&mut self, grid: [i64; 3]) -> Work {
        self.estimate(grid, Vec::new())
    }

    /// `scalars` has the value of each parameter, as far as it is known.
    fn estimate(&mut self, grid: [i64; 3], scalars: Vec<Option<Value>>) -> Work {
        let (values, Some((parameters, body))) = (self.kernel.values, &self.entry) else { return Work::default() };
        *self.known.entry((grid, scalars)).or_insert_with_key(|(_, scalars)| {
            let number =
                |value: &Option<Value>| values.json((*value)?).replace("true", "1").replace("false", "0").parse().ok();
            let scalars = parameters
                .iter()
                .zip(scalars)
                .filter_map(|((name, _), value)| Some((&name[..], (number(value)?, 0))))
                .collect();
            let mut run = Run { scalars, grid, program: [0; 3], sensitivity: 0, steps: 0 };
            run.repeat(grid.iter().fold(1, |all, &it| it.saturating_mul(all)), 1, |run, at| {
                run.program = [at % grid[0], at / grid[0] % grid[1], at / grid[0] / grid[1]];
                run.block(body, 0)
            })
        })
    }
}
