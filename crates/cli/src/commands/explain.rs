//! Prints a finding's section of the manual, so that the two cannot differ.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::{Code, Severity};

use crate::arguments::Shared;
use crate::command::{Run, SchemaOf, schema_of};
use crate::reply;
use crate::terminal::Page;

const MANUAL: &str = include_str!("../../../../docs/reference/findings.md");

#[derive(Args)]
pub struct Explain {
    /// Such as `memory-overflow`. Without one, all codes are listed
    #[arg(value_parser = code_parser(), hide_possible_values = true)]
    code: Option<Code>,
}

fn code_parser() -> impl TypedValueParser<Value = Code> {
    let names = PossibleValuesParser::new(Code::ALL.iter().map(|code| code.as_str()));
    names.try_map(|name| Code::ALL.iter().copied().find(|code| code.as_str() == name).ok_or("there is no such code"))
}

#[derive(Serialize, JsonSchema)]
struct Explanations {
    codes: Vec<Explanation>,
}

#[derive(Serialize, JsonSchema)]
struct Explanation {
    code: Code,
    severity: Severity,
    /// In Markdown: what it means, an example and a fix.
    text: String,
}

impl Explanation {
    fn of(code: Code) -> Explanation {
        let heading = format!("### {}", code.as_str());
        let after_heading = MANUAL.lines().skip_while(|line| *line != heading).skip(1);
        let section = Vec::from_iter(after_heading.take_while(|line| !line.starts_with("##")));
        Explanation { code, severity: code.severity(), text: without_links(section.join("\n").trim()) }
    }

    fn write(&self, page: &mut Page) {
        page.heading(self.code.as_str());
        // The parts between the fences are prose and examples in turn.
        for (position, part) in self.text.replace("**", "").split("```").enumerate() {
            if position % 2 == 0 {
                for paragraph in part.split("\n\n").map(str::trim).filter(|paragraph| !paragraph.is_empty()) {
                    page.gap();
                    page.prose(&paragraph.replace('\n', " "));
                }
            } else {
                page.gap();
                for line in part.lines().skip(1) {
                    page.line(format!("    {line}"));
                }
            }
        }
    }

    /// Such as `Warning. The file ends early`.
    fn summary(&self) -> String {
        let first_paragraph = self.text.split("\n\n").next().unwrap_or_default().replace("**", "").replace('\n', " ");
        Vec::from_iter(first_paragraph.trim_end_matches('.').split(". ").take(2)).join(". ")
    }
}

/// Keeps the words of each `[words](page.md)`.
fn without_links(markdown: &str) -> String {
    let (mut text, mut rest) = (String::new(), markdown);
    while let Some((before, after)) = rest.split_once("](")
        && let Some((lead, words)) = before.rsplit_once('[')
        && let Some((_, following)) = after.split_once(')')
    {
        text.extend([lead, words]);
        rest = following;
    }
    text + rest
}

impl Run for Explain {
    const SCHEMA: Option<SchemaOf> = schema_of::<Explanations>();

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let wanted = if self.code.is_some() { self.code.as_slice() } else { Code::ALL };
        let answer = Explanations { codes: wanted.iter().copied().map(Explanation::of).collect() };
        reply::print(&answer, &[], shared, |page| match &answer.codes[..] {
            [only] => only.write(page),
            all => {
                for explanation in all {
                    page.line(format!("{:<28}{}.", explanation.code.as_str(), explanation.summary()));
                }
            }
        })
    }
}
