//! Files as people really save them give the same answer as clean ones.

use serde_json::{Value, json};

use crate::fixture::{RECORDS, Sketch};
use crate::names::PMU;
use crate::support::{Folder, assert_contains, field, gzip};

pub type Variation = (&'static str, fn(&str) -> Vec<u8>);

pub const OF_ANY_TEXT: [Variation; 9] = [
    ("a byte order mark", |text| format!("\u{FEFF}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("blank lines", |text| format!("\n\n{}", text.replace('\n', "\n\n")).into()),
    ("UTF-16", |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("UTF-16 without a mark", |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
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

#[test]
fn every_reader_takes_every_variation_under_any_name() {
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
