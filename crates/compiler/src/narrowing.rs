//! Which values may be valid only in part. A tensor that a task writes keeps no such mark.

use rustc_hash::FxHashMap;
use tilescope_ir::names::in_source;
use tilescope_ir::operations::{Each, Meaning};
use tilescope_ir::{Call, Function};

use crate::links::{joins, reversed, spread};
use crate::refusal::{Result, refuse};
use crate::types::{is_set, items};

const ROWS: u8 = 1;
const COLUMNS: u8 = 2;

/// By name, the axes that may be cut short. All but the last count as rows.
#[derive(Default)]
pub(crate) struct Narrowed(FxHashMap<String, u8>);

fn stated(call: &Call) -> u8 {
    if is_set(call, "clamp") || call.meaning() == Some(Meaning::SetValid) {
        return ROWS | COLUMNS;
    }
    let (Ok(valid), Ok(shape)) = (items(call, "valid_shape"), items(call, "shape")) else { return 0 };
    let pairs = valid.iter().rev().zip(shape.iter().rev()).enumerate();
    pairs
        .filter(|(_, (valid, whole))| valid != whole)
        .fold(0, |all, (at, _)| all | if at == 0 { COLUMNS } else { ROWS })
}

impl Narrowed {
    pub fn of(function: &Function) -> Narrowed {
        let (mut narrowed, joins) = (Narrowed::default(), joins(function));
        // A carry can bring a cut back to a statement that has been passed.
        loop {
            let before = narrowed.0.clone();
            for (own, call) in function.statements().filter_map(|it| Some((it.targets().first()?, it.call()?))) {
                let is_shaped = own.annotation.as_ref().is_some_and(|it| it.as_shaped().is_some());
                narrowed.add(&own.name, if is_shaped { narrowed.result_of(call) } else { 0 });
            }
            for axis in [ROWS, COLUMNS] {
                let seeds = narrowed.0.iter().filter(|it| it.1 & axis != 0).map(|it| &it.0[..]);
                spread(seeds, joins.iter().copied().map(reversed)).iter().for_each(|it| narrowed.add(it, axis));
            }
            if narrowed.0 == before {
                return narrowed;
            }
        }
    }

    fn add(&mut self, name: &str, axes: u8) {
        if axes != 0 {
            *self.0.entry(name.into()).or_default() |= axes;
        }
    }

    fn result_of(&self, call: &Call) -> u8 {
        let inherited = call.arguments.iter().filter_map(|it| self.0.get(it.as_name()?)).fold(0, |all, it| all | it);
        match call.meaning() {
            None | Some(Meaning::FillPad | Meaning::Assemble | Meaning::Store) => 0,
            Some(Meaning::Fold(Each::Row, _) | Meaning::Locate(Each::Row, _)) => inherited & ROWS,
            Some(Meaning::Fold(..) | Meaning::Locate(..)) => inherited & COLUMNS,
            Some(Meaning::Transpose | Meaning::TransposeView | Meaning::Reshape) if inherited != 0 => ROWS | COLUMNS,
            _ => inherited | stated(call),
        }
    }

    pub fn require_whole(&self, name: &str) -> Result<()> {
        if !self.0.contains_key(name) {
            return Ok(());
        }
        let remedy = "use it within the task, or fill the rest with `pl.fillpad`";
        refuse(format!(
            "`{}` may be valid only in part, which it would forget outside its task; {remedy}",
            in_source(name)
        ))
    }
}
