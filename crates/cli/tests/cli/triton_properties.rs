//! Seeded random kernels and launches, against naive counts.

use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::items;
use crate::triton::traced;

/// Operands are positions among the scalars in scope: 0, 1, 3, the argument, the program's id, then loop counters.
enum Statement {
    Load,
    Loop { start: usize, stop: usize, step: usize, body: Vec<Statement> },
    IfLess(usize, usize, Vec<Statement>),
}

fn statements(dice: &mut Rng, scalars: i64, depth: u32) -> Vec<Statement> {
    let statement = |dice: &mut Rng| {
        let [a, b] = [(); 2].map(|()| dice.i64(0..scalars) as usize);
        match dice.i64(0..if depth == 3 { 1 } else { 4 }) {
            0 => Statement::Load,
            1 => Statement::IfLess(a, b, statements(dice, scalars, depth + 1)),
            _ => Statement::Loop {
                start: a,
                stop: b,
                step: 1 + dice.i64(0..2) as usize,
                body: statements(dice, scalars + 1, depth + 1),
            },
        }
    };
    (0..=dice.i64(0..3)).map(|_| statement(dice)).collect()
}

fn printed(statements: &[Statement], scalars: usize, margin: &str) -> String {
    let inner = format!("{margin}  ");
    let text = |statement: &Statement| match statement {
        Statement::Load => format!("{margin}%x = tt.load %p : tensor<8x!tt.ptr<f16>>\n"),
        Statement::Loop { start, stop, step, body } => {
            format!(
                "{margin}scf.for %s{scalars} = %s{start} to %s{stop} step %s{step}  : i32 {{\n{}{margin}}}\n",
                printed(body, scalars + 1, &inner)
            )
        }
        Statement::IfLess(a, b, body) => {
            format!(
                "{margin}%t = arith.cmpi slt, %s{a}, %s{b} : i32\n{margin}scf.if %t {{\n{}{margin}}}\n",
                printed(body, scalars, &inner)
            )
        }
    };
    statements.iter().map(text).collect()
}

fn loads(statements: &[Statement], scalars: &[i64]) -> i64 {
    let count = |statement: &Statement| match *statement {
        Statement::Load => 1,
        Statement::Loop { start, stop, step, ref body } => (scalars[start]..scalars[stop])
            .step_by(scalars[step] as usize)
            .map(|at| loads(body, &[scalars, &[at]].concat()))
            .sum(),
        Statement::IfLess(a, b, ref body) => i64::from(scalars[a] < scalars[b]) * loads(body, scalars),
    };
    statements.iter().map(count).sum()
}

#[test]
fn bytes_are_those_of_running_every_program_and_trip() {
    const START: &str = "  tt.func public @k(%s3: i32) {\n    %s0 = arith.constant 0 : i32\n    %s1 = arith.constant 1 : i32\n    \
                         %s2 = arith.constant 3 : i32\n    %s4 = tt.get_program_id x : i32\n";
    let (mut dice, mut events, mut expected) = (Rng::with_seed(1), Vec::new(), Vec::new());
    for hash in 0..300 {
        let (body, programs, argument) = (statements(&mut dice, 5, 0), 1 + dice.i64(0..5), dice.i64(0..9));
        let (metadata, text) =
            (json!({ "name": "k", "hash": hash.to_string() }), format!("{START}{}  }}\n", printed(&body, 5, "    ")));
        events.push(json!({ "event_type": "compilation", "payload": { "metadata": metadata, "file_content": { "k.ttir": text } } }));
        events.push(json!({ "event_type": "launch", "compilation_metadata": metadata, "grid": [programs], "extracted_args": { "n": { "value": argument } } }));
        expected.push((16 * (0..programs).map(|id| loads(&body, &[0, 1, 3, argument, id])).sum::<i64>()) as f64);
    }
    let reply = traced(&events).ask("kernels case --launches");
    for (at, kernel) in items(&reply["kernels"]).iter().enumerate() {
        assert_eq!(kernel["launch_table"]["rows"][0]["bytes"], expected[at], "{}", events[2 * at]);
    }
    events[0]["payload"]["file_content"]["k.ttir"] = format!(
        "{START}{}  }}\n",
        printed(&[Statement::Loop { start: 0, stop: 9, step: 1, body: vec![Statement::Load] }], 5, "    ")
    )
    .into();
    assert_eq!(
        traced(&events[..2]).ask("kernels case --launches")["kernels"][0]["launch_table"]["rows"][0]["bytes"],
        Value::Null
    );
}

fn random_object(dice: &mut Rng, depth: u32) -> Value {
    let field = |key: &str| match dice.i64(0..12) {
        0 => None,
        1 => Some((key.to_owned(), json!([1]))),
        _ if depth < 3 && key != "pid" => Some((key.to_owned(), random_object(dice, depth + 1))),
        _ => Some((key.to_owned(), json!(0))),
    };
    Value::Object(["base", "pid", "stream"].into_iter().filter_map(field).collect())
}

fn leaves(path: &str, value: &Value) -> BTreeMap<String, Value> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| leaves(&format!("{path}.{key}"), value)).collect()
        }
        _ => [(path.to_owned(), value.clone())].into(),
    }
}

#[test]
fn the_launch_diff_is_every_path_with_two_values() {
    let mut dice = Rng::with_seed(2);
    let kernels =
        Vec::from_iter((0..100).map(|_| Vec::from_iter((0..=dice.i64(0..3)).map(|_| random_object(&mut dice, 0)))));
    let events = kernels.iter().enumerate().flat_map(|(hash, launches)| {
        launches.iter().map(move |it| json!({ "event_type": "launch", "compilation_metadata": { "hash": hash.to_string() }, "extracted_args": it }))
    });
    let reply = traced(&Vec::from_iter(events)).ask("kernels case");
    for (at, launches) in kernels.iter().enumerate() {
        let flat = Vec::from_iter(launches.iter().map(|it| leaves("extracted_args", it)));
        let varying = flat
            .iter()
            .flat_map(BTreeMap::keys)
            .filter(|&path| flat.iter().any(|it| it.get(path) != flat[0].get(path)));
        let found = items(&reply["kernels"][at]["launch_diff"]).iter().map(|it| it.as_str().unwrap());
        assert_eq!(BTreeSet::from_iter(found), varying.map(|it| &it[..]).collect());
    }
}
