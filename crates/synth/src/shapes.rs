//! Runs and snapshots of extreme shapes, on which a careless algorithm takes quadratic time.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::program::Task;
use crate::{RunSpec, chip, files, write_tasks};

/// Each task has one slice.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum RunShape {
    /// Each task waits for the one before it
    Chain,
    /// Half of the tasks wait for the other half, through one dummy task
    Barrier,
    /// The same graph, but the timing ignores the barrier
    IgnoredBarrier,
}

fn vector_task(index: usize, function: usize, after: Vec<usize>) -> Task {
    Task { id: index as u64, kernels: [None, Some(function), None], blocks: 1, after, ..Task::default() }
}

fn chain(slices: usize) -> Vec<Task> {
    (0..slices).map(|index| vector_task(index, 0, Vec::from_iter(index.checked_sub(1)))).collect()
}

/// The dummy comes after the producers.
fn barrier(slices: usize) -> Vec<Task> {
    let dummy = slices / 2;
    let mut tasks = Vec::from_iter((0..dummy).map(|index| vector_task(index, 0, Vec::new())));
    tasks.push(Task { id: dummy as u64, blocks: 1, after: (0..dummy).collect(), ..Task::default() });
    tasks.extend((dummy + 1..=slices).map(|index| vector_task(index, 2, vec![dummy])));
    tasks
}

pub fn write_shaped_run(folder: &Path, shape: RunShape, slices: usize) -> io::Result<()> {
    let spec = RunSpec::new(slices);
    match shape {
        RunShape::Chain => write_tasks(folder, &chain(slices), &spec).map(drop),
        RunShape::Barrier => write_tasks(folder, &barrier(slices), &spec).map(drop),
        RunShape::IgnoredBarrier => {
            let declared = barrier(slices);
            // Producers and consumers take turns, so each consumer starts before some of the producers.
            let mut executed = declared.clone();
            executed.iter_mut().for_each(|task| task.after.clear());
            executed.sort_by_key(|task| task.id as usize % (slices / 2 + 1));
            std::fs::create_dir_all(folder)?;
            files::write_records(folder, &executed, &chip::simulate(&executed, &spec))?;
            files::write_deps(folder, &declared)?;
            files::write_name_map(folder, &declared)
        }
    }
}

/// A PyPTO snapshot with a planned memory. It loads every tile before it stores the first, so all are live together.
pub fn write_live_tiles(file: &Path, tiles: usize) -> io::Result<()> {
    const TILE_BYTES: usize = 32;
    let tensor = |name: &str| {
        let bytes = tiles * TILE_BYTES;
        format!(r#"pl.Tensor[[{tiles}, 8], pl.FP32, pl.MemRef("{name}", pl.const(0, pl.INT64), {bytes})]"#)
    };
    let input = tensor("mem_ddr_0");
    let output = tensor("mem_ddr_1");
    let mut out = BufWriter::new(File::create(file)?);
    writeln!(out, "# pypto.program: synthetic_live_tiles\nimport pypto.language as pl\n")?;
    writeln!(out, "@pl.program\nclass synthetic_live_tiles:")?;
    writeln!(out, "    @pl.function(type=pl.FunctionType.AIV, level=pl.Level.AIV, role=pl.Role.SubWorker)")?;
    writeln!(out, "    def copy(x: {input}, y: pl.Out[{output}]):")?;
    for tile in 0..tiles {
        writeln!(out, "        mem_vec_{tile}: pl.Ptr = pl.tile.alloc(pl.Mem.Vec, {TILE_BYTES})")?;
    }
    for tile in 0..tiles {
        let place = format!("pl.MemRef(mem_vec_{tile}, pl.const({}, pl.INT64), {TILE_BYTES})", tile * TILE_BYTES);
        let load = format!("pl.tile.load(x, [{tile}, 0], [1, 8], [1, 8], target_memory=pl.Mem.Vec)");
        writeln!(out, "        row_{tile}: pl.Tile[[1, 8], pl.FP32, {place}, pl.Mem.Vec] = {load}")?;
    }
    for tile in 0..tiles {
        writeln!(out, "        y_{tile}: {output} = pl.tile.store(row_{tile}, [{tile}, 0], y)")?;
    }
    writeln!(out, "        return y")?;
    out.flush()
}
