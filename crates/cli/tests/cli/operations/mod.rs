//! Every operation, in both engines, against values that come from outside this project.
//!
//! The rows are in `tables/`, and [`table`] describes their form. Each row names the source of its values:
//!
//! | Source | The values come from |
//! | --- | --- |
//! | `model` | A run of the CPU model in pto-isa 3186c38 |
//! | `headers` | The steps in that commit's headers for the NPU, worked out apart. They decide where the model differs |
//! | `pypto` | The code that PyPTO e2d0f78 generates, or its rules for types |
//! | `numpy`, `torch` | That library |
//!
//! None comes from an NPU.

mod past_the_end;
mod ranks;
mod table;

use table::{Case, Output};
use tilescope_formats::arrays::{npy_type, write_npy};
use tilescope_ir::data::{Elements, Rounding};
use tilescope_ir::ops::{Argument, Overload};
use tilescope_syntax::script::Statement;
use tilescope_syntax::{Call, DataType};

use crate::support::Folder;

const ENGINES: &[&str] = if cfg!(unix) { &["interpreter", "compiled"] } else { &["interpreter"] };

/// How far a row with `near` may be off, as a share of the value. Libraries differ in the last digit of `exp`.
const NEAR: f64 = 1e-6;

macro_rules! tables {
    ($($name:ident)*) => {
        const TABLES: &[&str] = &[$(stringify!($name)),*];

        mod interpreted {
            $(#[test]
            fn $name() {
                super::require_expected_values(stringify!($name), "interpreter");
            })*
        }

        #[cfg(unix)]
        mod compiled {
            $(#[test]
            fn $name() {
                super::require_expected_values(stringify!($name), "compiled");
            })*
        }
    };
}

tables! {
    elementwise rows_and_columns comparisons comparisons_a5 casts casts_a5 products products_a5 views_and_copies
    gathers_and_scatters sorting random_a5 quantization_a5 scalars_and_tasks queues printed
}

/// Writes an input. The values are repeated to fill the shape.
fn put_array(folder: &Folder, name: &str, data_type: DataType, shape: &[usize], values: &[f64]) {
    let values = values.iter().cycle().take(shape.iter().product());
    let elements = match data_type.is_float() {
        true => Elements::Floats(values.map(|value| *value as f32).collect()),
        false => Elements::Integers(values.map(|value| *value as i64).collect()),
    };
    let mut file = Vec::new();
    write_npy(&mut file, npy_type(data_type), shape, &elements.encode(npy_type(data_type))).unwrap();
    folder.write(&format!("in/{name}.npy"), file);
}

pub fn read_array(folder: &Folder, path: &str, data_type: DataType) -> Vec<f64> {
    let file = std::fs::read(folder.path(path)).unwrap();
    let header_end = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    Elements::decode(&file[header_end..], npy_type(data_type)).iter().collect()
}

/// What an output holds where nothing writes it: 77, as its type has that.
fn untouched(data_type: DataType) -> f64 {
    Elements::Integers(vec![77]).cast(data_type, Rounding::Even).get(0)
}

/// The first element that is not as expected, in words.
fn first_difference(output: &Output, found: &[f64]) -> Option<String> {
    let [rows, columns] = output.shape();
    assert_eq!(found.len(), rows * columns);
    for (position, &found) in found.iter().enumerate() {
        let (row, column) = (position / columns, position % columns);
        let expected = match output.values.get(row).and_then(|values| values.get(column)) {
            Some(None) => continue,
            Some(Some(value)) if output.data_type.is_float() => f64::from(*value as f32),
            Some(Some(value)) => *value,
            None => untouched(output.data_type),
        };
        let is_near = output.is_approximate && (found - expected).abs() <= NEAR * expected.abs();
        if !(found == expected || is_near || (found.is_nan() && expected.is_nan())) {
            return Some(format!("[{row}, {column}] is {found}, and should be {expected}"));
        }
    }
    None
}

fn require_expected_values(table: &str, engine: &str) {
    let case = Case::read(table);
    let folder = Folder::new();
    folder.write("k.py", &case.source);
    for input in &case.inputs {
        put_array(&folder, &input.name, input.data_type, &input.shape, &input.values);
    }
    for output in &case.outputs {
        put_array(&folder, &output.name, output.data_type, &output.shape(), &[untouched(output.data_type)]);
    }
    let platform = &case.platform;
    let ran =
        folder.run(&format!("run case/k.py --platform {platform} --engine {engine} --inputs case/in -o case/out"));
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()));
    let mut differences = Vec::new();
    for output in &case.outputs {
        let found = read_array(&folder, &format!("out/{}.npy", output.name), output.data_type);
        if let Some(difference) = first_difference(output, &found) {
            differences.push(format!("{table}.txt:{}: {difference}", output.line));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn calls_in(source: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    for statement in tilescope_syntax::parse_script(source).statements {
        let kernels = match statement {
            Statement::Kernel(kernel) => vec![kernel],
            Statement::Program { kernels, .. } => kernels,
            _ => continue,
        };
        for kernel in kernels {
            calls.extend(kernel.function.statements().flat_map(|statement| statement.calls()).cloned());
        }
    }
    calls
}

/// Whether the call has the overload's name, and arguments for its parameters.
fn is_call_of(overload: &Overload, call: &Call) -> bool {
    let path = call.builtin().unwrap_or_default();
    let (namespace, name) = path.rsplit_once('.').unwrap_or(("", path));
    let positional = vec![Argument::UNKNOWN; call.arguments.len()];
    let keywords = Vec::from_iter(call.keywords.iter().map(|(key, _)| (key.as_str(), Argument::UNKNOWN)));
    let spelling = &overload.spelling;
    spelling.name == name && spelling.namespaces.contains(&namespace) && spelling.bind(&positional, &keywords).is_ok()
}

#[test]
fn every_overload_has_a_row() {
    let sources = TABLES.iter().map(|name| Case::read(name).source).chain(ranks::sources());
    let calls = Vec::from_iter(sources.flat_map(|source| calls_in(&source)));
    let mut missing = Vec::new();
    for overload in Overload::all() {
        if !calls.iter().any(|call| is_call_of(overload, call)) {
            missing.push(format!("{} in {:?}", overload.spelling.text, overload.spelling.namespaces));
        }
    }
    assert!(missing.is_empty(), "no row calls:\n{}", missing.join("\n"));
}
