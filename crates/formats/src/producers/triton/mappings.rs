//! A parsed compilation's `source_mappings`: for each line of each stage, its source and its relatives in the others.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use serde_json::json;
use tilescope_model::{SourceMap, SourcePlace};

fn joined(lines: &[u32], quote: &str) -> String {
    lines.iter().map(|line| format!("{quote}{line}{quote}")).collect::<Vec<_>>().join(",")
}

pub(super) fn write(maps: &[(String, SourceMap)], out: &mut String) -> std::fmt::Result {
    // SASS has no columns, so it is related by line alone.
    let mut lines = HashMap::<(usize, &SourcePlace, Option<u32>), Vec<u32>>::new();
    let mut of_python = BTreeMap::<u32, BTreeMap<usize, Vec<u32>>>::new();
    for (stage, (_, map)) in maps.iter().enumerate() {
        for (&line, frames) in map {
            let (place, column) = &frames[0];
            [Some(*column), None]
                .into_iter()
                .for_each(|column| lines.entry((stage, place, column)).or_default().push(line));
            of_python.entry(frames[frames.len() - 1].0.line).or_default().entry(stage).or_default().push(line);
        }
    }
    out.push('{');
    for (stage, (name, map)) in maps.iter().enumerate() {
        let mut shared = HashMap::new();
        write!(out, "{}:{{", json!(name))?;
        for (at, (line, frames)) in map.iter().enumerate() {
            let rest = shared.entry(frames).or_insert_with(|| {
                let (place, column) = &frames[0];
                let mut rest = format!(r#""file":{},"line":{},"column":{column}"#, json!(*place.file), place.line);
                if let [_, .., (caller, _)] = &frames[..] {
                    rest += &format!(r#","inlined_at_file":{},"inlined_at_line":{}"#, json!(*caller.file), caller.line);
                }
                for (other, (other_name, _)) in maps.iter().enumerate().filter(|it| it.0 != stage) {
                    let column = Some(*column).filter(|_| name != "sass" && other_name != "sass");
                    let relatives = lines.get(&(other, place, column));
                    rest.extend(
                        relatives.map(|it| format!(",{}:[{}]", json!(format!("{other_name}_lines")), joined(it, ""))),
                    );
                }
                rest + &format!(",{}:", json!(format!("{name}_line")))
            });
            write!(out, r#"{}"{line}":{{{rest}{line}}}"#, if at == 0 { "" } else { "," })?;
        }
        out.push_str("},");
    }
    let of_line = |(line, stages): (&u32, &BTreeMap<usize, Vec<u32>>)| {
        let stages = stages
            .iter()
            .map(|(&stage, lines)| format!("{}:[{}]", json!(format!("{}_lines", maps[stage].0)), joined(lines, "\"")));
        format!(r#""{line}":{{{}}}"#, stages.collect::<Vec<_>>().join(","))
    };
    write!(out, r#""python":{{{}}}}}"#, of_python.iter().map(of_line).collect::<Vec<_>>().join(","))
}
