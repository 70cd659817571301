use std::io::Write;
use std::path::{Path, PathBuf};
use tilescope_formats::Error;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use tilescope_model::wording::counted;
use tilescope_model::{Code, Finding};
use tilescope_probes::{Block, Refusal, Settings};

use tilescope_output::{refuse_input, write_whole};
use tilescope_workspace::OpenOptions;

#[derive(Clone, Debug, Default)]
pub struct InstrumentQuery {
    pub out: PathBuf,
    pub removes: bool,
    pub functions: Vec<glob::Pattern>,
    pub settings: Settings,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Instrumented {
    pub out: String,
    pub blocks: Vec<Block>,
    /// Events, for each core.
    pub capacity: u32,
    /// Of static memory, where a pointer has 4 bytes.
    pub buffer_bytes: u64,
    /// Where it has 8.
    pub buffer_bytes_64: u64,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

pub fn instrument(path: &Path, query: &InstrumentQuery, options: &OpenOptions) -> Result<Instrumented> {
    let refused = |it: Refusal| Error { place: it.line.map(|line| (line.into(), 1)), ..Error::new(path, it.cause) };
    refuse_input(&query.out, [path])?;
    let (input, mut answer) = (
        options.source(path)?.bytes()?,
        Instrumented { out: query.out.display().to_string(), ..Instrumented::default() },
    );
    let text = if query.removes {
        tilescope_probes::remove(&input).map_err(refused)?
    } else {
        let settings = Settings {
            file_name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            ..query.settings.clone()
        };
        let done = tilescope_probes::instrument(&input, &query.functions, &settings).map_err(refused)?;
        answer.findings.extend(done.unparsed.first().map(|&line| {
            let message = format!(
                "{} outside what is measured could not be parsed, and stay as they are. A function there is not found.",
                counted(done.unparsed.len(), "line")
            );
            Finding::new(Code::UnparsedC, message).counting(done.unparsed.len()).at(path, Some(line.into()))
        }));
        let (capacity, [buffer_bytes, buffer_bytes_64]) =
            (done.capacity, [4, 8].map(|it| settings.bytes(done.capacity, it)));
        answer = Instrumented { blocks: done.blocks, capacity, buffer_bytes, buffer_bytes_64, ..answer };
        done.text
    };
    write_whole(&query.out, |out| out.write_all(&text))?;
    Ok(answer)
}
