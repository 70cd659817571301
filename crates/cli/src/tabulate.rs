//! Any list in a reply, as CSV. Each row starts with the names of what it lies in: a function's with its run's.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value};
use tilescope_formats::exports::{Cell, write_csv};
use tilescope_model::wording::listed;

/// The keys by which an object tells its lists from those of the next.
const NAMING: [&str; 9] = ["build", "compilation", "name", "label", "function", "space", "hash", "rank", "path"];

type Row = Map<String, Value>;

/// `wanted` is a list's key, or the end of its path: `functions`, `runs.functions`. `chains` will do for `chains.rows`.
pub fn csv(reply: &Value, wanted: &str) -> Result<String> {
    let mut lists = Vec::new();
    collect(reply, "", &Row::new(), &mut lists);
    let paths = BTreeSet::from_iter(lists.iter().map(|list| list.path.as_str()));
    let endings = [format!(".{wanted}"), format!(".{wanted}.rows")];
    let is_wanted = |path: &&str| endings.iter().any(|ending| format!(".{path}").ends_with(ending));
    let (mut found, depth) =
        (Vec::from_iter(paths.iter().copied().filter(is_wanted)), |it: &str| it.split('.').count());
    let least = found.iter().map(|it| depth(it)).min();
    found.retain(|it| Some(depth(it)) == least);
    let path = match found[..] {
        [only] => only,
        [] => bail!("the answer has no list `{wanted}`; it has {}", listed(&Vec::from_iter(paths), usize::MAX)),
        _ => bail!("`{wanted}` is more than one list; choose among {}", listed(&found, usize::MAX)),
    };
    let own = lists.iter().filter(|list| list.path == path);
    let rows = Vec::from_iter(own.flat_map(|list| list.items.iter().map(|item| flattened(list.names.clone(), item))));
    let mut seen = BTreeSet::new();
    let mut headings = Vec::from_iter(rows.iter().flat_map(Row::keys).filter(|key| seen.insert(*key)));
    // An object that is null in some rows has its fields for columns.
    headings.retain(|key| !seen.iter().any(|other| other.strip_prefix(*key).is_some_and(|rest| rest.starts_with('.'))));
    ensure!(rows.is_empty() || !headings.is_empty(), "the list `{wanted}` has no columns");
    let mut text = Vec::new();
    if !rows.is_empty() {
        write_csv(
            &headings,
            rows.iter().map(|row| headings.iter().map(|key| cell(row.get(*key))).collect()),
            &mut text,
        )?;
    }
    Ok(String::from_utf8(text)?)
}

struct List<'a> {
    path: String,
    names: Row,
    items: &'a [Value],
}

fn joined(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

fn collect<'a>(value: &'a Value, path: &str, above: &Row, lists: &mut Vec<List<'a>>) {
    let Value::Object(fields) = value else { return };
    let (mut names, owner) = (above.clone(), path.rsplit('.').next().unwrap_or_default());
    let naming = fields.iter().filter(|(key, it)| !path.is_empty() && NAMING.contains(&key.as_str()) && is_scalar(it));
    names.extend(naming.map(|(key, name)| (joined(owner, key), name.clone())));
    for (key, field) in fields {
        match field {
            Value::Array(items) if items.iter().all(|item| !is_scalar(item)) => {
                lists.push(List { path: joined(path, key), names: names.clone(), items });
                for (number, item) in (1..).zip(items) {
                    let mut names = names.clone();
                    // Otherwise nothing would tell one chain's tasks from the next one's.
                    if !NAMING.iter().any(|&naming| item.get(naming).is_some_and(is_scalar)) {
                        names.insert(joined(key, "number"), number.into());
                    }
                    collect(item, &joined(path, key), &names, lists);
                }
            }
            Value::Object(_) => collect(field, &joined(path, key), &names, lists),
            _ => {}
        }
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

/// An object's fields become `outer.inner`. A list of objects is left to be asked for by itself.
fn flattened(mut row: Row, item: &Value) -> Row {
    fn add(row: &mut Row, path: String, value: &Value) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, it)| add(row, joined(&path, key), it)),
            Value::Array(items) if items.iter().all(Value::is_object) => {}
            _ => drop(row.insert(path, value.clone())),
        }
    }
    match item {
        Value::Array(parts) => (1..).zip(parts).for_each(|(number, part)| add(&mut row, format!("{number}"), part)),
        _ => add(&mut row, String::new(), item),
    }
    row
}

fn cell(value: Option<&Value>) -> Cell<'_> {
    match value {
        None | Some(Value::Null) => Cell::Null,
        Some(Value::String(text)) => text.as_str().into(),
        Some(Value::Bool(truth)) => (*truth).into(),
        Some(Value::Number(number)) if number.is_f64() => number.as_f64().into(),
        Some(other) => other.as_i64().map_or_else(|| other.to_string().into(), Cell::from),
    }
}
