//! The rest of `deps.json`: tensors and edges. They are most of the file, and are read only when asked for.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use tilescope_model::{Buffer, EdgeSource, Finding, NameId, Names, TaskGraph, TaskId, TaskTable, Tensor, View};

use crate::json::{self, Ending, Id, Int, Raw, Record, RecordError, split_fields};
use crate::{Result, Source};

#[derive(Default, Deserialize)]
#[serde(expecting = "an edge")]
struct RawEdge<'a> {
    pred: Option<Id>,
    succ: Option<Id>,
    arg: Option<Int>,
    #[serde(borrow)]
    source: Option<Raw<'a>>,
    tensor_id: Option<Int>,
    consumer_dtype: Option<Raw<'a>>,
    consumer_start_offset: Option<Raw<'a>>,
    consumer_shape: Option<Raw<'a>>,
    consumer_strides: Option<Raw<'a>>,
    producer_start_offset: Option<Raw<'a>>,
    producer_shape: Option<Raw<'a>>,
    producer_strides: Option<Raw<'a>>,
}

impl<'a> RawEdge<'a> {
    fn split(record: Record<'a>) -> Option<RawEdge<'a>> {
        let mut edge = RawEdge::default();
        split_fields(record.text(), |key, value| {
            match key {
                "pred" => edge.pred = Some(Int::plain(value?)?.into()),
                "succ" => edge.succ = Some(Int::plain(value?)?.into()),
                "arg" => edge.arg = Some(Int::plain(value?)?),
                "tensor_id" => edge.tensor_id = Some(Int::plain(value?)?),
                "source" => edge.source = value,
                "consumer_dtype" => edge.consumer_dtype = value,
                "consumer_start_offset" => edge.consumer_start_offset = value,
                "consumer_shape" => edge.consumer_shape = value,
                "consumer_strides" => edge.consumer_strides = value,
                "producer_start_offset" => edge.producer_start_offset = value,
                "producer_shape" => edge.producer_shape = value,
                "producer_strides" => edge.producer_strides = value,
                _ => {}
            }
            Some(())
        })?;
        Some(edge)
    }
}

#[derive(Deserialize)]
struct RawTensor {
    tensor_id: Int,
    buffer_addr: Option<Int>,
    dtype: Option<String>,
    buffer_numel: Option<Int>,
}

struct Row {
    ends: [TaskId; 2],
    source: EdgeSource,
    argument: Option<u16>,
    tensor: Option<u64>,
    views: [Option<NameId>; 2],
}

/// Few views are distinct, so they are interned as text and parsed once each.
#[derive(Default)]
struct Chunk {
    rows: Vec<Row>,
    views: Names,
    text: String,
}

impl Chunk {
    fn add(&mut self, record: Record) -> Result<(), RecordError> {
        let raw = match record.text().starts_with('[') {
            // The first version had bare pairs.
            true => record.parse().map(|(pred, succ)| RawEdge { pred, succ, ..RawEdge::default() })?,
            false => RawEdge::split(record).map_or_else(|| record.parse(), Ok)?,
        };
        let (pred, succ) = raw.pred.zip(raw.succ).ok_or_else(|| RecordError::new("an edge needs `pred` and `succ`"))?;
        let views = [
            self.view([raw.consumer_dtype, raw.consumer_start_offset, raw.consumer_shape, raw.consumer_strides]),
            self.view([None, raw.producer_start_offset, raw.producer_shape, raw.producer_strides]),
        ];
        let source = match raw.source.map(Raw::text).as_deref() {
            Some("explicit") => EdgeSource::Explicit,
            Some("creator") => EdgeSource::Creator,
            Some("tensormap") => EdgeSource::Tensormap,
            _ => EdgeSource::Unknown,
        };
        let (argument, tensor) = (raw.arg.and_then(Int::to), raw.tensor_id.map(|id| id.0 as u64));
        self.rows.push(Row { ends: [pred.0, succ.0], source, argument, tensor, views });
        Ok(())
    }

    fn view(&mut self, parts: [Option<Raw>; 4]) -> Option<NameId> {
        parts[2]?;
        self.text.clear();
        for (before, part) in ["[", ",", ",", ","].into_iter().zip(parts) {
            self.text.extend([before, part.map_or("null", |part| part.0)]);
        }
        self.text.push(']');
        Some(self.views.intern(&self.text))
    }
}

/// A view that makes no sense has no shape, and proves nothing.
fn parse_view(text: &str) -> View {
    type Parts = (Option<String>, Option<Int>, Vec<Int>, Option<Vec<Int>>);
    let Ok((dtype, offset, shape, strides)) = serde_json::from_str::<Parts>(text) else { return View::default() };
    let numbers = |list: Vec<Int>| list.into_iter().map(|number| number.to().unwrap_or(-1)).collect();
    View {
        dtype,
        offset: offset.and_then(Int::to),
        shape: numbers(shape),
        strides: numbers(strides.unwrap_or_default()),
    }
}

/// Completes the tasks that [`super::read_tasks`] read from the same source.
pub fn read_graph(source: &Source, tasks: Arc<TaskTable>, findings: &mut Vec<Finding>) -> Result<TaskGraph> {
    if source.has_changed() {
        return Err(source.error("it has changed since it was opened; reload it"));
    }
    let mut graph = TaskGraph::new(tasks);
    let (mut views, mut tensor_indexes) = (Names::default(), FxHashMap::default());
    let mut tensor_index = |tensors: &mut Vec<Tensor>, id: u64| {
        *tensor_indexes.entry(id).or_insert_with(|| {
            tensors.push(Tensor { id, buffer: None });
            tensors.len() as u32 - 1
        })
    };
    let (mut positions, mut has_edges) = (0.., false);
    let ending = json::read_document(source, findings, |stream| {
        stream.object(|stream, key| match key {
            "tensors" => stream.rows(
                |record: Record| record.parse::<RawTensor>(),
                |raw| {
                    let (index, position) =
                        (tensor_index(&mut graph.tensors, raw.tensor_id.0 as u64), positions.next());
                    graph.tensors[index as usize].buffer = position.and_then(|position| {
                        let (address, elements) = (raw.buffer_addr?.to()?, raw.buffer_numel?.to()?);
                        Some(Buffer { position, address, dtype: raw.dtype?, elements })
                    });
                },
            ),
            "edges" => {
                has_edges = true;
                stream.records(Chunk::add, |chunk| {
                    let ids = views.absorb(&chunk.views);
                    for Row { ends: [pred, succ], source, argument, tensor, views } in chunk.rows {
                        let tensor = tensor.map(|id| tensor_index(&mut graph.tensors, id));
                        let row = graph.add_row(pred, succ, source);
                        (row.argument, row.tensor) = (argument, tensor);
                        [row.consumer_view, row.producer_view] = views.map(|view| Some(ids[view?.0 as usize].0));
                    }
                })
            }
            "tasks" => stream.skip_array_from(graph.listed.tasks().last().and_then(|task| task.record)),
            _ => stream.skip(),
        })
    })?;
    if !has_edges && ending == Ending::Complete {
        return Err(source.error("it has no `edges`"));
    }
    graph.views = views.iter().map(parse_view).collect();
    graph.incomplete = ending == Ending::CutOff;
    Ok(graph)
}
