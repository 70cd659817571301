//! `parse` and `info`, whose lines keep the shape that scripts written for TritonParse look for.

use tilescope_model::wording::counted;
use tilescope_workspace::{Info, Parsed};

use crate::arguments::ParseOptions;
use crate::reply;
use crate::terminal::{Page, plain};

pub fn remark_on_unused(options: &ParseOptions) {
    if options.torch_trace_dir.is_some() {
        reply::remark("--torch-trace-dir is not used: a kernel has a frame only if the trace gives it one.");
    }
    if options.procedure_checks.is_some() {
        reply::remark("--procedure-checks is not used: only the checks that the trace holds are kept.");
    }
}

pub fn write_parsed(page: &mut Page, answer: &Parsed, is_verbose: bool) {
    for file in &answer.files {
        let counts = format!(": {}, {}", counted(file.kernels, "kernel"), counted(file.launches, "launch"));
        page.line(plain(&format!("Wrote {}{}", file.path.display(), if is_verbose { &counts } else { "" })));
    }
    page.line(plain(&format!("tritonparse log file list: {}", answer.file_list.display())));
}

pub fn write_info(page: &mut Page, answer: &Info) {
    let Some(launches) = &answer.launches else {
        for kernel in &answer.kernels {
            let ids = kernel.launches.checked_sub(1).map_or(String::new(), |last| format!(" (id: 0-{last})"));
            page.line(format!("  {:30} {:3} launches{ids}", plain(&kernel.name), kernel.launches));
        }
        return;
    };
    for launch in launches {
        let grid = launch.grid.as_ref().map_or("N/A".into(), |grid| format!("{grid:?}"));
        page.line(format!("  id={:3}  line {:5}  grid={grid}", launch.id, launch.line));
    }
    page.line(format!(
        "Total: {} of {} launches.",
        launches.len(),
        answer.kernels.iter().map(|it| it.launches).sum::<usize>()
    ));
}
