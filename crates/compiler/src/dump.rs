//! The argument dump of a call, in the format of the device's runtime.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::{Value, json};
use tilescope_ir::{DataType, Function, Type};

use crate::compilation::Compiled;
use crate::trace::{Argument, Dumped, Task, Trace, folder_of, type_name};

/// That of one chip.
pub struct Dump {
    /// Within the build folder, with `/`.
    pub folder: String,
    /// Its `args.bin` is these parts of the file that the program wrote.
    pub parts: Vec<Range<u64>>,
    records: Vec<Value>,
    bytes: u64,
}

impl Dump {
    /// Its `args_dump.json`, with a line for each record.
    pub fn manifest(&self) -> String {
        let records = Vec::from_iter(self.records.iter().map(Value::to_string)).join(",\n");
        format!("{{\"dump_args_level\":2,\"dropped_records\":0,\"bin_file\":\"args.bin\",\"args\":[\n{records}\n]}}\n")
    }

    fn add(&mut self, (id, task): (usize, &Task), index: usize, is_after: bool, rest: Value) {
        let mut record = json!({
            "task_id": format!("{id:#018x}"),
            "func_id": [task.kernel],
            "arg_index": index,
            "stage": if is_after { "after_completion" } else { "before_dispatch" },
        });
        record
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.extend(rest.as_object().cloned().unwrap_or_default()));
        self.records.push(record);
    }

    fn add_tensor(&mut self, task: (usize, &Task), function: &Function, dumped: &Dumped) -> Option<()> {
        let (index, argument) =
            task.1.arguments.iter().enumerate().find(|(_, argument)| argument.position == dumped.position)?;
        let data_type = function.array(function.parameters.get(dumped.position as usize)?.value)?.data_type;
        let Argument { accesses, offset, shape, strides, .. } = argument.in_elements(data_type);
        let size = dumped.bytes.as_ref().map_or(0, |bytes| bytes.end - bytes.start);
        let role = ["input", "input", "output", "inout"][accesses];
        let rest = json!({
            "role": role,
            "kind": "tensor",
            "dtype": type_name(data_type),
            "shape": shape,
            "strides": strides,
            "start_offset": offset,
            "bin_offset": self.bytes,
            "bin_size": size,
            "truncated": dumped.bytes.is_none(),
        });
        self.add(task, index, dumped.is_after, rest);
        self.parts.extend(dumped.bytes.clone());
        self.bytes += size;
        Some(())
    }

    fn add_scalars(&mut self, task: (usize, &Task), function: &Function) {
        let types = function.parameters.iter().map(|parameter| function.ty(parameter.value));
        let scalars = types.filter(|own| !matches!(own, Type::Array(_))).zip(&task.1.scalars);
        for (index, (own, &(integer, float))) in (task.1.arguments.len()..).zip(scalars) {
            let (data_type, value) = match own {
                // PyPTO passes it as its bits.
                Type::Scalar(DataType::Fp32) => ("UINT64", json!((float as f32).to_bits())),
                Type::Scalar(data_type) if data_type.is_float() => ("FLOAT32", json!(float)),
                _ => ("INT64", json!(integer)),
            };
            self.add(
                task,
                index,
                false,
                json!({ "role": "input", "kind": "scalar", "dtype": data_type, "value": value }),
            );
        }
    }
}

impl Trace {
    /// None unless the call dumped its arguments.
    pub fn dumps(&self, compiled: &Compiled) -> Vec<Dump> {
        let mut by_rank = BTreeMap::new();
        for task in self.tasks.iter().enumerate().filter(|(_, task)| !task.dumped.is_empty()) {
            let Some(function) = compiled.program.function(&compiled.tasks[task.1.kernel as usize].0) else { continue };
            let dump = by_rank.entry(task.1.rank).or_insert_with(|| Dump {
                folder: format!("{}/args_dump", folder_of(task.1.rank)),
                parts: Vec::new(),
                records: Vec::new(),
                bytes: 0,
            });
            for dumped in &task.1.dumped {
                dump.add_tensor(task, function, dumped);
            }
            dump.add_scalars(task, function);
        }
        by_rank.into_values().collect()
    }
}
