use anyhow::Result;
use clap::Args;
use tilescope_model::Code;
use tilescope_model::device::Resource;
use tilescope_model::wording::{grouped, listed};
use tilescope_workspace::Reply;
use tilescope_workspace::requests::diagnose::{DiagnoseRequest, Diagnosis, Failure};

use crate::arguments::{Input, ProgramOptions};
use crate::command::Question;
use crate::opener::{Needs, Opener};
use crate::reply::MAX_WARNINGS;
use crate::terminal::Page;

const MAX_FAILURES: usize = 8;
const MAX_WAITING: usize = 6;

#[derive(Args)]
pub struct Diagnose {
    #[command(flatten)]
    program: ProgramOptions,
}

impl Question for Diagnose {
    type Paths = Input;
    type Answer = Diagnosis;
    const WRITES_FINDINGS: bool = true;

    fn ask(&self, input: &Input, opener: &Opener) -> Result<Reply<Diagnosis>> {
        let workspace = opener.open(&input.paths, Needs::Everything)?;
        self.program
            .with_choice(&[], opener, |choice| Ok(DiagnoseRequest {}.answer_for(&workspace, choice, opener.job)?))
    }

    fn write(&self, page: &mut Page, _: &Input, reply: &Reply<Diagnosis>) {
        let failures = &reply.answer.failures;
        if failures.is_empty() {
            page.prose("The runtime reports no failure here. A run that was killed before its timeout leaves none.");
        }
        failures.iter().take(MAX_FAILURES).for_each(|failure| write_failure(page, failure));
        if failures.len() > MAX_FAILURES {
            page.gap();
            page.rest(failures.len() - MAX_FAILURES, "more failure");
        }
        let others = reply.findings.iter().filter(|finding| finding.code != Code::RuntimeFailure);
        page.gap();
        page.findings(&Vec::from_iter(others.cloned()), MAX_WARNINGS);
    }
}

fn write_failure(page: &mut Page, failure: &Failure) {
    let name = failure.name.map_or(String::new(), |name| format!("{name}, "));
    page.heading(&format!("{}:{}: {name}code {}", failure.log, failure.line, failure.code));
    page.prose(&failure.cause);
    if let Some(source) = &failure.source {
        page.prose(&format!("Its source is at {}:{}.", source.file, source.line));
    }
    if failure.stuck.as_ref().is_some_and(|task| task.function.is_none()) {
        page.prose("To name its function, open the build beside the log, or give --program.");
    }
    if !failure.waiting.is_empty() {
        let named = failure.waiting.iter().map(|task| task.in_words());
        page.prose(&format!("It holds up {}.", listed(&Vec::from_iter(named), MAX_WAITING)));
    }
    match (failure.needed.map(grouped), failure.resource) {
        (Some(size), Some(Resource::Heap)) => page.prose(&format!("The program needs at least {size} bytes there.")),
        (Some(size), _) => page.prose(&format!("The program needs a window of {size} there.")),
        (None, _) => {}
    }
    page.gap();
    page.prose(&failure.remedy);
}
