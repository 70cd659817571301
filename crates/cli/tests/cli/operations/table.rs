//! Reads a table, and makes one program of all its rows, so that the C compiler runs once for them.
//!
//! ```text
//! platform a5                            a2a3 if it is left out
//!
//! input A: FP32 [2, 8]                   a tensor; its values are repeated to fill it
//!     1 -2 3
//!
//! let a = pl.load(A, [0, 0], [1, 8])     a statement for each row that names `a`
//!
//! >>> pl.abs(a)                          a row's statements
//! tile FP32 from numpy                   its form, its type and its source; `near` in place of `from` allows rounding
//!     1 2 3 1 2 3 1 2                    its values; `?` is undefined
//! ```
//!
//! | Form | The statements |
//! | --- | --- |
//! | `tile`, `tensor` | Run on a core. The last is an expression, and the values are exactly its valid part |
//! | `core` | Run on a core, and write the tensor `out` |
//! | `tasks` | Start tasks that write `out` |
//!
//! A table may instead name a whole file with `program k.py`, and list each result as `output out: FP32 from numpy`.

use tilescope_syntax::DataType;

use crate::support::repository;

pub struct Input {
    pub name: String,
    pub data_type: DataType,
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
    layout: Option<String>,
}

pub struct Output {
    pub name: String,
    /// In the table.
    pub line: usize,
    pub data_type: DataType,
    pub values: Vec<Vec<Option<f64>>>,
    pub is_approximate: bool,
    /// Whether the tensor has one more row and column than the values, where a valid shape that is too large shows.
    has_margin: bool,
}

#[derive(Default)]
pub struct Case {
    pub platform: String,
    pub source: String,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
}

fn read_file(name: &str) -> String {
    std::fs::read_to_string(repository().join("crates/cli/tests/cli/operations/tables").join(name)).unwrap()
}

fn names(statements: &[String], name: &str) -> bool {
    let is_separator = |character: char| !character.is_alphanumeric() && !"_.=".contains(character);
    // In `index=AT`, only the value is a name.
    let is_it = |word: &str| word.rsplit('=').next() == Some(name);
    statements.iter().any(|statement| statement.split(is_separator).any(is_it))
}

impl Input {
    /// `text` is as in `A: FP32 [2, 8]`, which a layout may follow.
    fn new(text: &str, values: Vec<Vec<Option<f64>>>) -> Input {
        let parts = Vec::from_iter(text.split([':', '[', ']']).map(str::trim));
        let [name, data_type, shape, layout] = parts[..] else { panic!("not an input: {text}") };
        Input {
            name: name.into(),
            data_type: DataType::named(data_type).unwrap(),
            shape: shape.split(", ").map(|extent| extent.parse().unwrap()).collect(),
            values: values.into_iter().flatten().flatten().collect(),
            layout: (!layout.is_empty()).then(|| layout.into()),
        }
    }

    fn parameter(&self) -> String {
        let layout = self.layout.as_ref().map_or(String::new(), |layout| format!(", pl.{layout}"));
        format!("{}: pl.Tensor[{:?}, pl.{}{layout}]", self.name, self.shape, self.data_type.as_str())
    }
}

impl Output {
    /// `text` is as in `FP32 from numpy`.
    fn new(name: String, line: usize, text: &str, values: Vec<Vec<Option<f64>>>) -> Output {
        let words = Vec::from_iter(text.split(' '));
        let [data_type, relation @ ("from" | "near"), "model" | "headers" | "pypto" | "numpy" | "torch"] = words[..]
        else {
            panic!("line {line} has no type and source: {text}");
        };
        let data_type = DataType::named(data_type).unwrap();
        Output { name, line, data_type, values, is_approximate: relation == "near", has_margin: false }
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.values.len(), self.values[0].len()].map(|extent| extent + usize::from(self.has_margin))
    }

    fn parameter(&self, name: &str) -> String {
        format!("{name}: pl.InOut[pl.Tensor[{:?}, pl.{}]]", self.shape(), self.data_type.as_str())
    }
}

impl Case {
    pub fn read(name: &str) -> Case {
        let text = read_file(&format!("{name}.txt"));
        let mut case = Case { platform: "a2a3".into(), ..Case::default() };
        let mut definitions = Vec::new();
        let mut statements = Vec::new();
        let mut calls = Vec::new();
        let mut lines = (1..).zip(text.lines()).peekable();
        while let Some((number, line)) = lines.next() {
            let mut values = Vec::new();
            while let Some((_, row)) = lines.next_if(|(_, next)| next.starts_with(' ')) {
                let value = |word: &str| (word != "?").then(|| word.parse().unwrap());
                values.push(row.split_whitespace().map(value).collect());
            }
            match line.split_once(' ').unwrap_or((line, "")) {
                ("" | "#", _) => {}
                ("platform", platform) => case.platform = platform.into(),
                ("program", file) => case.source = read_file(file),
                ("input", rest) => case.inputs.push(Input::new(rest, values)),
                ("output", rest) => {
                    let (name, rest) = rest.split_once(": ").unwrap();
                    case.outputs.push(Output::new(name.into(), number, rest, values));
                }
                ("let", definition) => definitions.push(definition),
                (">>>", statement) => statements.push(statement.to_owned()),
                (form, rest) => {
                    let body = with_definitions(std::mem::take(&mut statements), &definitions);
                    calls.push(case.add_row(form, body, Output::new(format!("out_{number}"), number, rest, values)));
                }
            }
        }
        if !calls.is_empty() {
            case.add_entry(&calls);
        }
        case
    }

    /// Adds a function for the row, and gives the call of it.
    fn add_row(&mut self, form: &str, mut body: Vec<String>, mut output: Output) -> String {
        let last = body.last_mut().unwrap();
        match form {
            "tile" => *last = format!("pl.store({last}, [0, 0], out)"),
            "tensor" => *last = format!("pl.assemble(out, {last}, [0, 0])"),
            _ => assert!(matches!(form, "core" | "tasks"), "line {} has no form `{form}`", output.line),
        }
        output.has_margin = matches!(form, "tile" | "tensor");

        let inputs = Vec::from_iter(self.inputs.iter().filter(|input| names(&body, &input.name)));
        let parameters = Vec::from_iter(inputs.iter().map(|input| input.parameter()).chain([output.parameter("out")]));
        let arguments = Vec::from_iter(inputs.iter().map(|input| &input.name[..]).chain([&output.name[..]]));
        let decorator = if form == "tasks" { "inline" } else { "incore" };
        let function = format!("line_{}", output.line);
        self.source += &format!("@pl.jit.{decorator}\ndef {function}({}):\n", parameters.join(", "));
        self.source += &format!("    {}\n    return out\n\n", body.join("\n    "));
        let call = format!("{function}({})", arguments.join(", "));
        self.outputs.push(output);
        call
    }

    fn add_entry(&mut self, calls: &[String]) {
        let outputs = self.outputs.iter().map(|output| output.parameter(&output.name));
        let parameters = Vec::from_iter(self.inputs.iter().map(Input::parameter).chain(outputs));
        let entry = format!("@pl.jit\ndef table({}):\n    {}\n", parameters.join(", "), calls.join("\n    "));
        self.source = format!("import pypto.language as pl\n\n{}{entry}", self.source);
    }
}

/// Puts before the statements each definition that they need.
fn with_definitions(mut statements: Vec<String>, definitions: &[&str]) -> Vec<String> {
    for definition in definitions.iter().rev() {
        let (name, _) = definition.split_once(" = ").unwrap();
        if names(&statements, name) {
            statements.insert(0, definition.to_string());
        }
    }
    statements
}
