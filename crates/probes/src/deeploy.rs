//! The execution blocks of Deeploy's `RunNetwork`. Each has allocations, then its work, then frees. Only later
//! versions put braces around them.

use tree_sitter::Node;

use crate::syntax::{Definition, Parsed, children, descendants};
use crate::{Closure, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Allocation,
    /// The comment with the node's name, or what a `Concat` starts with in its place.
    Name,
    /// The struct of a closure's arguments.
    Arguments,
    ClosureCall,
    Work,
    Free,
}

/// `// GEMM (Name: fc1, Op: Gemm)`. A formatter may have wrapped it, so this takes all the comments in a row.
fn named(parsed: &Parsed, comment: Node) -> Option<(String, String)> {
    let row = std::iter::successors(Some(comment), Node::next_sibling).take_while(|it| it.kind() == "comment").take(4);
    let text = Vec::from_iter(row.map(|it| parsed.of(it).trim_start_matches('/').trim().to_owned())).join(" ");
    let (name, rest) =
        text.split_once("(Name:").filter(|_| parsed.of(comment).contains("(Name:"))?.1.split_once(", Op:")?;
    Some((name.trim().into(), rest.split_once(')')?.0.trim().into()))
}

fn callees<'t>(parsed: &Parsed, node: Node<'t>) -> impl Iterator<Item = String> {
    descendants(node)
        .filter(|it| it.kind() == "call_expression")
        .filter_map(|it| Some(parsed.of(it.child_by_field_name("function")?).into_owned()))
}

/// The node whose closure this is: `_fc1_closure_L3`.
fn closure_of(callee: &str) -> Option<&str> {
    callee.strip_suffix("_closure_L3").or(callee.strip_suffix("_closure"))
}

/// `char *x_tf = (char *)x;`
fn is_of_concat(parsed: &Parsed, item: Node) -> bool {
    item.kind() == "declaration" && parsed.of(item).split_once('=').is_some_and(|it| it.0.trim_end().ends_with("_tf"))
}

fn part(parsed: &Parsed, item: Node) -> Option<Part> {
    let (text, callee) = (parsed.of(item), callees(parsed, item).next().unwrap_or_default());
    let is_simple = !matches!(item.kind(), "compound_statement" | "for_statement" | "while_statement");
    Some(match item.kind() {
        "comment" => return named(parsed, item).map(|_| Part::Name),
        "declaration"
            if text.split_whitespace().next().is_some_and(|it| it.contains("_closure") && it.ends_with("_args_t")) =>
        {
            Part::Arguments
        }
        // Deeploy's own probes.
        "declaration" if callee == "getCycles" => {
            if text.contains("_endCycles") {
                Part::Free
            } else {
                Part::Allocation
            }
        }
        _ if callee == "printf" && text.contains(" took %u cycles") => Part::Free,
        "declaration"
            if is_of_concat(parsed, item) && !item.prev_named_sibling().is_some_and(|it| is_of_concat(parsed, it)) =>
        {
            Part::Name
        }
        "declaration" => Part::Work,
        _ if is_simple && (callee.ends_with("alloc") || callee.is_empty() && text.contains("_MEMORYARENA_")) => {
            Part::Allocation
        }
        _ if is_simple && callee.ends_with("free") => Part::Free,
        _ if is_simple && closure_of(&callee).is_some() => Part::ClosureCall,
        _ => Part::Work,
    })
}

fn is_braced(parsed: &Parsed, item: Node) -> bool {
    item.kind() == "compound_statement" && parsed.text[item.start_byte()] == b'{'
}

fn groups<'t>(parsed: &Parsed, body: Node<'t>) -> Vec<Vec<Node<'t>>> {
    let items = children(body);
    let is_prologue =
        |it: &Node| matches!((it.kind(), part(parsed, *it)), ("declaration", Some(Part::Work)) | ("comment", None));
    // The prologue declares tensors and counters.
    let items = &items[items.iter().take_while(|it| is_prologue(it)).count()..];
    if items.iter().all(|it| it.kind() == "comment" || is_braced(parsed, *it)) {
        return items.iter().filter(|it| it.kind() != "comment").map(|it| vec![*it]).collect();
    }
    let (mut groups, mut seen): (Vec<Vec<Node>>, Vec<Part>) = Default::default();
    let mut comments = Vec::new();
    for &item in items {
        let Some(own) = part(parsed, item) else {
            comments.push(item);
            continue;
        };
        let has_any = |parts: &[Part]| seen.iter().any(|it| parts.contains(it));
        let starts = match own {
            Part::Allocation | Part::Name => seen.iter().any(|it| *it != Part::Allocation),
            Part::Arguments | Part::ClosureCall => has_any(&[Part::ClosureCall, Part::Free]),
            Part::Work => has_any(&[Part::Free]),
            Part::Free => false,
        };
        if starts || groups.is_empty() {
            groups.push(Vec::new());
            seen.clear();
        }
        seen.extend((!seen.contains(&own)).then_some(own));
        groups.last_mut().into_iter().for_each(|it| it.extend(comments.drain(..).chain([item])));
    }
    groups
}

/// From its comment, which on PULP lies some closures down. Failing that, from what it calls.
fn identity(parsed: &Parsed, items: &[Node], definitions: &[Definition], number: usize) -> (String, Option<String>) {
    let called = Vec::from_iter(items.iter().flat_map(|it| callees(parsed, *it)));
    let closure = called.iter().find_map(|it| closure_of(it));
    let is_its_closure = |name: &str| {
        closure
            .and_then(|it| name.strip_prefix(it))
            .is_some_and(|it| matches!(it, "_closure" | "_tiling_closure" | "_cluster_fork"))
    };
    let bodies = definitions.iter().filter(|it| is_its_closure(&it.0)).map(|it| it.2);
    let comment = items
        .iter()
        .copied()
        .chain(bodies)
        .flat_map(descendants)
        .filter(|it| it.kind() == "comment")
        .find_map(|it| named(parsed, it));
    // From 0.2.1 on an underscore leads, and the struct's name then has two.
    let has_underscore = || definitions.iter().filter(|it| closure_of(&it.0).is_some()).all(|it| it.0.starts_with('_'));
    match (comment, closure) {
        (Some((name, op)), _) => (name, Some(op)),
        (_, Some(name)) => (name.strip_prefix('_').filter(|_| has_underscore()).unwrap_or(name).into(), None),
        _ => (format!("block{number}"), None),
    }
}

pub(crate) fn spans<'t>(
    parsed: &Parsed,
    function: Node<'t>,
    body: Node<'t>,
    definitions: &[Definition],
) -> Vec<Span<'t>> {
    let span = |(number, items): (usize, Vec<Node>)| {
        let (first, last) = (items.first()?, items.last()?);
        let (name, op) = identity(parsed, &items, definitions, number);
        // Just after a statement, a probe would look as if an `if` before it guarded it.
        let end = last.next_sibling().map_or(last.end_byte(), |it| it.start_byte());
        Some(Span {
            name,
            op,
            function,
            gaps: first.start_byte()..end,
            bytes: first.start_byte()..last.end_byte(),
            ends_in_jump: false,
        })
    };
    (1..).zip(groups(parsed, body)).filter_map(span).collect()
}

pub(crate) fn closures(parsed: &Parsed, node: &str) -> Vec<Closure> {
    let mut closures = Vec::new();
    for (name, function, body) in parsed.functions() {
        let suffix = name.strip_prefix(node).or_else(|| name.strip_prefix('_')?.strip_prefix(node));
        let level = match suffix {
            Some("_tiling_closure") => None,
            Some("_closure") => Some(2),
            Some("_closure_L3") => Some(3),
            _ => continue,
        };
        let first_loop = descendants(body).find(|item| item.kind() == "for_statement");
        closures.push(Closure {
            lines: [function.start_byte(), function.end_byte() - 1].map(|byte| parsed.line_at(byte)),
            tile_loop: level.zip(first_loop.map(|item| parsed.line_at(item.start_byte()))),
        });
    }
    closures
}
