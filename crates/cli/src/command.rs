//! What a command is. One that only reads is a [`Question`], and is then an MCP tool too.

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, Args, FromArgMatches};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use tilescope_workspace::Reply;

use crate::arguments::Shared;
use crate::opener::Opener;
use crate::progress::with_progress_bar;
use crate::reply::{self, GATE_FAILED};
use crate::terminal::Page;

/// In a list that is printed as text.
pub const USUAL_ROWS: usize = 10;

/// Gives the JSON Schema of a command's reply.
pub type SchemaOf = fn(SchemaGenerator) -> Schema;

pub const fn schema_of<Answer: JsonSchema>() -> Option<SchemaOf> {
    Some(SchemaGenerator::into_root_schema_for::<Reply<Answer>>)
}

pub trait Run: Args {
    const TOOL: Option<Tool> = None;
    const SCHEMA: Option<SchemaOf> = match Self::TOOL {
        Some(tool) => Some(tool.output_schema),
        None => None,
    };

    fn run(self, shared: &Shared) -> Result<ExitCode>;
}

/// Its arguments are the command's options and its tool's arguments. Mostly it is a request itself.
pub trait Question: Args {
    /// The arguments that say what to read. A tool offers these as [`Question::TOOL_PATHS`].
    type Paths: Args;
    type Answer: Serialize + JsonSchema;

    const TOOL_PATHS: &'static [ToolPath] = &[ToolPath {
        name: "path",
        help: "A file or folder under those that are served, to ask about that alone",
        when_absent: Absent::AllServed,
    }];
    /// Those of the options for all commands that its tool offers.
    const TOOL_SHARED_OPTIONS: &'static [&'static str] = &[];
    /// Whether [`Question::write`] includes the findings.
    const WRITES_FINDINGS: bool = false;

    fn ask(&self, paths: &Self::Paths, opener: &Opener) -> Result<Reply<Self::Answer>>;

    fn write(&self, page: &mut Page, paths: &Self::Paths, reply: &Reply<Self::Answer>);

    /// Text has short lists by default, and JSON whole ones.
    fn shorten_for_text(&mut self) {}

    /// Takes out of an answer what an assistant did not ask about.
    fn shorten_for_tool(&self, _answer: &mut Self::Answer) {}

    /// What to bear in mind about the text. It goes to standard error.
    fn remark<'a>(&self, _answer: &'a Self::Answer) -> Option<&'a str> {
        None
    }

    /// For a command that is a gate.
    fn has_passed(&self, _reply: &Reply<Self::Answer>) -> bool {
        true
    }
}

#[derive(Args)]
pub struct Ask<Q: Question> {
    #[command(flatten)]
    pub paths: Q::Paths,
    #[command(flatten)]
    pub question: Q,
}

impl<Q: Question> Run for Ask<Q> {
    const TOOL: Option<Tool> = Some(Tool {
        paths: Q::TOOL_PATHS,
        shared_options: Q::TOOL_SHARED_OPTIONS,
        add_options: Q::augment_args,
        output_schema: SchemaGenerator::into_root_schema_for::<Reply<Q::Answer>>,
        call: Ask::<Q>::call,
    });

    fn run(self, shared: &Shared) -> Result<ExitCode> {
        let Ask { paths, mut question } = self;
        if !shared.json {
            question.shorten_for_text();
        }
        let reply = with_progress_bar(|job| {
            let opener = Opener::new(shared.open_options(), None, job);
            question.ask(&paths, &opener).map_err(|error| (error, opener.explanation()))
        });
        let reply = reply.map_err(|(error, explanation)| {
            reply::warn(&explanation);
            error
        })?;

        let status = reply::print_whole(&reply, shared, |page| question.write(page, &paths, &reply))?;
        if !shared.json && !Q::WRITES_FINDINGS {
            reply::warn(&reply.findings);
        }
        if let Some(remark) = question.remark(&reply.answer).filter(|_| !shared.json || shared.csv.is_some()) {
            reply::remark(remark);
        }
        Ok(if question.has_passed(&reply) { status } else { GATE_FAILED.into() })
    }
}

impl<Q: Question> Ask<Q> {
    fn call(arguments: &ArgMatches, opener: &Opener) -> Result<ToolReply> {
        let Ask { paths, question } = Ask::<Q>::from_arg_matches(arguments)?;
        let mut reply = question.ask(&paths, opener)?;
        opener.job.check()?;

        let mut page = Page::unbounded();
        question.write(&mut page, &paths, &reply);
        if !Q::WRITES_FINDINGS {
            page.findings(&reply.findings, reply::MAX_WARNINGS);
        }
        if let Some(remark) = question.remark(&reply.answer) {
            page.remark(remark);
        }
        question.shorten_for_tool(&mut reply.answer);
        Ok(ToolReply { page, json: reply::to_json(&reply)? })
    }
}

/// A question, as MCP needs it.
pub struct Tool {
    pub paths: &'static [ToolPath],
    pub shared_options: &'static [&'static str],
    pub add_options: fn(clap::Command) -> clap::Command,
    pub output_schema: SchemaOf,
    pub call: fn(&ArgMatches, &Opener) -> Result<ToolReply>,
}

pub struct ToolPath {
    pub name: &'static str,
    pub help: &'static str,
    pub when_absent: Absent,
}

#[derive(PartialEq)]
pub enum Absent {
    Refused,
    AllServed,
    /// It may be left out if this other argument is given.
    AllowedWith(&'static str),
}

pub struct ToolReply {
    pub page: Page,
    pub json: String,
}
