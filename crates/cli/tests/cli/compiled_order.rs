//! The task graph of a compiled run, against a comparison of every pair of tasks.

use serde_json::Value;

use crate::compiling::with_kernel;
use crate::support::items;

const TASKS: usize = 300;
const SIDE: usize = 48;

/// Task `n` copies the window that row `n` of `windows` gives: from where, to where, and how large.
const COPIES: &str = "@pl.jit
def copies(windows: pl.Tensor[[300, 6], pl.INT32], grid: pl.InOut[pl.Tensor[[48, 48], pl.FP32]]):
    for task in pl.range(300):
        from_row = pl.read(windows, [task, 0])
        from_column = pl.read(windows, [task, 1])
        to_row = pl.read(windows, [task, 2])
        to_column = pl.read(windows, [task, 3])
        rows = pl.read(windows, [task, 4])
        columns = pl.read(windows, [task, 5])
        with pl.at(level=pl.Level.CORE_GROUP):
            for row in pl.range(rows):
                for column in pl.range(columns):
                    value = pl.read(grid, [from_row + row, from_column + column])
                    pl.write(grid, [to_row + row, to_column + column], value)
    return grid
";

/// Its top, its left, its height and its width.
type Window = [usize; 4];

fn overlap(first: Window, second: Window) -> bool {
    (0..2).all(|axis| first[axis] < second[axis] + second[axis + 2] && second[axis] < first[axis] + first[axis + 2])
}

#[test]
fn each_conflict_is_ordered_and_each_edge_is_a_conflict() {
    let folder = with_kernel(COPIES);
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut tasks: Vec<[Window; 2]> = Vec::new();
        let mut table = Vec::new();
        for _ in 0..TASKS {
            let [rows, columns] = [(); 2].map(|()| random.usize(1..=2 + 4 * seed as usize));
            let [read, written] =
                [(); 2].map(|()| [random.usize(..=SIDE - rows), random.usize(..=SIDE - columns), rows, columns]);
            tasks.push([read, written]);
            let row = [read[0], read[1], written[0], written[1], rows, columns];
            table.extend(row.into_iter().flat_map(|number| (number as i32).to_le_bytes()));
        }
        let mut file = Vec::new();
        tilescope_formats::arrays::write_npy(&mut file, tilescope_syntax::DataType::Int32, &[TASKS, 6], &table)
            .unwrap();
        folder.write("in/windows.npy", file);
        folder.ask("run case/k.py --threads 3 --inputs case/in --out case/build");

        let conflict = |first: usize, second: usize| {
            let ([read, written], [other_read, other_written]) = (tasks[first], tasks[second]);
            overlap(written, other_written) || overlap(written, other_read) || overlap(read, other_written)
        };
        let graph: Value = serde_json::from_str(&folder.read("build/dfx_outputs/deps.json")).unwrap();
        // By task, whether it comes after each other one. The edges are sorted by where they end.
        let mut follows = vec![[false; TASKS]; TASKS];
        for edge in items(&graph["edges"]) {
            let [from, to] = ["pred", "succ"].map(|end| edge[end].as_str().unwrap().parse::<usize>().unwrap());
            assert!(from < to && conflict(from, to), "seed {seed}: {from} and {to} share nothing");
            follows[to] = std::array::from_fn(|task| task == from || follows[from][task] || follows[to][task]);
        }
        for (later, earlier) in (0..TASKS).flat_map(|later| (0..later).map(move |earlier| (later, earlier))) {
            assert!(follows[later][earlier] || !conflict(earlier, later), "seed {seed}: {earlier} and {later} race");
        }
    }
}
