//! `run`.

use serde_json::json;

use crate::checking::{kernel, reply};
use crate::support::{Folder, assert_contains, pick};

/// As `numpy.save` writes it.
pub fn npy(descr: &str, shape: &str, bytes: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{:117}\n", format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}"));
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(bytes).collect()
}

pub fn floats(shape: &str, values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    npy("<f4", shape, values.into_iter().flat_map(f32::to_le_bytes))
}

fn values(folder: &Folder, name: &str) -> Vec<f64> {
    crate::operations::read_array(folder, name, tilescope_ir::DataType::Fp32)
}

pub const SCALE: &str = "@pl.jit
def scale(x: pl.Tensor, by: pl.Scalar[pl.FP32], y: pl.Out[pl.Tensor]):
    for row in pl.spmd(x.shape[0]):
        scaled = pl.mul(x[row : row + 1, :], by)
        y[row : row + 1, :] = pl.add(scaled, 1.0)
    return y
";

fn scaling() -> Folder {
    let folder = Folder::new();
    folder
        .write("k.py", kernel(SCALE))
        .write("in/x.npy", floats("2, 8", (0..16).map(|it| it as f32)))
        .write("in/by.npy", floats("", [0.5]));
    folder.write("want/y.npy", floats("2, 8", (0..16).map(|it| it as f32 * 0.5 + 1.0)));
    folder
}

#[test]
fn outputs_are_written_and_compared() {
    let folder = scaling();
    let ran = folder.ask("run case/k.py --inputs case/in --expect case/want --out case/out --print scaled");
    assert_eq!(values(&folder, "out/y.npy"), values(&folder, "want/y.npy"));
    assert_eq!(
        pick(&ran["outputs"], &["name", "shape", "min", "max", "matches"]),
        json!([["y", [2, 8], 1.0, 8.5, true]])
    );
    assert_eq!(
        (&ran["printed"][1]["values"][1], &ran["printed"][1]["of"], &ran["findings"]),
        (&json!(4.5), &json!(2), &json!([]))
    );

    let (status, wrong) = reply(&folder, "run case/k.py --inputs case/in --expect case/want --scalar by=0.501");
    assert_eq!((status, pick(&wrong["findings"], &["code"])), (1, json!(["wrong-result"])));
    assert_eq!(wrong["outputs"][0]["difference"]["at"], json!([1, 7]));
    folder.ask("run case/k.py --inputs case/in --expect case/want --scalar by=0.501 --rtol 0.01");
    insta::assert_snapshot!(folder.text("run case/k.py --inputs case/in --shape 2x8 --print scaled"));
}

#[test]
fn generated_inputs_are_seeded_labelled_and_kept() {
    let folder = scaling();
    let ran = folder.ask("run case/k.py --shape 4x8 --out case/a");
    assert_eq!(
        (&ran["generated"], pick(&ran["findings"], &["code"])),
        (&json!(["x", "by"]), json!(["generated-inputs"]))
    );
    assert_eq!(
        folder.ask("run case/k.py --inputs case/a/inputs --expect case/a --rtol 0")["outputs"][0]["matches"],
        true
    );
    folder.ask("run case/k.py --shape 4x8 --out case/b");
    folder.ask("run case/k.py --shape 4x8 --out case/c --seed 1");
    assert_eq!(values(&folder, "a/y.npy"), values(&folder, "b/y.npy"));
    assert_ne!(values(&folder, "a/y.npy"), values(&folder, "c/y.npy"));
}

#[test]
fn arrays_in_any_order_of_bytes_or_axes_are_the_same() {
    let folder = scaling();
    let by_column = floats("2, 8", (0..16).map(|it| (it % 2 * 8 + it / 2) as f32));
    let fortran = [
        &by_column[..10],
        String::from_utf8_lossy(&by_column[10..128]).replace("False", "True ").as_bytes(),
        &by_column[128..],
    ]
    .concat();
    for bytes in [fortran, npy(">f4", "2, 8", (0..16).flat_map(|it| (it as f32).to_be_bytes()))] {
        assert_eq!(
            folder.write("in/x.npy", bytes).ask("run case/k.py --inputs case/in --expect case/want")["outputs"][0]["matches"],
            true
        );
    }
}

#[test]
fn a_nan_is_traced_to_its_maker_and_padding_is_left_alone() {
    let softmax = "@pl.jit
def main(a: F, out: pl.Out[F]):
    CORE:
        tile = pl.fillpad(pl.load(a, [0, 0], [16, 64], valid_shape=[16, 40]), pad_value=pl.PadValue.min)
        weights = pl.exp(tile)
        shifted = pl.sub(weights, SHIFT)
        roots = pl.sqrt(shifted)
        pl.store(pl.mul(roots, 2.0), [0, 0], out)
    return out
";
    let faults = |text: String| {
        let ran = Folder::new().write("k.py", kernel(&text)).ask("run case/k.py");
        let found = ran["findings"].as_array().unwrap().iter().find(|it| it["code"] == "not-finite");
        found.map(|it| {
            (
                it["location"]["line"].as_u64().unwrap(),
                it["message"].as_str().unwrap().rsplit(". ").next().unwrap().to_owned(),
            )
        })
    };
    assert_eq!(faults(softmax.replace("SHIFT", "0.0")), None);
    assert_eq!(faults(softmax.replace("SHIFT", "1.0")), Some((8, "This statement makes the NaN.".into())));
    let unwritten = softmax.replace("SHIFT", "pl.create_tile([16, 64], dtype=pl.FP32)");
    assert_eq!(faults(unwritten).unwrap().0, 7);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = scaling();
    let x = floats("2, 8", [0.0; 16]);
    for (bytes, cause) in [
        (npy("<f8", "2, 8", [0; 128]), "astype(numpy.float32)"),
        (npy("|O", "2, 8", [0; 128]), "none of PyPTO's"),
        (npy("<f4", "999999999999, 999999999999", []), "too large"),
        (npy("<f4", "99999, 99999", []), "--max-memory"),
        (x[..150].to_vec(), "cut off"),
        (x[..40].to_vec(), "cut off"),
        (b"1.0 2.0".to_vec(), "not a .npy file"),
    ] {
        assert_contains(folder.write("in/x.npy", bytes).refusal("run case/k.py --inputs case/in --shape 2x8"), cause);
    }
    folder.write("in/x.npy", &x);
    for (options, cause) in [
        ("", "--shape x="),
        (" --inputs case/in --shape y=2x8 --shape x=4x8", "x.npy has the shape [2, 8], and `x` has [4, 8]"),
        (" --inputs case/in --shape y=2x8 --shape x=2x8:FP16", "x.npy holds FP32, and `x` is FP16"),
        (" --inputs case/in --shape y=1x8", "k.py:6: it reaches index 1 on axis 0 of `y`"),
        (" --inputs case/in --shape 2x8 --out case/in", "another --out"),
        (" --inputs case/in --shape 2x8 --expect case/in", "--expect has none of y.npy"),
        (" --shape 2x8 --scalar factor=2", "no parameter `factor`"),
        (" --shape 2x8 --print scale", "nothing that ran sets `scale`"),
        (" --shape 2x8 --entry other", "no kernel `other`"),
        (" --shape 999999999999x8", "--max-steps"),
        (" --shape 1x99999999999", "--max-memory"),
    ] {
        assert_contains(folder.refusal(&format!("run case/k.py{options}")), cause);
    }
    folder.write("k.py", kernel(&format!("{SCALE}@pl.jit\ndef endless(x: F):\n    while 1 == 1:\n        pass\n")));
    assert_contains(folder.refusal("run case/k.py"), "--entry among scale and endless");
    assert_contains(folder.refusal("run case/k.py --entry endless --max-steps 1000"), "does not end within 1000 steps");
}

#[test]
fn a_false_predicate_skips_its_task_and_a_slice_keeps_what_it_loaded() {
    let text = "@pl.jit
def main(gate: pl.Tensor[[1], pl.INT32], io: pl.InOut[F], out: pl.Out[F]):
    with pl.spmd(1, predicate=(gate[0] > 0)) as task:
        first = pl.tile.get_block_idx() * 16
        old = io[first : first + 16, :]
        io[:] = pl.mul(old, 2.0)
        out[:] = pl.add(old, 1.0)
    return out
";
    let folder = Folder::new();
    folder.write("k.py", kernel(text)).write("in/io.npy", floats("16, 64", [3.0; 1024]));
    for (gate, means) in [(1_i32, [6.0, 4.0]), (0, [3.0, 0.0])] {
        folder.write("in/gate.npy", npy("<i4", "1,", gate.to_le_bytes()));
        assert_eq!(pick(&folder.ask("run case/k.py --inputs case/in")["outputs"], &["mean"]), json!(means));
    }
}

#[test]
fn a_loop_may_yield_to_a_name_that_had_a_value_before() {
    let text = "@pl.program
class Sums:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, x: F, out: pl.Out[F]):
        first = pl.load(x, [0, 0], [16, 64])
        total = first
        for step, (so_far,) in pl.range(3, init_values=(first,)):
            (total,) = pl.yield_(pl.add(so_far, 1.0))
        return pl.store(total, [0, 0], out)
";
    let folder = Folder::new();
    folder.write("k.py", kernel(text)).write("in/x.npy", floats("16, 64", [2.0; 1024]));
    assert_eq!(folder.ask("run case/k.py --inputs case/in")["outputs"][0]["mean"], 5.0);
}
