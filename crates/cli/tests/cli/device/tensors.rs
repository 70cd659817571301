//! What the tensor view is told.

use serde_json::{Value, json};

use crate::support::{Folder, items};

/// A dump with one task, whose only argument holds these values.
fn dump_of(shape: [usize; 2], values: &[f32]) -> Folder {
    let record = json!({
        "task_id": "0x0", "func_id": [0], "arg_index": 0, "role": "input", "stage": "before_dispatch", "kind": "tensor",
        "dtype": "FLOAT32", "shape": shape, "strides": [shape[1], 1], "bin_offset": 0, "bin_size": 4 * values.len(),
    });
    let folder = Folder::with("args_dump/args_dump.json", &json!({ "bin_file": "args.bin", "args": [record] }));
    folder.write("args_dump/args.bin", Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())));
    folder
}

fn picture(folder: &Folder, part: Value) -> Value {
    let run = folder.query(json!({ "kind": "catalog" }))["entries"][0]["name"].take();
    let tensor = json!({ "of": "task", "run": run, "task": "0", "argument": 0, "stage": "before" });
    folder.query(json!({ "kind": "tensor", "tensor": tensor, "options": { "layer": null, "part": part } }))
}

#[test]
fn each_cell_shows_its_element_that_is_furthest_from_0() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let shape = [random.usize(1..400), random.usize(1..500)];
        let values = Vec::from_iter((0..shape[0] * shape[1]).map(|_| random.f32() - 0.5));
        let [rows, columns] = shape.map(|extent| random.usize(..extent.div_ceil(4))..extent);
        let shown = picture(&dump_of(shape, &values), json!([[rows.start, rows.end], [columns.start, columns.end]]));
        let [height, width] = [0, 1].map(|axis| shown["cell"][axis].as_u64().unwrap() as usize);
        let mut furthest = Vec::new();
        for top in rows.clone().step_by(height) {
            for left in columns.clone().step_by(width) {
                let mut size = 0.0_f32;
                for row in top..rows.end.min(top + height) {
                    for column in left..columns.end.min(left + width) {
                        size = size.max(values[row * shape[1] + column].abs());
                    }
                }
                furthest.push(size);
            }
        }
        let positions = items(&shown["positions"]).iter().map(|position| position.as_u64().unwrap() as usize);
        assert_eq!(Vec::from_iter(positions.map(|position| values[position].abs())), furthest, "seed {seed}");
        let counted: u64 = items(&shown["histogram"]).iter().map(|count| count.as_u64().unwrap()).sum();
        assert_eq!(counted as usize, rows.len() * columns.len());
    }
}

#[test]
fn no_zoom_hides_a_nan() {
    let mut values = vec![1e30; 1000 * 1000];
    values[777_001] = f32::NAN;
    let shown = picture(&dump_of([1000, 1000], &values), Value::Null);
    let cell = items(&shown["found"]).iter().position(|value| value == "NaN").unwrap();
    assert_eq!(
        json!([shown["positions"][cell], shown["shades"][cell], shown["statistics"]["nan"]]),
        json!([777_001, null, 1])
    );
}
