//! Writes kernels in the layout of TritonParse's `parse`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};
use tilescope_model::{
    BufferOperations, Build, JitKernel, Language, Launch, LaunchRole, LoopSchedule, SourceMap, Tuning, Value, Values,
    Work,
};

use super::gzip::{Member, Piece};
use super::{mappings, ranks};
use crate::file_names::plain_name;
use crate::producer::BuildFiles;

/// It names the other files of a parsed folder.
pub const FILE_LIST: &str = "log_file_list.json";

/// Kernels that are spelt out at one time.
const BATCH: usize = 16;
/// Their values are new at nearly every launch, so only their number is given.
const SUMMARISED: [&str; 5] = ["pid", "timestamp", "stream", "function", "data_ptr"];

/// What has been worked out about a kernel.
pub struct Derived {
    pub maps: Vec<(String, SourceMap)>,
    pub loop_schedules: Vec<LoopSchedule>,
    pub buffer_operations: Option<BufferOperations>,
    /// For each launch.
    pub work: Vec<Work>,
}

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct ParsedFile {
    pub path: PathBuf,
    pub kernels: usize,
    pub launches: usize,
}

/// How kernels are shared out among files.
pub struct Layout<'a> {
    pub files: &'a BuildFiles,
    /// Whether each of `torch.compile`'s frames gets a file of its own.
    pub splits_frames: bool,
}

/// `positions` are of kernels in the build, and `derive` takes an index into them. The result's paths are relative to `out`.
pub fn write_parsed(
    build: &Build,
    Layout { files, splits_frames }: Layout,
    positions: &[usize],
    derive: &(dyn Fn(usize) -> Derived + Sync),
    out: &Path,
) -> io::Result<Vec<ParsedFile>> {
    let inputs = ranks::ranked(&files.stages, files.joins_early_files);
    let mut by_file = BTreeMap::<(Option<u32>, String), Vec<(usize, &JitKernel)>>::new();
    for (at, jit) in
        positions.iter().enumerate().filter_map(|(at, &kernel)| Some((at, &**build.compilations[kernel].jit.as_ref()?)))
    {
        let name = jit.torch_frame.filter(|_| splits_frames).map_or_else(
            || {
                let own = inputs.iter().filter(|it| it.1 == jit.rank).map(|it| plain_name(it.0.path()));
                let first = own.min_by_key(|name| name.contains("_rank_none_")).unwrap_or_default();
                let first = if build.is_capture { "capture".into() } else { first };
                first.trim_end_matches(".ndjson").trim_end_matches(".bin").trim_end_matches("_mapped").to_owned()
                    + "_mapped"
            },
            |(frame, compile, attempt, graph)| {
                format!("f{frame}_fc{compile}_a{attempt}_cai{}", graph.map_or("-".into(), |it| it.to_string()))
            },
        );
        by_file.entry((jit.rank, name + ".ndjson.gz")).or_default().push((at, jit));
    }
    let (mut written, mut list) = (Vec::new(), json!({ "tritonparse_url_prefix": "" }));
    for ((rank, name), kernels) in by_file {
        let folder = rank.map_or(PathBuf::new(), |rank| format!("rank_{rank}").into());
        std::fs::create_dir_all(out.join(&folder))?;
        let mut member = Member::start(BufWriter::new(File::create(out.join(&folder).join(&name))?))?;
        let of_rank = build.compilations.iter().filter_map(|it| it.jit.as_ref()).filter(|jit| jit.rank == rank);
        let mut orders = Vec::from_iter(of_rank.flat_map(|jit| &jit.launches).map(|launch| launch.order));
        orders.sort();
        for batch in kernels.chunks(BATCH) {
            let piece = |&(at, jit): &(usize, &JitKernel)| {
                Piece::of(events(build, positions[at], jit, derive(at), &orders).as_bytes())
            };
            batch
                .par_iter()
                .map(piece)
                .collect::<io::Result<Vec<_>>>()?
                .into_iter()
                .try_for_each(|piece| member.add(piece))?;
        }
        let is_own = |name: &str| kernels.iter().any(|&(at, _)| build.compilations[positions[at]].name == name);
        let mut tunings = String::new();
        for tuning in build.tunings.iter().filter(|it| it.rank == rank && is_own(&it.name)) {
            add_tuning(&build.values, tuning, &mut tunings);
        }
        member.add(Piece::of(tunings.as_bytes())?)?;
        member.finish()?;
        let entry = &mut list[rank.map_or("rank_none".into(), |rank| format!("rank_{rank}"))];
        if entry.is_null() {
            *entry = json!({ "regular_files": [], "mapped_file": null, "rank_suffix": "" });
        }
        match entry["regular_files"].as_array_mut().filter(|_| splits_frames && kernels[0].1.torch_frame.is_some()) {
            Some(names) => names.push(json!(name)),
            None => entry["mapped_file"] = json!(name),
        }
        written.push(ParsedFile {
            path: folder.join(name),
            kernels: kernels.len(),
            launches: kernels.iter().map(|it| it.1.launches.len()).sum(),
        });
    }
    std::fs::write(out.join(FILE_LIST), format!("{list:#}\n"))?;
    Ok(written)
}

/// Writes an object without its closing brace, ready for another field.
fn open_object(values: &Values, object: Value, but: &str, out: &mut String) {
    out.push('{');
    for (key, value) in values.entries(Some(object)).filter(|it| it.0 != but) {
        out.extend(["\"", key, "\":"]);
        values.write_json(value, out);
        out.push(',');
    }
}

/// One that came from a parsed file or a capture lacks some of the raw event's keys.
fn add_tuning(values: &Values, tuning: &Tuning, out: &mut String) {
    let (event, order) = tuning.event;
    let own = values.get(event, "autotune_result").unwrap_or(event);
    let mut fields = json!({ "event_type": "autotune", "kernel_name": tuning.name, "cache_key": "", "autotune_key": "", "duration": tuning.seconds.unwrap_or(0.0), "occurrence_id": order });
    let own: Map<String, Json> = serde_json::from_str(&values.json(own)).unwrap_or_default();
    own.into_iter().filter(|it| !it.1.is_null()).for_each(|(key, value)| fields[key] = value);
    *out += &format!("{fields}\n");
}

fn add_event(values: &Values, (event, order): (Value, u64), more: &str, out: &mut String) {
    open_object(values, event, "", out);
    out.push_str(&format!("{more}\"occurrence_id\":{order}}}\n"));
}

/// `orders` are those of all the rank's launches, by which they are numbered.
fn events(build: &Build, at: usize, jit: &JitKernel, derived: Derived, orders: &[u64]) -> String {
    let index = |launch: &Launch| orders.partition_point(|&order| order < launch.order);
    let (values, name, mut out) = (&build.values, &build.compilations[at].name, String::new());
    let hash = jit.hash.as_deref().unwrap_or_default();
    add_compilation(build, at, jit, &derived.maps, &mut out);
    for launch in &jit.launches {
        let role = match launch.role {
            LaunchRole::Plain => "",
            LaunchRole::Benchmark => r#""autotune_launch_type":"benchmark","#,
            LaunchRole::Winner => r#""autotune_launch_type":"winner","#,
        };
        add_event(values, (launch.fields, launch.order), role, &mut out);
    }
    let checks = jit.procedure_checks.and_then(|it| values.json(it).parse::<Json>().ok());
    let mut analysis = json!({ "loop_schedules": derived.loop_schedules, "amd_buffer_ops": derived.buffer_operations, "procedure_checks": checks });
    if let Some(operations) = &derived.buffer_operations {
        analysis["amd_buffer_ops"]["enabled"] = matches!(operations.status, "all_buffer" | "partial").into();
    }
    analysis.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
    out += &format!("{}\n", json!({ "event_type": "ir_analysis", "hash": hash, "ir_analysis": analysis }));
    if jit.launches.is_empty() {
        return out;
    }
    let per_launch = jit.launches.iter().zip(&derived.work).map(|(launch, Work { bytes, flops })| {
        let (grid, intensity) = (values.parsed::<Vec<f64>>(launch.fields, "grid"), flops.zip(*bytes).map(|(flops, bytes)| flops / bytes));
        json!({
            "launch_index": index(launch), "occurrence_id": launch.order, "grid": values.parsed::<Json>(launch.fields, "grid"),
            "num_ctas": grid.map(|it| it.iter().product::<f64>() as u64), "bytes_moved": bytes.map(|it| it as u64), "flops": flops.map(|it| it as u64), "arithmetic_intensity": intensity,
        })
    });
    let is_gemm = derived.work.iter().any(|it| it.flops != Some(0.0));
    let roofline = json!({ "is_gemm": is_gemm, "estimation_method": "ttir_static_x_launch", "bytes_moved_per_cta": null, "flops_per_cta": null, "notes": ["Loop trips are counted."],
 "per_launch": per_launch.collect::<Vec<_>>() });
    out += &format!("{}\n", json!({ "event_type": "roofline", "hash": hash, "name": name, "roofline": roofline }));
    let all = Vec::from_iter(jit.launches.iter().map(|launch| Some(launch.fields)));
    let (sames, diffs) = differences(values, &all, "");
    let places = ranges(jit.launches.iter().map(index));
    let diff = json!({
        "event_type": "launch_diff", "hash": hash, "name": name, "total_launches": all.len(),
        "launch_index_map": places, "diffs": diffs, "sames": sames,
    });
    out + &format!("{diff}\n")
}

fn add_compilation(build: &Build, at: usize, jit: &JitKernel, maps: &[(String, SourceMap)], out: &mut String) {
    let (values, kernel) = (&build.values, &build.compilations[at]);
    let Some(((event, order), payload)) = jit.event.and_then(|event| Some((event, values.get(event.0, "payload")?)))
    else {
        let metadata =
            jit.metadata.and_then(|it| values.json(it).parse().ok()).unwrap_or(json!({ "name": kernel.name }));
        let payload = json!({ "metadata": metadata, "file_content": {}, "file_path": {}, "source_mappings": {} });
        return *out +=
            &format!("{}\n", json!({ "event_type": "compilation", "is_fake": true, "stack": [], "payload": payload }));
    };
    open_object(values, event, "payload", out);
    *out += &format!("\"occurrence_id\":{order},\"payload\":");
    open_object(values, payload, "python_source", out);
    if let Some((fields, source)) = values.get(payload, "python_source").zip(jit.source.as_ref()) {
        *out += "\"python_source\":";
        open_object(values, fields, "", out);
        *out += &format!("\"code\":{}}},", json!(build.texts.string(source.text)));
    }
    let stages =
        || kernel.stages.iter().filter(|stage| stage.depth == 0).filter_map(|stage| Some((&stage.name, stage.output?)));
    let files =
        stages().map(|(stage, text)| (format!("{}.{stage}", kernel.name), text)).chain(jit.attachments.iter().cloned());
    let contents = Map::from_iter(files.map(|(file, text)| (file, json!(build.texts.string(text)))));
    let described = stages().zip(1..).map(|((name, text), place)| {
        let syntax = match text.language {
            Language::Mlir => "mlir",
            Language::Llvm => "llvm",
            Language::Ptx => "ptx",
            _ => "asm",
        };
        json!({
            "name": name, "extension": format!(".{name}"), "display_name": name.to_uppercase(), "display_order": place * 10,
            "is_text": true, "supports_source_mapping": text.language != Language::Text, "syntax_id": syntax,
        })
    });
    *out += &format!(
        "\"file_content\":{},\"ir_stages\":{},\"source_mappings\":",
        Json::Object(contents),
        Json::from_iter(described)
    );
    // Writing to a string cannot fail.
    let _ = mappings::write(maps, out);
    *out += "}}\n";
}

fn ranges(numbers: impl Iterator<Item = usize>) -> Json {
    Vec::from_iter(numbers)
        .chunk_by(|a, b| a + 1 == *b)
        .map(|run| json!({ "start": run[0], "end": run[run.len() - 1] }))
        .collect()
}

/// The fields that all these objects share, and those that vary.
fn differences(values: &Values, objects: &[Option<Value>], parent: &str) -> (Map<String, Json>, Map<String, Json>) {
    let (mut sames, mut diffs) = (Map::new(), Map::new());
    let json = |value: Option<Value>| value.and_then(|it| values.json(it).parse().ok()).unwrap_or(Json::Null);
    for (key, present) in values.columns(objects) {
        let (key, mut own) = (&values.texts[key], vec![None; objects.len()]);
        present.into_iter().for_each(|(at, value)| own[at] = Some(value));
        let mut launches = BTreeMap::<Option<Value>, Vec<usize>>::new();
        own.iter().enumerate().for_each(|(at, &value)| launches.entry(value).or_default().push(at));
        if launches.len() == 1 {
            sames.insert(key.into(), json(own[0]));
        } else if own.iter().all(|value| matches!(value, Some(Value::Object(_)))) {
            let (inner_sames, inner_diffs) = differences(values, &own, key);
            if parent == "extracted_args" {
                diffs.insert(
                    key.into(),
                    json!({ "diff_type": "argument_diff", "sames": inner_sames, "diffs": inner_diffs }),
                );
            } else {
                sames.extend((!inner_sames.is_empty()).then(|| (key.into(), inner_sames.into())));
                diffs.extend((!inner_diffs.is_empty()).then(|| (key.into(), inner_diffs.into())));
            }
        } else if SUMMARISED.contains(&key) {
            diffs.insert(key.into(), json!({ "diff_type": "summary", "summary_text": format!("Varies across {} unique values", launches.len()) }));
        } else {
            let mut launches = Vec::from_iter(launches);
            launches.sort_by_key(|it| it.1[0]);
            let listed = launches.into_iter().map(
                |(value, at)| json!({ "value": json(value), "count": at.len(), "launches": ranges(at.into_iter()) }),
            );
            diffs.insert(key.into(), json!({ "diff_type": "distribution", "values": Json::from_iter(listed) }));
        }
    }
    (sames, diffs)
}
