//! On a core, what is computed becomes a tile. A tensor is loaded where it is first needed, a slice where it is taken,
//! and writing a window becomes a store. Loads that nothing reads go at the end.

use rustc_hash::FxHashMap;
use tilescope_ir::operations::{Each, Family, Meaning, Operation};
use tilescope_ir::{Block, Call, Callee, DataType, Expression, Function, Shaped, Statement, Target, Type};

use crate::links::{NameSet, aliases, changed, unsteady, viewed, written};
use crate::refusal::{Refusal, Result};
use crate::types::{is_on_tiles, is_set, plain};
use crate::writing::{Rewrite, Writer, builtin, data_type, integer, origin, target};

pub(super) fn run(function: &mut Function) -> Result<()> {
    if function.lanes() == 1 {
        super::outlining::fix_lane(&mut function.body);
    }
    let computes = |it: &&Statement| it.call().is_some_and(|it| it.operation().is_some() && viewed(it).is_none());
    let computed = function.statements().filter(computes).flat_map(Statement::targets);
    let computed = computed.filter(|it| it.annotation.as_ref().is_some_and(|it| it.as_shaped().is_some()));
    let (local, changed) = (aliases(function, computed.map(|it| &it.name[..])), changed(function));
    super::sharing::check(function, &local)?;
    super::slices::check(function, &local)?;
    let (unsteady, (loaded, unrounded)) = (unsteady(function), Default::default());
    Converter { writer: Writer::new(function), local, changed, unsteady, loaded, unrounded }
        .block(&mut function.body)?;
    super::dead_code::remove(function);
    Ok(())
}

struct Converter {
    writer: Writer,
    /// The names that become tiles.
    local: NameSet,
    /// Those that are written through.
    changed: NameSet,
    /// Those whose content a write may change.
    unsteady: NameSet,
    /// The tile that holds a tensor.
    loaded: FxHashMap<String, Expression>,
    /// A product as the cube has it, by the name of its cast.
    unrounded: FxHashMap<String, Expression>,
}

fn on_tiles(name: &str) -> Callee {
    Callee::Builtin(format!("tile.{name}"))
}

fn filled(like: &Shaped, value: i32) -> Call {
    let shape = Expression::List(like.shape.clone());
    builtin("tile.full", [shape], [("dtype", data_type(like.data_type)), ("value", integer(value))])
}

fn blank(like: &Shaped) -> Call {
    builtin("tile.create", [Expression::List(like.shape.clone())], [("dtype", data_type(like.data_type))])
}

fn rounded(input: Expression, to: DataType) -> Call {
    builtin("tile.cast", [input], [("target_type", data_type(to)), ("mode", Expression::Text("rint".into()))])
}

impl Converter {
    fn is_global(&self, value: &Expression) -> bool {
        self.writer.types.shaped(value).is_some() && value.as_name().is_some_and(|it| !self.local.contains(it))
    }

    fn shaped(&self, value: &Expression) -> Result<Shaped> {
        self.writer.types.shaped(value).cloned().ok_or_else(|| Refusal::new(format!("`{value}` is no tensor or tile")))
    }

    /// A tensor becomes a tile, and anything else stays as it is.
    fn load(&mut self, value: &mut Expression) -> Result<()> {
        let Some(name) = value.as_name().filter(|_| self.is_global(value)).map(String::from) else { return Ok(()) };
        let shape = self.shaped(value)?.shape;
        let load = builtin("tile.load", [value.clone(), origin(shape.len()), Expression::List(shape)], []);
        *value = self.loaded.get(&name).cloned().map_or_else(|| self.writer.define(&name, "tile", load), Ok)?;
        if !self.unsteady.contains(&name) {
            self.loaded.insert(name, value.clone());
        }
        Ok(())
    }

    /// Beside a view of a tensor, the tile that stands for it wherever its content is read.
    fn view_of_tensor(&mut self, own: &Target, call: &Call) -> Result<()> {
        let is_loadable = own.annotation.as_ref().and_then(Type::as_shaped).is_some_and(|it| it.bytes().is_some());
        if !is_loadable || self.changed.contains(&own.name) {
            return Ok(());
        }
        let (input, mut twin) = (call.arguments[0].clone(), call.clone());
        let named = Target { name: self.writer.names.fresh(&own.name, "tile"), annotation: own.annotation.clone() };
        match (call.meaning(), self.loaded.get(&input.to_string())) {
            // The tensor may have changed since a slice of it was loaded.
            (Some(Meaning::Slice), tile) if tile.is_none() || !self.unsteady.contains(&own.name) => {
                let operand = |it| call.operand(it).cloned().unwrap_or(Expression::None);
                twin = builtin("tile.load", [input, operand("offset"), operand("shape")], []);
                twin.arguments.extend(call.operand("valid_shape").cloned());
                twin.keywords.extend(is_set(call, "clamp").then(|| ("clamp".into(), Expression::Boolean(true))));
                if call.operand("drop_dims").is_some_and(|it| it.as_items().is_none_or(|it| !it.is_empty())) {
                    let whole = self.writer.define(&own.name, "tile", twin)?;
                    twin = builtin(
                        "tile.reshape",
                        [whole, Expression::List(self.shaped(&crate::writing::name(&own.name))?.shape)],
                        [],
                    );
                }
            }
            (Some(Meaning::View), _) | (_, None) => return Ok(()),
            (_, Some(tile)) => {
                (twin.callee, twin.arguments[0]) = (on_tiles(call.operation_name().unwrap_or_default()), tile.clone())
            }
        }
        let tile = self.writer.bind(named, twin, None)?;
        self.loaded.insert(own.name.clone(), tile);
        Ok(())
    }

    fn store(&mut self, call: &Call, tensor: Expression) -> Result<()> {
        let mut source = call.operand("source").or(call.operand("input")).cloned().unwrap_or(Expression::None);
        let stated = self.shaped(&tensor)?;
        self.load(&mut source)?;
        // The cube rounds as it stores.
        let is_exact = self.shaped(&source)?.data_type == stated.data_type && call.operand("atomic").is_none();
        source = self.unrounded.get(&source.to_string()).filter(|_| is_exact).cloned().unwrap_or(source);
        if call.meaning() == Some(Meaning::Spread) {
            let whole = self.writer.define(&tensor.to_string(), "tile", blank(&stated))?;
            self.writer.perform(builtin("tile.expand_clone", [source, whole.clone()], []));
            source = whole;
        }
        let offset = call.operand("offset").cloned().unwrap_or(origin(stated.shape.len()));
        let mut store = builtin("tile.store", [source, offset, tensor], []);
        store.arguments.extend(call.operand("shape").cloned());
        store.keywords.extend(call.operand("atomic").map(|it| ("atomic".into(), it.clone())));
        self.writer.perform(store);
        Ok(())
    }

    /// The cube takes no flags, and sums in a type of its own.
    fn product(&mut self, own: Option<Target>, mut call: Call) -> Result<()> {
        let mut operands = Vec::new();
        for (parameter, flag) in [("acc", ""), ("lhs", "a_trans"), ("rhs", "b_trans")] {
            let Some(operand) = call.operand(parameter).cloned() else { continue };
            let turned = builtin("tile.transpose_view", [operand.clone()], []);
            operands.push(if is_set(&call, flag) {
                self.writer.define(&operand.to_string(), "turned", turned)?
            } else {
                operand
            });
        }
        let summed = self.shaped(&operands[operands.len() - 1])?.data_type.accumulator();
        call.keywords = call.operand("init_cond").map(|it| ("init_cond".into(), it.clone())).into_iter().collect();
        call.arguments = operands;
        let wanted = own.as_ref().and_then(|it| Some(it.annotation.as_ref()?.as_shaped()?.data_type));
        let Some((own, wanted)) = own.clone().zip(wanted).filter(|it| it.1 != summed) else {
            return self.emit(own, call);
        };
        if call.arguments.len() == 3 && self.shaped(&call.arguments[0])?.data_type != summed {
            call.arguments[0] = self.writer.define(&own.name, "wide", rounded(call.arguments[0].clone(), summed))?;
        }
        let sums = self.writer.define(&own.name, "sums", call)?;
        self.unrounded.extend((!self.changed.contains(&own.name)).then(|| (own.name.clone(), sums.clone())));
        self.emit(Some(own), rounded(sums, wanted))
    }

    /// Tiles are compared into a mask of bits, where tensors give 0 or 1.
    fn comparison(&mut self, own: Target, call: Call) -> Result<()> {
        let like = self.shaped(&crate::writing::name(&own.name))?;
        let mask = self.writer.define(&own.name, "mask", call.clone())?;
        // Unlike `full`, this keeps the operand's valid part.
        let ones = match self.shaped(&call.arguments[0])? {
            first if (&first.shape, first.data_type) == (&like.shape, like.data_type) => {
                builtin("tile.expands", [call.arguments[0].clone(), integer(1)], [])
            }
            _ => filled(&like, 1),
        };
        let (ones, scratch) =
            (self.writer.define(&own.name, "ones", ones)?, self.writer.define("tmp", "tile", blank(&like))?);
        self.emit(Some(own), builtin("tile.sels", [mask, ones, scratch, integer(0)], []))
    }

    fn emit(&mut self, own: Option<Target>, call: Call) -> Result<()> {
        match own {
            Some(own) => _ = self.writer.bind(own, call, None)?,
            None => self.writer.perform(call),
        }
        Ok(())
    }

    fn operation(&mut self, own: Option<Target>, mut call: Call, operation: &Operation) -> Result<()> {
        let was_on_tiles = is_on_tiles(&call);
        for (parameter, operand) in call.operands_mut() {
            if (operation.family, parameter) != (Family::Load, "input") {
                self.load(operand)?;
            }
        }
        let has_scalar = call.operand("rhs").is_some_and(|it| self.writer.types.shaped(it).is_none());
        let with_scalar = Operation::named(&format!("{}s", operation.name))
            .filter(|it| has_scalar && it.meaning == operation.meaning);
        if let Some(other) = with_scalar {
            call.keywords.retain(|it| other.parameters.iter().any(|own| own.0 == it.0));
            call.arguments.truncate(other.parameters.len());
        }
        call.callee = on_tiles(with_scalar.unwrap_or(operation).name);
        match (operation.meaning, own) {
            (_, own) if was_on_tiles => self.emit(own, call),
            (Meaning::Product, own) => self.product(own, call),
            (Meaning::Compare, Some(own)) => self.comparison(own, call),
            (Meaning::Fold(Each::Row, _) | Meaning::Locate(Each::Row, _), own) if call.arguments.len() == 1 => {
                call.arguments.push(self.writer.define("tmp", "tile", blank(&self.shaped(&call.arguments[0])?))?);
                self.emit(own, call)
            }
            (_, own) => self.emit(own, call),
        }
    }

    /// Gives a carry or a result its type, and loads a value that it is to stand for.
    fn join(&mut self, name: &str, value: &mut Expression) -> Result<Target> {
        let mut own = self.writer.types.get(name).map(plain);
        if let (true, Some(Type::Tensor(tile) | Type::Tile(tile))) = (self.local.contains(name), own.clone()) {
            self.load(value)?;
            self.writer.types.set(name, own.insert(Type::Tile(tile)).clone());
        }
        Ok(Target { annotation: own, ..target(name) })
    }
}

impl Rewrite for Converter {
    fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    fn inner(&mut self, block: &mut Block) -> Result<()> {
        let before = self.loaded.clone();
        self.block(block).map(|()| self.loaded = before)
    }

    fn statement(&mut self, mut own: Statement) -> Result<()> {
        for (target, value) in crate::writing::joined(&mut own) {
            let joined = self.join(target.name(), value)?;
            target.annotate(joined.annotation);
        }
        let Some((call, operation)) = own.call().and_then(|it| Some((it.clone(), it.operation()?))) else {
            return self.keep(own);
        };
        let (first, result) = (call.arguments.first(), own.targets().first().cloned());
        let changed = written(&call).map(crate::writing::name).filter(|it| self.is_global(it));
        match (operation.meaning, changed, &result) {
            (Meaning::Write, Some(_), _) => self.keep(own),
            (_, Some(tensor), _) => self.store(&call, tensor),
            (_, _, Some(result)) if viewed(&call).is_some() && !self.local.contains(&result.name) => {
                self.keep(own)?;
                self.view_of_tensor(result, &call)
            }
            _ if operation.family == Family::Scalar && first.is_none_or(|it| !self.local.contains(&it.to_string())) => {
                self.keep(own)
            }
            _ => self.operation(result, call, operation),
        }
    }
}
