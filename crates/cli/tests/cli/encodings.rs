//! Text that is not UTF-8.

use crate::checking::kernel;
use crate::support::{Folder, assert_contains};

/// A sound kernel after `first_lines`, with a docstring that ends in `last_character`.
fn script(first_lines: &str, last_character: &[u8]) -> Vec<u8> {
    let code =
        kernel("@pl.jit\ndef main(a: F, out: pl.Out[F]):\n    CORE:\n        out[:] = pl.exp(a)\n    return out\n");
    [first_lines.as_bytes(), b"\"", last_character, b"\"\n", code.as_bytes()].concat()
}

#[test]
fn a_python_files_coding_line_is_honoured() {
    // In each of these encodings the second byte is that of a backslash, which would escape the closing quote.
    let folder = Folder::new();
    for (first_lines, character) in [
        ("# -*- coding: gbk -*-\n", b"\xD5\x5C"),
        ("#!/usr/bin/env python\r\n# vim: set fileencoding=CP936 :\r\n", b"\xD5\x5C"),
        ("\n# coding=shift_jis\n", b"\x95\x5C"),
    ] {
        assert_contains(
            folder.write("k.py", script(first_lines, character)).text("check case/k.py --strict"),
            "1 function",
        );
    }
    // As in Python, the line does not count after code or after the second line.
    for first_lines in ["x = 1\n# coding: gbk\n", "#\n#\n# coding: gbk\n"] {
        assert_eq!(
            folder.write("k.py", script(first_lines, b"\xD5\x5C")).run("check case/k.py").status.code(),
            Some(1)
        );
    }
    assert_contains(folder.write("k.py", script("# coding: cp437\n", b"\x80")).refusal("check case/k.py"), "`cp437`");
    folder.write("k.py", script("# coding: cp437\n", b"")).text("check case/k.py --strict");
}

#[test]
fn an_editors_text_is_not_decoded_twice() {
    // Read as GBK, the last byte of this character would swallow the backslash after it.
    let text = script("# coding: gbk\n", "中\\\"".as_bytes());
    Folder::new().write("k.py", "").command("check --stdin --strict case/k.py").write_stdin(text).assert().success();
}

#[test]
fn wide_text_without_a_mark_is_refused_with_the_remedy() {
    let trace = r#"[{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 0, "dur": 1}]"#;
    let utf16: Vec<u8> = trace.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf32: Vec<u8> = format!("\u{FEFF}{trace}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    for bytes in [utf16, utf32] {
        assert_contains(Folder::new().write("t.json", bytes).refusal("summary case/t.json"), "save it as UTF-8");
    }
}
