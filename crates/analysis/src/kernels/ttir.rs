//! A kernel's TTIR, reduced to its work and to the control flow and integer arithmetic around that.

use crate::mlir::{pointee, stored_bits};
use std::iter::Peekable;
use tilescope_layouts::split_shape;

use tilescope_model::Work;
use tilescope_model::outline::indentation;

use crate::mlir::split_operation;

const DEEPEST: usize = 32;
pub(super) const NONE: Work = Work { bytes: Some(0.0), flops: Some(0.0) };

pub(super) enum Node {
    Scalar {
        result: String,
        operation: String,
        operands: Vec<String>,
    },
    Does(Work),
    Loop {
        counter: String,
        bounds: Vec<String>,
        body: Vec<Node>,
    },
    Branch {
        condition: String,
        arms: Vec<Vec<Node>>,
    },
    /// An early `return` makes these. A return has no target.
    Jump {
        condition: Option<String>,
        targets: Vec<String>,
    },
    Label(String),
    /// Runs its body any number of times.
    Unknown(Vec<Node>),
}

pub(super) fn add(a: Work, b: Work) -> Work {
    Work { bytes: a.bytes.zip(b.bytes).map(|(a, b)| a + b), flops: a.flops.zip(b.flops).map(|(a, b)| a + b) }
}

/// Nothing stays nothing, however often it is done.
pub(super) fn times(work: Work, count: Option<f64>) -> Work {
    let scaled = |amount: Option<f64>| {
        if amount == Some(0.0) || count == Some(0.0) { Some(0.0) } else { Some(amount? * count?) }
    };
    Work { bytes: scaled(work.bytes), flops: scaled(work.flops) }
}

/// The extents and the element of `tensor<64x32x!tt.ptr<f16>>`, of a pointer to a tensor, or of a lone pointer.
fn shape(text: &str) -> (Vec<f64>, &str) {
    let text = text.trim();
    let pointed_to = pointee(text.strip_prefix("!tt.tensordesc<").unwrap_or(text));
    let (sizes, element) = split_shape(pointed_to.strip_prefix("tensor<").unwrap_or(pointed_to));
    let element = if text.starts_with("tensor<") { pointee(element) } else { element };
    (sizes.unwrap_or_default().into_iter().map(|size| size as f64).collect(), element)
}

fn bytes_of(text: &str) -> Option<f64> {
    let (extents, element) = shape(text);
    let bits = stored_bits(element.split([',', '>', ' ']).next()?)?;
    Some(extents.iter().product::<f64>() * bits as f64 / 8.0)
}

fn work_of(operation: &str, types: &str) -> Option<Work> {
    let moved = |text: &str| Work { bytes: bytes_of(text), ..NONE };
    let result = types.rsplit("-> ").next().unwrap_or(types);
    Some(match operation.strip_prefix("tt.")? {
        "load" | "store" => moved(types),
        "descriptor_load" | "experimental_descriptor_load" | "descriptor_gather" => moved(result),
        "descriptor_store" | "experimental_descriptor_store" | "descriptor_reduce" => moved(types.rsplit(", ").next()?),
        "atomic_rmw" | "atomic_cas" => times(moved(result), Some(2.0)),
        "dot" => Work {
            flops: shape(types).0.last().map(|depth| 2.0 * depth * shape(result).0.iter().product::<f64>()),
            ..NONE
        },
        "dot_scaled" => Work { flops: None, ..NONE },
        "call" => Work::default(),
        other if other.contains("scatter") => Work { bytes: None, ..NONE },
        _ => return None,
    })
}

pub(super) fn block(lines: &mut Peekable<impl Iterator<Item = String>>, margin: usize, depth: usize) -> Vec<Node> {
    let mut nodes = Vec::new();
    while let Some(line) = lines.next_if(|line| indentation(line) > margin || line.trim_start().starts_with('^')) {
        let (own_margin, code) = (indentation(&line), line.trim());
        let (result, operation, rest) = split_operation(code);
        let (operands, types) = rest.rsplit_once(" : ").unwrap_or((rest, ""));
        let mut words = operands.split([' ', ',']).filter(|word| !word.is_empty()).map(str::to_owned);
        let (mut arms, mut opens) = (Vec::new(), code.ends_with('{'));
        while opens {
            arms.push(if depth < DEEPEST {
                block(lines, own_margin, depth + 1)
            } else {
                vec![Node::Does(Work::default())]
            });
            opens = lines.next().is_some_and(|closing| closing.ends_with('{'));
        }
        nodes.push(match operation {
            "scf.for" => {
                let mut names = words.filter(|word| word.starts_with('%'));
                Node::Loop {
                    counter: names.next().unwrap_or_default(),
                    bounds: names.take(3).collect(),
                    body: arms.pop().unwrap_or_default(),
                }
            }
            "scf.if" => Node::Branch { condition: words.next().unwrap_or_default(), arms },
            "cf.cond_br" | "cf.br" | "tt.return" => {
                let targets =
                    rest.split('^').skip(1).filter_map(|it| it.split(['(', ',', ' ']).next()).map(Into::into).collect();
                Node::Jump { condition: words.next().filter(|_| operation == "cf.cond_br"), targets }
            }
            _ if code.starts_with('^') => Node::Label(code[1..].split([':', '(']).next().unwrap_or_default().into()),
            _ if !arms.is_empty() => Node::Unknown(arms.into_iter().flatten().collect()),
            _ => match work_of(operation, types) {
                Some(work) => Node::Does(work),
                None if result.is_empty() || types.contains("tensor<") => continue,
                None => Node::Scalar { result: result.into(), operation: operation.into(), operands: words.collect() },
            },
        });
    }
    nodes
}
