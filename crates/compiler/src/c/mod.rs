//! C from the last snapshot. Each tile lies at its MemRef's address, and each operation is a loop with constant bounds.
//!
//! Nothing in the snapshot is trusted: an address or a window is proved to lie inside, or is checked as the code runs.

mod control;
mod elementwise;
mod footprints;
mod numbers;
mod products;
mod reductions;
mod results;
mod scalars;
mod tasks;
mod term;
mod text;
mod transfers;
mod values;
mod windows;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::operations::{Family, Meaning};
use tilescope_ir::{Call, Expression, Function, FunctionKind, Program, Target};
use tilescope_model::{Platform, Space};

use crate::File;
use crate::refusal::{Refusal, Result, refuse};
use text::{Text, ascii};
use values::{Value, View};

const RUNTIME: [(&str, &str); 9] = [
    ("tilescope.h", include_str!("../../runtime/tilescope.h")),
    ("numbers.h", include_str!("../../runtime/numbers.h")),
    ("runtime.h", include_str!("../../runtime/runtime.h")),
    ("probes.h", include_str!("../../../../python/tilescope/probes.h")),
    ("main.c", include_str!("../../runtime/main.c")),
    ("tasks.c", include_str!("../../runtime/tasks.c")),
    ("regions.c", include_str!("../../runtime/regions.c")),
    ("groups.c", include_str!("../../runtime/groups.c")),
    ("product.c", include_str!("../../runtime/product.c")),
];

/// What all calls of a function agree on, for each parameter. A term that they do not agree on is empty.
type Agreed = FxHashMap<String, Vec<Value>>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It submits tasks.
    Entry,
    Kernel,
    /// It says what a kernel will touch.
    Footprint,
}

/// Writes one function.
struct Emitter<'a> {
    program: &'a Program,
    function: &'a Function,
    role: Role,
    platform: Platform,
    agreed: &'a mut Agreed,
    /// The slots of carries that their loop changes. Writing starts again when one is found.
    changing: &'a mut FxHashSet<(String, usize)>,
    text: Text,
    values: FxHashMap<String, Value>,
    spaces: BTreeSet<Space>,
    lists: BTreeSet<i64>,
}

impl Emitter<'_> {
    fn view(&self, call: &Call, parameter: &str) -> Result<View> {
        match call.operand_name(parameter).and_then(|it| self.values.get(it)) {
            Some(Value::View(view)) => Ok(view.clone()),
            _ => refuse(format!("`{}` needs a tensor or a tile as `{parameter}`", call.callee)),
        }
    }

    fn operation(&mut self, target: Option<&Target>, call: &Call) -> Result<Option<Value>> {
        let Some(operation) = call.operation().filter(|_| call.operands().is_some()) else {
            return refuse(format!("`{}` is not supported in this form", call.callee));
        };
        if operation.meaning == Meaning::Nothing {
            return Ok(Some(Value::Integer(0.into())));
        }
        self.wait_for_operands(call);
        if operation.family == Family::Scalar {
            return self.scalar_operation(call).map(Some);
        }
        let target = || target.ok_or_else(|| Refusal::new(format!("nothing takes the result of `{}`", call.callee)));
        let view = match operation.meaning {
            Meaning::Assemble | Meaning::Store => self.store(target().ok(), call)?,
            Meaning::Write => self.write_element(call)?,
            Meaning::Spread => self.spread(call)?,
            Meaning::Push => self.push(call)?,
            Meaning::Pop => self.pop(target()?, call)?,
            Meaning::Product => self.product(target().ok(), call)?,
            Meaning::FillPad => self.fill_padding(target().ok(), call)?,
            Meaning::Create => self.create(target()?, call)?,
            Meaning::Concat => self.concatenate(target()?, call)?,
            Meaning::Fold(each, function) | Meaning::Locate(each, function) => {
                self.reduce(target()?, call, each, function)?
            }
            Meaning::Full | Meaning::Sequence | Meaning::Triangle => self.fill(target()?, call)?,
            Meaning::Shard | Meaning::Join | Meaning::Unsupported => {
                return refuse(format!("`{}` cannot be compiled here", call.callee));
            }
            other if other.only_moves() && other != Meaning::Select => self.look_or_copy(target()?, call)?,
            _ => self.elementwise(target()?, call)?,
        };
        Ok(Some(Value::View(view)))
    }

    /// What stands before the function, and the function.
    fn finish(self, heading: &str) -> String {
        let spaces = self
            .spaces
            .iter()
            .map(|it| format!("  char *const {0} = core->memory[TS_{1}];\n", it.as_str(), it.as_str().to_uppercase()));
        let lists = self.lists.iter().map(|it| format!("  typedef struct {{ int64_t at[{it}]; }} ts_list_{it};\n"));
        format!("{heading} {{\n{}{}}}\n", String::from_iter(spaces.chain(lists)), self.text.lines)
    }
}

fn emit(program: &Program, function: &Function, role: Role, platform: Platform, agreed: &mut Agreed) -> Result<String> {
    let mut changing = FxHashSet::default();
    loop {
        let (known, (text, values, spaces, lists)) = (changing.len(), Default::default());
        let mut emitter =
            Emitter { program, function, role, platform, agreed, changing: &mut changing, text, values, spaces, lists };
        emitter.text.depth = 1;
        emitter.parameters()?;
        emitter.block(&function.body)?;
        if emitter.changing.len() == known {
            return Ok(emitter.finish(&tasks::heading(&function.name, role)));
        }
    }
}

fn folder_of(function: &Function) -> &'static str {
    match function.kind {
        FunctionKind::Aic => "kernels/aic",
        FunctionKind::Aiv => "kernels/aiv",
        _ => "kernels",
    }
}

pub(crate) struct Generated {
    pub files: Vec<File>,
    /// The functions that are submitted, by the number that the runtime reports.
    pub tasks: Vec<(String, FunctionKind)>,
}

pub(crate) fn generate(program: &Program, entry: &Function, platform: Platform) -> Result<Generated> {
    let mut agreed = Agreed::default();
    let orchestration = emit(program, entry, Role::Entry, platform, &mut agreed)?;
    let (mut files, mut footprints) = (Vec::new(), String::new());
    let file = |path: String, text: String| File { path, text: format!("#include \"tilescope.h\"\n\n{text}") };
    // Callers first, since a function is written for what they all pass.
    let groups = program.functions.iter().filter(|it| it.kind == FunctionKind::Group);
    for function in groups.chain(program.functions.iter().filter(|it| it.kind != FunctionKind::Group)) {
        if agreed.contains_key(&function.name) {
            let declared =
                String::from_iter(function.callees().into_iter().map(|it| tasks::heading(it, Role::Kernel) + ";\n"));
            let text = declared + &emit(program, function, Role::Kernel, platform, &mut agreed)?;
            files.push(file(format!("{}/{}.c", folder_of(function), ascii(&function.name)), text));
            let footprint = emit(program, &footprints::of(function), Role::Footprint, platform, &mut agreed)?;
            footprints = format!("{footprint}\n{footprints}");
        }
    }
    let submitted = tasks::submitted(program, entry);
    let kernels = String::from_iter(submitted.iter().enumerate().map(|(at, it)| tasks::kernel_record(program, it, at)));
    let text = format!("{footprints}{kernels}\n{}\n{orchestration}", tasks::parameter_table(entry)?);
    files.push(file(format!("orchestration/{}.c", ascii(&entry.name)), text));
    files.extend(RUNTIME.map(|(name, text)| File { path: format!("runtime/{name}"), text: text.into() }));
    Ok(Generated { files, tasks: submitted.into_iter().map(|it| (it.name.clone(), it.kind)).collect() })
}

fn is_atomic(call: &Call) -> bool {
    call.operand("atomic").is_some_and(|it| it.as_member() == Some("Add") || Expression::constant(it) == Some(1))
}
