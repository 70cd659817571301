//! `.pt` and `.npz` files, as PyTorch and NumPy wrote them.

use serde_json::json;

use crate::checking::{kernel, reply};
use crate::running::{SCALE, floats};
use crate::support::{Folder, assert_contains, pick};

/// A kernel whose output is its input.
pub fn keeping(name: &str) -> String {
    kernel(&format!("@pl.jit\ndef keep({name}: pl.InOut[pl.Tensor]):\n    return {name}\n"))
}

#[test]
fn each_type_and_view_has_the_values_that_pytorch_gives_it() {
    let folder = Folder::recorded("arrays");
    for (name, data_type, shape) in [
        ("transposed", "FP32", json!([8, 6])),
        ("window", "BF16", json!([2, 5])),
        ("rows", "FP16", json!([2, 8])),
        ("expanded", "FP32", json!([3, 8])),
        ("permuted", "INT32", json!([8, 2, 3])),
        ("e4m3", "FP8E4M3FN", json!([5, 8])),
        ("e5m2", "FP8E5M2", json!([8, 6])),
        ("e8m0", "FP8E8M0", json!([6, 8])),
        ("fp4", "FP4", json!([1, 4])),
        ("int8", "INT8", json!([6, 8])),
        ("uint16", "UINT16", json!([6, 8])),
        ("int64", "INT64", json!([6, 8])),
        ("weight", "FP32", json!([6, 8])),
    ] {
        folder.write("k.py", keeping(name));
        for file in ["kinds.pt", "kinds-protocol-5.pt"] {
            let ran = folder.ask(&format!("run case/k.py --inputs case/{file} --expect case/values.npz --rtol 0"));
            let found = pick(&ran["outputs"], &["data_type", "shape", "matches"]);
            assert_eq!(found, json!([[data_type, shape, true]]), "{name} in {file}");
        }
    }
}

#[test]
fn a_call_comes_as_a_folder_or_as_one_file() {
    let folder = Folder::recorded("arrays");
    folder.write("k.py", kernel(SCALE));
    for inputs in ["data/in", "call.pt", "call.npz"] {
        let ran = folder.ask(&format!("run case/k.py --inputs case/{inputs} --expect case/data/out"));
        assert_eq!(pick(&ran["outputs"], &["max", "matches"]), json!([[8.5, true]]), "{inputs}");
    }
    assert_eq!(reply(&folder, "run case/k.py --inputs case/call.pt --expect case/data/out --scalar by=1").0, 1);
    assert_contains(folder.refusal("run case/k.py --inputs case/data/in/x.pt --expect case/data/out"), "lacks by.pt");
    folder.write("data/in/x.npy", floats("2, 8", [0.0; 16]));
    assert_contains(folder.refusal("run case/k.py --inputs case/data/in"), "x.pt: it gives `x`, and so does x.npy");
}

fn crc(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut result = bytes.to_vec();
    for start in (0..bytes.len()).filter(|start| bytes[*start..].starts_with(old)) {
        result[start..start + new.len()].copy_from_slice(new);
    }
    result
}

/// The recorded `x.pt`, whose pickle `change` has changed without changing its length.
fn with_pickle(folder: &Folder, change: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let file = std::fs::read(folder.path("data/in/x.pt")).unwrap();
    let find = |part: &[u8]| file.windows(part.len()).position(|own| own == part).unwrap();
    let pickle = &file[find(b"\x80\x02ctorch")..find(b"PK\x07\x08")];
    let changed = change(pickle);
    replaced(&replaced(&file, pickle, &changed), &crc(pickle), &crc(&changed))
}

#[test]
fn all_but_tensors_and_plain_containers_is_refused() {
    let folder = Folder::recorded("arrays");
    let whole = std::fs::read(folder.path("data/in/x.pt")).unwrap();
    let starting = |start: &'static [u8]| with_pickle(&folder, |old| [start, &old[start.len()..]].concat());
    folder
        .write("k.py", keeping("x"))
        .write("cut.pt", &whole[..whole.len() / 2])
        .write("flipped.pt", replaced(&whole, &15_f32.to_le_bytes(), &16_f32.to_le_bytes()))
        .write("long.pt", with_pickle(&folder, |pickle| replaced(pickle, b"K\x02K\x08", b"K\x03K\x08")))
        .write("command.pt", starting(b"\x80\x02cos\nmkdir\nX\x08\0\0\0case/ran\x85R."))
        .write("cycle.pt", starting(b"\x80\x02]q\0h\0a."));
    for (file, cause) in [
        ("object.pt", "it holds `fractions.Fraction`, and only tensors"),
        ("command.pt", "it holds `os.mkdir`"),
        ("objects.npz", "in x.npy: its type"),
        ("old.pt", "since PyTorch 1.6"),
        ("cut.pt", "it is cut off"),
        ("flipped.pt", "a checksum is wrong"),
        ("long.pt", "[3, 8] reaches past the end of its storage"),
        ("cycle.pt", "nest too deep"),
        ("kinds.pt --max-memory 500", "(--max-memory)"),
        ("record.py", "it is no .npy, .npz or .pt file"),
    ] {
        assert_contains(folder.refusal(&format!("run case/k.py --inputs case/{file}")), cause);
    }
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_pickle_with_any_byte_changed_is_read_or_refused() {
    let folder = Folder::recorded("arrays");
    folder.write("k.py", keeping("x"));
    for position in (2..150).step_by(2) {
        let change = |pickle: &[u8]| {
            let mut changed = pickle.to_vec();
            changed[position % pickle.len()] = [0, 0xFF, b'(', b't', b'R'][position % 5];
            changed
        };
        let output = folder.write("x.pt", with_pickle(&folder, change)).run("run case/k.py --inputs case/x.pt");
        assert!(matches!(output.status.code(), Some(0 | 2)), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
