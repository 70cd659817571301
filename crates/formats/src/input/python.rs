//! A Python file may name its own encoding, in a comment such as `# -*- coding: gbk -*-` (PEP 263).

use encoding_rs::{Encoding, UTF_8};

/// Decodes a script as Python would. The error names an encoding that is not known.
pub fn decode_python(bytes: &[u8]) -> Result<String, String> {
    let encoding = match declared_encoding(bytes) {
        _ if bytes.is_ascii() => UTF_8,
        Some(name) => encoding_named(&name)
            .ok_or_else(|| format!("its coding line names `{name}`, which is not supported; save it as UTF-8"))?,
        None => UTF_8,
    };
    Ok(encoding.decode(bytes).0.into_owned())
}

/// The comment counts on the first line, or on the second if the first holds no code.
fn declared_encoding(bytes: &[u8]) -> Option<String> {
    for line in bytes.split(|&byte| byte == b'\n').take(2) {
        let line = line.trim_ascii();
        if !line.is_empty() && !line.starts_with(b"#") {
            return None;
        }
        for start in memchr::memmem::find_iter(line, "coding") {
            let [b':' | b'=', rest @ ..] = &line[start + "coding".len()..] else { continue };
            let characters = rest.trim_ascii_start().iter().map(|&byte| char::from(byte));
            let name: String = characters.take_while(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c)).collect();
            if !name.is_empty() {
                return Some(name);
            }
        }
    }
    None
}

/// The library knows the web's names, which differ from Python's in a few common cases.
fn encoding_named(python_name: &str) -> Option<&'static Encoding> {
    let name = python_name.to_ascii_lowercase().replace('_', "-");
    let label = match name.as_str() {
        // Python ignores a suffix here, such as Emacs's `-unix`.
        _ if name.starts_with("utf-8-") => "utf-8",
        _ if name.starts_with("latin-1") => "latin1",
        "cp932" => "shift-jis",
        "cp936" | "ms936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        other => other,
    };
    Encoding::for_label_no_replacement(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}
