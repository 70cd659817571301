//! Conditions on launches, such as `num_warps=4, x.shape[0]>=8 and role=benchmark`.
//!
//! A condition names an argument, a column of the table of launches or an option, and spells its value as the table or
//! the trace does. One that no launch can be tested against is an error, since "0 launches" would be a false answer.

mod condition;

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use tilescope_model::wording::listed;
use tilescope_model::{Launch, Value};

use super::Jitted;
use super::work::Estimator;
use condition::{Condition, at_separators};

pub(super) const ARGUMENT_SCOPES: [&str; 2] = ["extracted_args", "extracted_inductor_args"];
const ROLES: [&str; 3] = ["plain", "benchmark", "winner"];
const MAX_LISTED_FIELDS: usize = 40;

/// A column of the table of launches that is not an argument.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Position,
    Time,
    Role,
    Grid,
    Bytes,
    Flops,
}

impl Column {
    fn named(name: &str) -> Option<Column> {
        match &name.to_lowercase()[..] {
            "#" | "position" => Some(Column::Position),
            "time" => Some(Column::Time),
            "role" => Some(Column::Role),
            "grid" => Some(Column::Grid),
            "bytes" => Some(Column::Bytes),
            "flops" | "dot flops" => Some(Column::Flops),
            _ => None,
        }
    }
}

/// What a condition makes of one launch.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Passes,
    Fails,
    /// The launch lacks the field.
    Absent,
    /// The field is of another kind than the value, or has no order.
    Incomparable,
}

impl Outcome {
    fn of(comparison: Option<bool>) -> Outcome {
        match comparison {
            Some(true) => Outcome::Passes,
            Some(false) => Outcome::Fails,
            None => Outcome::Incomparable,
        }
    }
}

pub struct LaunchFilter(Vec<Condition>);

/// Splits at the commas that no bracket encloses.
pub(super) fn at_outer_commas(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |letter| {
        depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        letter == ',' && depth <= 0
    })
}

impl LaunchFilter {
    pub fn parse(text: &str) -> Result<LaunchFilter, String> {
        let conditions = at_separators(text).into_iter().map(|part| Condition::parse(&part));
        Ok(LaunchFilter(conditions.collect::<Result<_, _>>()?))
    }

    /// The positions of the kernel's launches that pass.
    pub(super) fn passing(&self, kernel: Jitted) -> Vec<usize> {
        let mut positions: Vec<usize> = (0..kernel.jit.launches.len()).collect();
        for condition in &self.0 {
            let mut tester = Tester::new(kernel, condition);
            positions.retain(|&position| tester.test(position) == Outcome::Passes);
        }
        positions
    }

    /// Fails if `text` has a condition that cannot be tested against any launch of these kernels.
    pub fn check<'a>(text: &str, kernels: impl IntoIterator<Item = &'a Jitted<'a>>) -> Result<(), String> {
        let launched: Vec<Jitted> =
            kernels.into_iter().copied().filter(|kernel| !kernel.jit.launches.is_empty()).collect();
        for condition in LaunchFilter::parse(text)?.0 {
            check_condition(&condition, &launched)?;
        }
        Ok(())
    }
}

fn check_condition(condition: &Condition, kernels: &[Jitted]) -> Result<(), String> {
    let mut incomparable = None;
    for &kernel in kernels {
        let mut tester = Tester::new(kernel, condition);
        for position in 0..kernel.jit.launches.len() {
            match tester.test(position) {
                Outcome::Passes | Outcome::Fails => return Ok(()),
                Outcome::Incomparable => incomparable = incomparable.or(Some((kernel, position))),
                Outcome::Absent => {}
            }
        }
    }
    if let Some((kernel, position)) = incomparable {
        let hint = Tester::new(kernel, condition).describe_field(position);
        return Err(format!("`{}` cannot be tested: `{}` is {hint}", condition.text, condition.path));
    }
    match kernels.first() {
        Some(&kernel) => {
            Err(format!("no launch has `{}`; {}", condition.path, Tester::new(kernel, condition).offer(kernels)))
        }
        None => Ok(()),
    }
}

/// Where a launch has the field that a condition names.
enum Field {
    Recorded(Value),
    Column(Column),
}

/// Tests one kernel's launches against one condition.
struct Tester<'a> {
    kernel: Jitted<'a>,
    condition: &'a Condition,
    column: Option<Column>,
    /// The kernel's constant or option of that name, for launches that do not repeat it.
    setting: Option<Value>,
    estimator: Option<Estimator<'a>>,
    /// Launches repeat a few values, so each is parsed once.
    outcomes: FxHashMap<Value, Outcome>,
}

impl<'a> Tester<'a> {
    fn new(kernel: Jitted<'a>, condition: &'a Condition) -> Tester<'a> {
        let setting = kernel.settings().into_iter().find(|(name, _)| *name == condition.name).map(|(_, value)| value);
        let column = Column::named(&condition.path);
        Tester { kernel, condition, column, setting, estimator: None, outcomes: FxHashMap::default() }
    }

    /// An argument hides a column or an option of the same name.
    fn field(&self, launch: &Launch) -> Option<Field> {
        let values = self.kernel.values;
        let name = &self.condition.name;
        let in_scope = |scope: &str| values.get(values.get(launch.fields, scope)?, name);
        if let Some(argument) = ARGUMENT_SCOPES.into_iter().find_map(in_scope) {
            return Some(Field::Recorded(argument));
        }
        if let Some(column) = self.column {
            return Some(Field::Column(column));
        }
        let recorded = in_scope("compilation_metadata").or_else(|| values.get(launch.fields, name));
        recorded.or(self.setting).map(Field::Recorded)
    }

    fn json(&self, value: Value) -> Json {
        self.kernel.values.json(value).parse().unwrap_or_default()
    }

    fn test(&mut self, position: usize) -> Outcome {
        match self.field(&self.kernel.jit.launches[position]) {
            Some(Field::Recorded(value)) => self.test_recorded(value),
            Some(Field::Column(column)) => self.test_column(column, position).unwrap_or(Outcome::Absent),
            None => Outcome::Absent,
        }
    }

    fn test_recorded(&mut self, value: Value) -> Outcome {
        if let Some(&outcome) = self.outcomes.get(&value) {
            return outcome;
        }
        let outcome = match self.condition.descend(&self.json(value)) {
            Some(actual) => Outcome::of(self.condition.holds_for(actual)),
            None => Outcome::Absent,
        };
        self.outcomes.insert(value, outcome);
        outcome
    }

    fn test_column(&mut self, column: Column, position: usize) -> Option<Outcome> {
        let kernel = self.kernel;
        let condition = self.condition;
        let launch = &kernel.jit.launches[position];
        let comparison = match column {
            Column::Position => condition.holds_for(&position.into()),
            Column::Role if !ROLES.contains(&&condition.wanted[..]) => None,
            Column::Role => condition.holds_for(&serde_json::to_value(launch.role).ok()?),
            Column::Grid => condition.holds_for_grid(&kernel.values.parsed::<Vec<i64>>(launch.fields, "grid")?),
            Column::Time => {
                let timestamp = kernel.written("timestamp", kernel.values.get(launch.fields, "timestamp")?);
                compare_times(&timestamp, &condition.wanted).map(|ordering| condition.accepts(ordering))
            }
            Column::Bytes | Column::Flops => {
                let work = self.estimator.get_or_insert_with(|| kernel.estimator()).work(launch);
                let amount = if column == Column::Bytes { work.bytes? } else { work.flops? };
                condition.holds_for(&amount.into())
            }
        };
        Some(Outcome::of(comparison))
    }

    /// What the field is in a launch that could not be compared.
    fn describe_field(&self, position: usize) -> String {
        match self.field(&self.kernel.jit.launches[position]) {
            Some(Field::Column(Column::Role)) => format!("one of {}", listed(&ROLES, ROLES.len())),
            Some(Field::Column(Column::Grid)) => "a grid, such as `4` or `4×2`".into(),
            Some(Field::Column(Column::Time)) => "a time, such as `10:45:16`".into(),
            Some(Field::Recorded(value)) => match self.condition.descend(&self.json(value)) {
                Some(Json::Object(fields)) => {
                    format!("made of {}", listed(&Vec::from_iter(fields.keys()), MAX_LISTED_FIELDS))
                }
                Some(Json::Array(_)) => format!("a list, whose first item is `{}[0]`", self.condition.path),
                Some(Json::String(text)) => format!("text, such as `{text:.40}`"),
                Some(Json::Bool(_)) => "true or false".into(),
                _ => "a number".into(),
            },
            _ => "a number".into(),
        }
    }

    /// What the user could name in place of a field that is not there.
    fn offer(&self, kernels: &[Jitted]) -> String {
        let launch = &self.kernel.jit.launches[0];
        match self.field(launch) {
            Some(Field::Column(_)) => "that column is empty here".into(),
            Some(Field::Recorded(value @ Value::Object(_))) => {
                let keys: Vec<&str> = self.kernel.values.entries(Some(value)).map(|(key, _)| key).collect();
                format!("`{}` has {}", self.condition.name, listed(&keys, MAX_LISTED_FIELDS))
            }
            _ => {
                let mut names: Vec<String> = kernels.iter().flat_map(Jitted::parameter_names).collect();
                let mut seen = FxHashSet::default();
                names.retain(|name| seen.insert(name.clone()));
                names.extend(["#", "time", "role", "grid", "bytes", "flops"].map(String::from));
                format!("there are {}, and options such as num_warps", listed(&names, MAX_LISTED_FIELDS))
            }
        }
    }
}

/// Compares as many digits as were given: `10:45` equals every time in that minute. A date is optional.
fn compare_times(timestamp: &str, wanted: &str) -> Option<Ordering> {
    let has_date = wanted.contains('-');
    let first_number = wanted.split(['-', ':']).next()?;
    if first_number.parse::<u32>().is_err() || first_number.len() != if has_date { 4 } else { 2 } {
        return None;
    }
    let actual = if has_date { timestamp } else { timestamp.rsplit('T').next()? };
    Some(actual.bytes().take(wanted.len()).cmp(wanted.bytes()))
}
