//! Files as people really save them give the same answer as clean ones.

use serde_json::{Value, json};

use crate::fixture::{RECORDS, Sketch};
use crate::names::PMU;
use crate::samples::{self, ACTIVE_TEXT, Sample, active_text_in, is_active};
use crate::support::{Folder, assert_contains, field, gzip};

pub type Variation = (&'static str, fn(&str) -> Vec<u8>);

pub const OF_ANY_TEXT: [Variation; 10] = [
    ("a byte order mark", |text| format!("\u{FEFF}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("blank lines", |text| format!("\n\n{}", text.replace('\n', "\n\n")).into()),
    ("no last line break", |text| if text.ends_with("\n\n") { text } else { text.trim_end() }.into()),
    ("UTF-16", |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("big-endian UTF-16", |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("gzip", |text| gzip(text.as_bytes())),
    ("gzip twice, of a marked file", |text| gzip(&gzip(format!("\u{FEFF}{text}").as_bytes()))),
    ("gzip in two members", |text| [gzip(&text.as_bytes()[..50]), gzip(&text.as_bytes()[50..])].concat()),
    ("zstd", |text| zstd::encode_all(text.as_bytes(), 1).unwrap()),
];

fn rewritten(text: &str, change: fn(&mut Value)) -> Vec<u8> {
    let mut document = serde_json::from_str(text).unwrap();
    change(&mut document);
    document.to_string().into()
}

const OF_JSON: [Variation; 3] = [
    ("sorted keys", |text| rewritten(text, Value::sort_all_objects)),
    ("an extra field first", |text| {
        rewritten(text, |it| _ = it.as_object_mut().unwrap().shift_insert(0, "notes".into(), json!([{ "a": "]}" }])))
    }),
    ("log lines around it", |text| format!("[INFO] saving {{name}} [1/3]\n{text}\n[INFO] done\n").into()),
];

fn functions(folder: &Folder) -> Value {
    folder.ask("functions case")["runs"][0]["functions"]
        .to_string()
        .replace("副本 (2).txt", "trace.json")
        .parse()
        .unwrap()
}

/// Drops what may differ between two copies of one input.
fn without(keys: &[&str], value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !keys.contains(&key.as_str()));
            fields.values_mut().for_each(|it| without(keys, it));
        }
        Value::Array(items) => items.iter_mut().for_each(|it| without(keys, it)),
        _ => {}
    }
}

/// The names, counts and outcomes in an answer, which stay when lines move.
fn outline(value: &Value) -> Vec<String> {
    const KEPT: [&str; 8] = ["name", "status", "count", "total_us", "total_cycles", "peak_bytes", "code", "launches"];
    let of_field = |(key, value): (&String, &Value)| match value {
        Value::String(_) | Value::Number(_) if KEPT.contains(&key.as_str()) => vec![format!("{key}: {value}")],
        _ => outline(value),
    };
    match value {
        Value::Object(fields) => fields.iter().flat_map(of_field).collect(),
        Value::Array(items) => items.iter().flat_map(outline).collect(),
        _ => Vec::new(),
    }
}

impl Sample {
    /// Of its first commands, with `root` in place of `case`.
    fn answers(&self, root: &str, situation: &str) -> Value {
        let answer = |line: &&str| {
            let mut command = self.folder.command("--json");
            let output = command.args(line.split(' ').map(|word| word.replacen("case", root, 1))).output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(0), "{} with {situation}: {line}: {errors}", self.title);
            let mut answer = String::from_utf8(output.stdout).unwrap().replace(root, "case").parse().unwrap();
            without(&["artifacts"], &mut answer);
            answer
        };
        self.commands.iter().take(4).map(answer).collect()
    }
}

/// Says where they differ, as whole answers are too long to read.
fn difference(found: &Value, clean: &Value) -> Option<String> {
    let (found, clean) = (format!("{found:#}"), format!("{clean:#}"));
    let pair = found.lines().zip(clean.lines()).find(|(a, b)| a != b)?;
    Some(format!("`{}` for `{}`", pair.0.trim(), pair.1.trim()))
}

#[test]
fn every_reader_takes_every_variation() {
    let mut misread = Vec::new();
    for sample in samples::all() {
        let (texts, clean) = (sample.texts(), sample.answers("case", "no change"));
        // A C file comes back byte for byte, for a compiler, which takes none of the others.
        let variations = OF_ANY_TEXT.iter().take(if sample.is_c() { 4 } else { usize::MAX });
        for (variation, vary) in variations {
            texts.iter().for_each(|(name, text)| _ = sample.folder.write(name, vary(text)));
            let found = sample.answers("case", variation);
            let difference = match *variation {
                "blank lines" => difference(&outline(&found).into(), &outline(&clean).into()),
                _ => difference(&found, &clean),
            };
            misread.extend(difference.map(|it| format!("{} with {variation}: {it}", sample.title)));
        }
    }
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn every_reader_takes_any_path_and_a_single_file_any_name() {
    const ROOT: &str = "数据 (1)/прогон #2 [é]/case";
    for sample in samples::all() {
        let (folder, clean) = (&sample.folder, sample.answers("case", "no change"));
        let moved = folder.path("..").canonicalize().unwrap().join(ROOT);
        std::fs::create_dir_all(moved.parent().unwrap()).unwrap();
        std::fs::rename(folder.path(""), &moved).unwrap();
        assert_eq!(difference(&sample.answers(ROOT, "another path"), &clean), None, "{}", sample.title);
        std::fs::rename(&moved, folder.path("")).unwrap();
        if sample.takes_any_name {
            let name = folder.files().remove(0);
            std::fs::rename(folder.path(&name), folder.path("副本 (2)")).unwrap();
            let found = sample.answers("case", "another name");
            let own = |answer: &Value, name: &str| {
                Value::from_iter(outline(answer).into_iter().filter(|it| !it.contains(name) && !it.contains("\"case")))
            };
            assert_eq!(difference(&own(&found, "副本"), &own(&clean, &name)), None, "{}", sample.title);
        }
    }
}

#[test]
fn names_of_any_script_are_kept_and_active_ones_stay_text() {
    let mut faults = Vec::new();
    for sample in samples::all() {
        let printed = |ending: &dyn Fn(&str) -> String, texts: &[(String, String)]| {
            for (name, text) in texts {
                sample.folder.write(name, text.replace(sample.name, &format!("{}{}", sample.name, ending(name))));
            }
            let outputs = sample
                .commands
                .iter()
                .map(|line| sample.folder.command(line).env("CLICOLOR_FORCE", "1").output().unwrap());
            String::from_iter(outputs.map(|it| String::from_utf8([it.stdout, it.stderr].concat()).unwrap()))
        };
        let texts = sample.texts();
        if !printed(&|_| "矩阵é".into(), &texts).contains(&format!("{}矩阵é", sample.name)) {
            faults.push(format!("{} loses a name", sample.title));
        }
        let text = printed(&active_text_in, &texts);
        faults.extend(
            text.lines()
                .find(|it| is_active(it) || it.contains("panicked"))
                .map(|it| format!("{}: {it:?}", sample.title)),
        );
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[cfg(unix)]
#[test]
fn a_path_that_is_active_or_not_unicode_stays_text() {
    use std::os::unix::ffi::OsStrExt;
    let name = [ACTIVE_TEXT.as_bytes(), if cfg!(target_os = "linux") { b"\xE9t\xE9" } else { b"" }].concat();
    let name = std::path::Path::new(std::ffi::OsStr::from_bytes(&name));
    for sample in samples::all() {
        std::fs::rename(sample.folder.path(""), sample.folder.path("..").canonicalize().unwrap().join(name)).unwrap();
        // An option's folder must be Unicode, and is refused otherwise.
        let lines = sample.commands.iter().filter(|line| !line.contains("--inputs"));
        for (line, format) in lines.flat_map(|line| [(line, "--strict"), (line, "--json")]) {
            let moved = |word: &str| {
                word.strip_prefix("case").map_or(word.into(), |rest| name.join(rest.trim_start_matches('/')))
            };
            let words = line.split(' ').filter(|it| *it != "--markdown").map(moved);
            let output = sample.folder.command(format).args(words).env("CLICOLOR_FORCE", "1").output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {line} {format}: {text:?}", sample.title);
            assert!(format == "--json" || !is_active(&text), "{}: {line}: {text:?}", sample.title);
        }
    }
}

#[test]
fn each_file_of_a_run_takes_every_variation_under_any_name() {
    let run = Sketch::standard().folder();
    run.write("pmu.csv", PMU);
    let merged = Folder::with("merged_swimlane.json", &Sketch::standard().merged_trace(&[]));
    let trace = Folder::with(
        "trace.json",
        &json!({ "traceEvents": [{ "ph": "X", "name": "矩阵乘", "ts": 1, "dur": 2, "pid": 1 }] }),
    );
    let files = [
        (&run, RECORDS),
        (&run, "deps.json"),
        (&run, "name_map.json"),
        (&run, "pmu.csv"),
        (&merged, "merged_swimlane.json"),
        (&trace, "trace.json"),
    ];
    for (folder, name) in files {
        let (text, clean) = (folder.read(name), functions(folder));
        folder.remove(name);
        for (variation, vary) in OF_ANY_TEXT.iter().chain(OF_JSON.iter().filter(|_| name.ends_with(".json"))) {
            assert_eq!(functions(folder.write("副本 (2).txt", vary(&text))), clean, "{name} with {variation}");
            let expected: &[&str] = if variation.starts_with("log") { &["text-around-data"] } else { &[] };
            assert_eq!(folder.faults(), expected, "{name} with {variation}");
        }
        folder.remove("副本 (2).txt").write(name, text);
    }
}

#[test]
fn a_records_fields_are_found_again_in_any_encoding() {
    let event =
        |at: u32| json!({ "ph": "X", "name": format!("步骤{at}"), "ts": at, "dur": 1, "args": { "shape": [at, 8] } });
    let text = format!("{:#}", json!({ "traceEvents": [event(1), event(2)] }));
    for (variation, vary) in OF_ANY_TEXT.iter().chain(&OF_JSON) {
        let details = Folder::new().write("trace.json", vary(&text)).first_slice("trace.json", "步骤2");
        assert_eq!(field(&details, "shape"), "[2,8]", "{variation}");
    }
}

#[test]
fn a_compressed_copy_beside_its_original_is_not_a_second_run() {
    let folder = Sketch::standard().folder();
    for name in [RECORDS, "deps.json", "name_map.json"] {
        folder.write(&format!("{name}.gz"), gzip(folder.read(name).as_bytes()));
    }
    assert_eq!(folder.faults(), [""; 0]);
    assert_eq!(folder.ask("functions case")["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn counters_survive_a_spreadsheet_or_say_why_not() {
    let folder = Sketch::standard().folder();
    let clean = functions(folder.write("pmu.csv", PMU));
    for text in [
        PMU.replace(',', ";"),
        format!("My run,,\n\n{}", PMU.replace('\n', ",\n")),
        PMU.replace(',', "\t"),
        PMU.trim_end().into(),
    ] {
        assert_eq!(functions(folder.write("pmu.csv", &text)), clean, "{text}");
    }
    let error = folder.write("pmu.csv", PMU.replace("2000", "2.0E+03")).finding("unreadable-file").unwrap();
    assert_contains(&error["message"], "`2.0E+03` is not a whole number, in column `pmu_total_cycles`");
    assert_eq!(error["location"]["line"], 3);
    assert_eq!(folder.write("pmu.csv", &PMU[..PMU.len() - 9]).faults(), ["cut-off"]);
}
