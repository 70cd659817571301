//! A kernel's launches, a screenful at a time.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Launch, LaunchRole, StackFrame, Value, Work};
use ts_rs::TS;

use super::{Jitted, LaunchFilter};

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct LaunchPage {
    /// How many pass the filter.
    pub total: usize,
    /// The arguments' names.
    pub arguments: Vec<String>,
    pub rows: Vec<LaunchRow>,
}

#[derive(Clone, Debug, Serialize, JsonSchema, TS)]
pub struct LaunchRow {
    /// Among the kernel's launches, from 0.
    pub position: usize,
    pub role: LaunchRole,
    pub time: Option<String>,
    pub grid: Option<String>,
    pub arguments: Vec<Option<String>>,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct LaunchDetails {
    /// Each argument with its fields, statistics included.
    pub arguments: Vec<(String, Vec<(String, String)>)>,
    pub stack: Vec<StackFrame>,
}

impl Jitted<'_> {
    /// The positions of those that pass.
    pub fn filtered(&self, filter: &str) -> Result<Vec<usize>, String> {
        Ok(LaunchFilter::parse(filter)?.passing(*self))
    }

    pub fn launch_page(&self, filter: &str, rows: Range<usize>) -> Result<LaunchPage, String> {
        let key = (self.kernel.position, filter.to_owned());
        let passing = self.kernel.open.filtered_launches.get(key, || self.filtered(filter));
        let passing = passing.as_ref().as_ref()?;
        let (mut arguments, mut estimator) = (self.parameter_names(), self.estimator());
        // The kernel's own metadata has those, and they never vary.
        let constants = Vec::from_iter(self.jit.constants.iter().filter_map(|it| arguments.get(it.0).cloned()));
        arguments.retain(|name| !constants.contains(name));
        let row = |&position: &usize| {
            let launch = &self.jit.launches[position];
            let (field, given) = (|path| self.values.get(launch.fields, path), launch.arguments(self.values));
            LaunchRow {
                position,
                role: launch.role,
                time: field("timestamp").map(|it| self.written("timestamp", it)),
                grid: field("grid").map(|it| self.extents(it)),
                arguments: arguments.iter().map(|name| Some(self.briefly(self.values.get(given?, name)?))).collect(),
                work: estimator.work(launch),
            }
        };
        let rows = passing.iter().skip(rows.start).take(rows.len()).map(row).collect();
        Ok(LaunchPage { total: passing.len(), arguments, rows })
    }

    fn extents(&self, list: Value) -> String {
        self.values.json(list).trim_matches(['[', ']']).replace(' ', "").replace(',', "×")
    }

    /// `float16 128×64`, or a scalar's value.
    fn briefly(&self, argument: Value) -> String {
        let field = |path| self.values.get(argument, path);
        match (field("dtype").or(field("base.dtype")), field("shape")) {
            (Some(dtype), Some(shape)) => {
                format!("{} {}", self.values.shown(dtype).trim_start_matches("torch."), self.extents(shape))
            }
            _ => self.values.shown(field("value").or(field("repr")).or(field("type")).unwrap_or(argument)),
        }
    }

    pub fn launch_details(&self, position: usize) -> Option<LaunchDetails> {
        let Launch { fields, .. } = *self.jit.launches.get(position)?;
        let described = |(name, argument): (&str, Value)| {
            let leaves = Some(self.values.leaves(argument))
                .filter(|it| !it.is_empty())
                .unwrap_or(vec![("value".into(), argument)]);
            (name.to_owned(), leaves.into_iter().map(|(path, value)| (path, self.values.shown(value))).collect())
        };
        let lists = super::filter::ARGUMENT_SCOPES.map(|list| self.values.get(fields, list));
        let arguments = lists.into_iter().flat_map(|list| self.values.entries(list)).map(described).collect();
        Some(LaunchDetails { arguments, stack: self.values.parsed(fields, "stack").unwrap_or_default() })
    }
}
