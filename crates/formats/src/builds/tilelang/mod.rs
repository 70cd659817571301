//! TileLang's lowering: the DevKit's records and event streams, and TileLang's own dump folders.

mod events;
mod folders;
mod record;
mod schema;
mod write;

use tilescope_model::{Build, Language, SourceMap, SourcePlace};

pub(super) use events::read_events;
pub(super) use folders::{read_dump_folder, read_lower_trace};
pub(super) use record::read_record;
pub use write::write_record;

/// With `tl.emit_line_directives`, generated code says `#line 12 "kernel.py"` before the lines that come from there.
fn map_line_directives(build: &mut Build) {
    let outputs = build.compilations.iter().flat_map(|it| &it.stages).filter_map(|stage| stage.output);
    for output in outputs.filter(|output| output.language == Language::Cpp) {
        let (mut map, mut current) = (SourceMap::new(), None);
        for (number, line) in (1..).zip(build.texts.lines(output)) {
            match line.trim().strip_prefix("#line ").and_then(|rest| rest.split_once(' ')) {
                Some((line, file)) => current = SourcePlace::parse(&format!("{file}:{line}")),
                // A directive is written for each statement, so it says nothing of those after the next.
                None => map.extend(current.take().map(|place| (number, place))),
            }
        }
        build.source_maps.extend((!map.is_empty()).then_some((output.text, map)));
    }
}
