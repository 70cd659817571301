use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tilescope_model::Platform;
use tilescope_semantics::source::{self, SourceFile};
use tilescope_semantics::{Dense, Supplied, run};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), cases, failure_persistence: None, ..ProptestConfig::default() }
}

/// What `body` leaves in `result`, from a user's source and through the checker. Its parameters are the inputs.
pub fn result_of(body: &str, inputs: &[(&str, Dense)]) -> Dense {
    let parameters = String::from_iter(inputs.iter().map(|it| format!("{}: pl.Tensor, ", it.0)));
    let text = format!(
        "import pypto.language as pl\n@pl.jit.incore\ndef f({parameters}):\n    {}\n    return result\n",
        body.replace('\n', "\n    ")
    );
    let supplied =
        Supplied { arrays: inputs.iter().map(|it| (it.0.to_owned(), it.1.clone())).collect(), ..Supplied::default() };
    let options = source::Options {
        importer: &|_, _| None,
        constants: &[],
        supplied: &supplied,
        platform: Platform::A2a3,
        entry: Some("f"),
    };
    let reading = source::read(SourceFile { path: "k.py".into(), text: text.clone() }, &options);
    assert!(!reading.has_errors(), "{text}{:#?}", reading.findings());
    let printing = run::Options { prints: vec!["result".into()], ..run::Options::default() };
    let outcome = run::run(&reading.entries[0].program, Some("f"), &supplied, &printing)
        .unwrap_or_else(|it| panic!("{text}{it}"));
    outcome.printed.into_iter().next_back().unwrap().values
}
