use std::path::{Path, PathBuf};
use std::sync::Arc;
use tilescope_output::refuse_input;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_ir::Diagnostic;
use tilescope_ir::Place;
use tilescope_ir::data::Dense;
use tilescope_ir::data::{PagedTensor, TensorPair};
use tilescope_model::wording::{counted, listed, significant};
use tilescope_model::{Code, Finding, Location, TensorStatistics, TensorSums};
use tilescope_semantics::run::{Birth, NotFinite, Options, Outcome};
use tilescope_semantics::source::DryRun;
use tilescope_semantics::{Accuracy, Compared, Difference, Supplied};

use super::build_folder::BuildFolder;
use super::executing::Execution;
use super::{Kernel, SourceQuery};
use tilescope_model::Job;
use tilescope_workspace::OpenOptions;

#[derive(Clone, Copy, Debug, Default)]
pub enum Engine {
    #[default]
    Interpreter,
    /// Without `threads`, one for each core.
    Compiled { threads: Option<usize>, dumps_arguments: bool },
}

#[derive(Clone, Debug, Default)]
pub struct RunQuery {
    pub engine: Engine,
    pub source: SourceQuery,
    pub out: Option<PathBuf>,

    pub prints: Vec<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Ran {
    /// `None` if the kernel has errors, and was not run.
    pub entry: Option<String>,
    pub outputs: Vec<Output>,
    pub generated: Vec<String>,
    pub printed: Vec<Values>,
    /// `None` for the interpreter.
    pub compiled: Option<Execution>,
    /// Whether snapshots were written, as they are for a compile that fails too.
    #[serde(skip)]
    pub has_build: bool,
    /// The outputs that differ from what was expected, for the window.
    #[serde(skip)]
    pub mismatches: Vec<Arc<TensorPair>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Output {
    pub name: String,
    pub shape: Vec<usize>,
    pub data_type: &'static str,
    /// Of the finite values.
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub mean: Option<f64>,
    pub not_finite: usize,
    pub file: Option<String>,
    /// `None` if nothing was expected.
    pub matches: Option<bool>,
    pub accuracy: Option<Accuracy>,
    pub difference: Option<Difference>,
}

/// What a name held at one time.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Values {
    pub name: String,
    pub location: Location,
    pub shape: Vec<usize>,
    pub data_type: &'static str,
    /// Row by row. In JSON a NaN or an infinity is `null`.
    pub values: Vec<f64>,
    /// How many values the name had in all.
    pub of: usize,
}

fn location(place: &Place, path: &Path) -> Location {
    match &place.source {
        Some(source) => source.into(),
        None => Location { file: path.display().to_string(), line: Some(place.line.into()) },
    }
}

fn not_finite(name: &str, found: &NotFinite, path: &Path) -> Finding {
    let what = if found.value.is_nan() { "NaN" } else { "infinity" };
    let (how, remedy) = match found.origin.as_ref().map(|it| &it.1) {
        Some(Birth::Computed) => {
            (format!("This statement makes the {what}"), "Look at its operands with --print.".to_owned())
        }
        Some(Birth::Filled) => {
            (format!("This statement puts the {what} there"), "Store only the valid part, if that is not meant.".into())
        }
        Some(Birth::Padding) => {
            ("This statement reads outside a valid part".into(), "Set what lies there with `pl.fillpad`.".into())
        }
        Some(Birth::Outside(of)) => (
            format!("This statement reads past the end of `{of}`"),
            "Keep the window inside it, or give a `valid_shape` that ends with it.".into(),
        ),
        Some(Birth::Unwritten(of)) => (
            format!("This statement reads `{of}` where nothing has written it"),
            "Write it first, or make it with `pl.full`.".into(),
        ),
        Some(Birth::Input(of)) => {
            (format!("This statement reads the {what} from the input `{of}`"), format!("Look at {of}.npy."))
        }
        None => ("Nothing writes that element".into(), "Write all of it.".into()),
    };
    let message = format!(
        "`{name}` has {} that {} not finite, such as {} at {:?}. {how}.",
        counted(found.count, "value"),
        if found.count == 1 { "is" } else { "are" },
        significant(found.value, 1),
        found.at
    );
    let finding = Finding::new(Code::NotFinite, message).counting(found.count).remedy(remedy).in_file(path);
    Finding { location: found.origin.as_ref().map(|it| location(&it.0, path)).or(finding.location), ..finding }
}

/// Adds a hazard that the run met, unless the checker has reported it on that line.
fn add_hazard(findings: &mut Vec<Finding>, place: &Place, hazard: &Diagnostic, path: &Path) {
    let location = Some(location(place, path));
    if findings.iter().all(|known| known.code != hazard.code || known.location != location) {
        findings.push(Finding {
            location,
            remedy: hazard.remedy.clone(),
            ..Finding::new(hazard.code, &hazard.message)
        });
    }
}

fn summarised(name: &str, values: &Dense, compared: Option<Compared>, file: Option<String>) -> Output {
    let mut sums = TensorSums::default();
    values.elements.iter().for_each(|value| sums.add(value));
    let TensorStatistics { min, max, mean, nan, infinite } = sums.finish();
    Output {
        name: name.into(),
        shape: values.shape.to_vec(),
        data_type: values.data_type.as_str(),
        min,
        max,
        mean,
        not_finite: nan + infinite,
        file,
        matches: compared.as_ref().map(|it| it.difference.is_none()),
        accuracy: compared.as_ref().map(|it| it.accuracy.clone()),
        difference: compared.and_then(|it| it.difference),
    }
}

/// A run whose inputs or expected files are not all there would pass or fail for no reason.
fn require_sense(outcome: &Outcome, supplied: &Supplied, query: &RunQuery) -> Result<(), String> {
    if let Some(name) = query.prints.iter().find(|name| !outcome.bindings.contains_key(*name)) {
        return Err(format!("nothing that ran sets `{name}`, so it cannot be printed"));
    }
    if supplied.expected.is_empty() && !query.source.inputs.tolerance.gates.is_empty() {
        return Err("--gate needs --expect".into());
    }
    if supplied.expected.is_empty() {
        return Ok(());
    }
    if outcome.outputs.is_empty() {
        return Err("it has no output to compare with --expect".into());
    }
    let names = Vec::from_iter(outcome.outputs.iter().map(|output| output.name.clone()));
    query.source.inputs.tolerance.require_outputs(&names).map_err(|fault| fault.to_string())?;
    // With no `--inputs` at all, the expected files may come from a run with the same seed.
    let generated =
        Vec::from_iter(outcome.generated.iter().map(|(name, _)| name).filter(|_| !supplied.arrays.is_empty()));
    let outputs = Vec::from_iter(&names);
    supplied
        .require_expectable(|name| names.contains(name), &outputs, &generated)
        .map_err(|fault| fault.to_string())?;
    let missing = outcome.outputs.iter().filter(|output| output.compared.is_none()).map(|output| &output.name);
    let is_known = |name: &String| outcome.parameters.contains(name) || names.contains(name);
    supplied.misnamed_file(missing, is_known).map_or(Ok(()), Err)
}

pub fn run(path: &Path, query: &RunQuery, options: &OpenOptions, job: &Job) -> Result<Ran> {
    let inputs = &query.source.inputs;
    if let Some(out) = &query.out {
        refuse_input(out, inputs.inputs.as_deref().into_iter().chain(inputs.expect.as_deref()))?;
    }
    let kernel = Kernel::read(path, &query.source, DryRun::No, options)?;
    let mut ran = Ran { findings: kernel.reading.findings(), ..Ran::default() };
    let Some(entry) = kernel.entry()? else { return Ok(ran) };
    let running = Options {
        prints: query.prints.clone(),
        tolerance: inputs.tolerance.clone(),
        settings: query.source.settings(),
        keeps_inputs: query.out.is_some(),
    };
    let out = query.out.as_ref().map(|out| BuildFolder::new(out, path, &query.source));
    job.begin("Running", 0);
    let outcome = match query.engine {
        Engine::Interpreter => {
            ran.findings.retain(|it| it.code != Code::FactoryProgram);
            tilescope_semantics::run::run(&entry.program, entry.function(), &kernel.supplied, &running)
                .map_err(|it| kernel.fault(&it))?
        }
        Engine::Compiled { threads, dumps_arguments } => {
            ran.findings = kernel.findings_beside_a_plan();
            match kernel.execute(entry, out.as_ref(), threads, dumps_arguments, &running, job)? {
                Ok((outcome, execution)) => {
                    (ran.compiled, ran.has_build) = (Some(execution), true);
                    outcome
                }
                Err(failure) => {
                    return Ok(Ran { findings: [ran.findings, failure].concat(), has_build: true, ..Ran::default() });
                }
            }
        }
    };
    require_sense(&outcome, &kernel.supplied, query).map_err(|it| kernel.invalid(it))?;
    for (place, hazard) in &outcome.hazards {
        add_hazard(&mut ran.findings, place, hazard, path);
    }

    let write = |below: &str, name: &str, values: &Dense| {
        out.as_ref().map(|out| out.add_array(below, name, values)).transpose()
    };
    for (name, values) in &outcome.generated {
        values.iter().try_for_each(|it| write("inputs/", name, it).map(drop))?;
        ran.generated.push(name.clone());
    }
    if !ran.generated.is_empty() {
        let names = listed(&Vec::from_iter(ran.generated.iter().map(|it| format!("`{it}`"))), 6);
        let message = format!(
            "Nobody gave {names}, so {} synthetic: random, with the seed {}.",
            if ran.generated.len() == 1 { "it is" } else { "they are" },
            inputs.seed
        );
        ran.findings
            .push(Finding::new(Code::GeneratedInputs, message).remedy("Give your own with --inputs and --scalar."));
    }
    for output in outcome.outputs {
        if inputs.expect.is_some() && output.compared.is_none() {
            let message = format!(
                "`{}` is not compared, as --expect has no {}.",
                output.name,
                kernel.supplied.files_for([&output.name])
            );
            ran.findings.push(Finding::new(Code::UncheckedOutput, message).in_file(path));
        }
        ran.findings.extend(output.not_finite.iter().map(|it| not_finite(&output.name, it, path)));
        if let Some(difference) = output.compared.as_ref().and_then(|it| it.difference.as_ref()) {
            ran.findings
                .push(Finding::new(Code::WrongResult, difference.in_full()).counting(difference.wrong).in_file(path));
            let found =
                PagedTensor::of_bytes(output.values.data_type, &output.values.shape, output.values.bytes().into());
            let expected = kernel.supplied.expected.get(&output.name);
            let expected =
                expected.map(|given| PagedTensor::of_bytes(given.data_type, &given.shape, given.bytes.clone()));
            ran.mismatches.push(Arc::new(TensorPair { name: output.name.clone(), found, expected }));
        }
        ran.outputs.push(summarised(
            &output.name,
            &output.values,
            output.compared,
            write("", &output.name, &output.values)?,
        ));
    }
    out.iter().try_for_each(BuildFolder::commit)?;
    for it in outcome.printed {
        let of = outcome
            .bindings
            .get(&it.name)
            .or(outcome.bindings.get(tilescope_syntax::names::in_source(&it.name)))
            .copied()
            .unwrap_or(1);
        let (location, values) = (location(&it.place, path), it.values.elements.iter().collect());
        ran.printed.push(Values {
            name: it.name,
            location,
            shape: it.values.shape.to_vec(),
            data_type: it.values.data_type.as_str(),
            values,
            of,
        });
    }
    Ok(Ran { entry: Some(entry.name.clone()), ..ran })
}
