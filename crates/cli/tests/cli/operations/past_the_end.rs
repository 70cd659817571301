//! On the device a read past a tensor's end gives whatever lies there. Real kernels do that, and drop the values.

use super::ENGINES;
use serde_json::json;
use tilescope_syntax::DataType;

use super::{put_array, read_array};
use crate::support::{Folder, assert_contains, items, pick};

/// It reads four rows and sixteen columns of a tensor that has three and twelve.
const KERNEL: &str = "import pypto.language as pl

@pl.jit
def k(x: pl.Tensor[[3, 12], pl.FP32], y: pl.InOut[pl.Tensor[[4, 16], pl.FP32]], z: pl.Out[pl.Tensor[[1, 8], pl.FP32]]):
    for half in pl.spmd(2):
        pl.store(pl.load(x, [half * 2, 0], [2, 8]), [half * 2, 0], y)
        pl.store(pl.load(x, [half * 2, half + 7], [2, 8], valid_shape=[half * 2, 8]), [half * 2, 8], y)
    with pl.at(level=pl.Level.CORE_GROUP):
        pl.store(pl.neg(pl.load(x, [1, 0], [1, 8])), [0, 0], z)
";

#[test]
fn a_read_gives_undefined_values_and_the_run_goes_on() {
    let folder = Folder::new();
    folder.write("k.py", KERNEL);
    let x = Vec::from_iter((1..=36).map(f64::from));
    put_array(&folder, "x", DataType::Fp32, &[3, 12], &x);
    put_array(&folder, "y", DataType::Fp32, &[4, 16], &[77.0]);
    for engine in ENGINES {
        let answer = folder.ask(&format!("run case/k.py --engine {engine} --inputs case/in --out case/{engine}"));
        let mut warnings = items(&answer["findings"]).to_vec();
        warnings.retain(|finding| finding["code"] == "index-past-end");
        assert_eq!(pick(&json!(warnings), &["severity"]), json!(["warning", "warning"]), "{engine}");
        assert_contains(&warnings[0]["message"], "indices 2 to 3 on axis 0 of `x`, which has 3");

        let y = read_array(&folder, &format!("{engine}/y.npy"), DataType::Fp32);
        assert_eq!(y[..8], x[..8], "{engine}");
        assert_eq!(y[8..16], [77.0; 8], "{engine}");
        assert_eq!(y[32..44], x[24..], "{engine}");
        // Neither the next row nor the memory after the tensor is read in their place.
        assert!(y[44..].iter().all(|value| value.is_nan()), "{engine}: {y:?}");
        let z = read_array(&folder, &format!("{engine}/z.npy"), DataType::Fp32);
        assert_eq!(z, [-13.0, -14.0, -15.0, -16.0, -17.0, -18.0, -19.0, -20.0], "{engine}");
    }
}

#[test]
fn a_write_stops_the_run() {
    let folder = Folder::new();
    folder.write("k.py", KERNEL.replace("[half * 2, 0], y", "[half * 3, 0], y"));
    for engine in ENGINES {
        let said = folder.refusal(&format!("run case/k.py --engine {engine}"));
        assert_contains(said, "indices 3 to 4 on axis 0 of `y`, which has 4");
    }
}
