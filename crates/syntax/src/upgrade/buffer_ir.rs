//! After `LowerTileToBuffer`, a function allocates buffers at their addresses, and each operation writes its last
//! operand. Here that becomes a tile at the same address, whose name is bound again by each write:
//!
//! ```text
//! b: BufferType([4, 8], FP32, Vec) = pl.buffer.alloc([], 256)   →   b: TILE_AT_256 = pl.tile.create([4, 8], …)
//! pl.buffer.muls(a, 2.0, b)                                     →   b: TILE_AT_256 = pl.tile.muls(a, 2.0)
//! ```
//!
//! Buffers share data through their addresses, so the result is right only with each tile in its planned bytes. An
//! operation that is not known here keeps its name, and is reported by it.

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_model::Space;

use crate::edit::for_each_statement;
use crate::{Call, DataType, Expression, Function, MemRef, Shaped, Statement, StatementKind, Target, Type, keyword};

/// Those whose other operands are the same as on tiles.
const SAME_ON_TILES: [&str; 30] = [
    "add",
    "sub",
    "mul",
    "div",
    "maximum",
    "minimum",
    "abs",
    "exp",
    "sqrt",
    "neg",
    "relu",
    "log",
    "recip",
    "adds",
    "subs",
    "muls",
    "divs",
    "maximums",
    "minimums",
    "lrelu",
    "cmp",
    "cmps",
    "sel",
    "sels",
    "row_max",
    "row_sum",
    "row_expand_sub",
    "row_expand_div",
    "matmul",
    "cast",
];

pub(super) fn upgrade(function: &mut Function) {
    let mut destinations = FxHashSet::default();
    for call in function.statements().filter_map(Statement::call) {
        if buffer_operation(call).is_some_and(|name| !matches!(name, "store" | "subview" | "reshape")) {
            destinations.extend(call.arguments.last().and_then(Expression::as_name).map(str::to_owned));
        }
    }
    let mut buffers = Buffers { destinations, ..Buffers::default() };
    for_each_statement(&mut function.body, &mut |statement| {
        if let Some(kind) = buffers.upgraded(statement) {
            statement.kind = kind;
            function.has_buffer_ir = true;
        }
    });
}

fn buffer_operation(call: &Call) -> Option<&str> {
    call.builtin()?.strip_prefix("buffer.")
}

fn call(path: &str, arguments: Vec<Expression>) -> Expression {
    Expression::Call(Call::of_language(path, arguments).into())
}

fn name(name: &str) -> Expression {
    Expression::Name(name.into())
}

/// The last part of `pypto.ir.DataType.FP32`.
fn member(expression: &Expression) -> Option<&str> {
    match expression {
        Expression::Attribute(_, member) => Some(member),
        other => other.as_member(),
    }
}

fn tile_type(annotation: &Type) -> Option<Shaped> {
    let Type::Other(expression) = annotation else { return None };
    let buffer = expression.as_call().filter(|call| call.callee.to_string().ends_with("BufferType"))?;
    let [shape, data_type, space] = &buffer.arguments[..] else { return None };
    let mut tile = Shaped::new(shape.as_items()?.to_vec(), DataType::named(member(data_type)?)?);
    tile.space = Space::named(member(space)?);

    let mut view = Call::of_language("TileView", Vec::new());
    for (key, value) in &buffer.keywords {
        let value = match (&key[..], value.as_items()) {
            // An extent of -1 is set as the kernel runs.
            ("valid_shape", Some(extents)) => {
                let pairs = extents.iter().zip(&tile.shape);
                let stated = pairs.map(|(valid, whole)| if valid.count().is_some() { valid } else { whole });
                Expression::List(stated.cloned().collect())
            }
            ("blayout" | "slayout", _) => Expression::Symbol(format!("TileLayout.{}", member(value)?)),
            ("pad", _) => Expression::Symbol(format!("PadValue.{}", member(value)?)),
            ("fractal", _) => value.clone(),
            _ => continue,
        };
        view.keywords.push((key.clone(), value));
    }
    tile.view = Some(view);
    Some(tile)
}

fn assignment(name: &str, tile: Shaped, value: Expression) -> StatementKind {
    let target = Target { name: name.into(), annotation: Some(Type::Tile(tile.into())) };
    StatementKind::Assign { targets: vec![target], value }
}

#[derive(Default)]
struct Buffers {
    tiles: FxHashMap<String, Shaped>,
    /// The buffers that are part of another, or another's bytes in a new shape.
    views: FxHashSet<String>,
    /// The buffers that some operation writes.
    destinations: FxHashSet<String>,
    /// By space and address, the buffer that was written last.
    last_written: FxHashMap<(Space, u64), String>,
}

fn address_of(tile: &Shaped) -> Option<(Space, u64)> {
    Some((tile.space?, tile.memref.as_ref()?.offset.count()?))
}

impl Buffers {
    fn upgraded(&mut self, statement: &Statement) -> Option<StatementKind> {
        let original = statement.call()?;
        let operation = buffer_operation(original)?;
        if operation.starts_with("get_") && original.arguments.is_empty() {
            let value = call(&format!("tile.{operation}"), Vec::new());
            return Some(StatementKind::Assign { targets: statement.targets().to_vec(), value });
        }
        match statement.targets() {
            [target] => self.declare(target, operation, &original.arguments),
            _ => self.operate(operation, original),
        }
    }

    fn declare(&mut self, target: &Target, operation: &str, arguments: &[Expression]) -> Option<StatementKind> {
        let mut tile = tile_type(target.annotation.as_ref()?)?;
        let shape = Expression::List(tile.shape.clone());
        let data_type = Expression::Symbol(tile.data_type.as_str().into());
        let value = if operation == "alloc" {
            let offset = arguments.get(1)?.clone();
            tile.memref = Some(MemRef { base: target.name.clone(), is_declared: true, offset, size: tile.bytes()? });
            call("tile.create", vec![shape, data_type])
        } else {
            let source = self.tiles.get(arguments.first()?.as_name()?)?;
            tile.memref = source.memref.clone();
            let mut arguments = arguments.to_vec();
            let path = match operation {
                "subview" => "tile.slice",
                "reshape" if source.data_type == tile.data_type => "tile.reshape",
                "reshape" => {
                    arguments.push(data_type);
                    "tile.reinterpret_view"
                }
                _ => return None,
            };
            arguments.insert(if operation == "subview" { 1 } else { arguments.len() }, shape);
            self.views.insert(target.name.clone());
            call(path, arguments)
        };
        self.tiles.insert(target.name.clone(), tile.clone());
        Some(assignment(&target.name, tile, value))
    }

    /// A transposed view has no statement of its own. It is a second buffer at the same address, with the axes
    /// swapped, and nothing writes it.
    fn operand(&self, expression: &Expression) -> Expression {
        let transposed = || {
            let own_name = expression.as_name().filter(|own| !self.destinations.contains(*own))?;
            let own = self.tiles.get(own_name).filter(|_| !self.views.contains(own_name))?;
            let written = self.last_written.get(&address_of(own)?)?;
            let other = &self.tiles[written];
            let is_swapped = own.shape.iter().eq(other.shape.iter().rev());
            let is_other_layout = own.viewed("blayout") != other.viewed("blayout");
            (is_swapped && is_other_layout).then(|| call("tile.transpose_view", vec![name(written)]))
        };
        transposed().unwrap_or_else(|| expression.clone())
    }

    fn operate(&mut self, operation: &str, original: &Call) -> Option<StatementKind> {
        let mut operands: Vec<Expression> = original.arguments.iter().map(|operand| self.operand(operand)).collect();
        let narrowed = |tile: &Expression, valid: &Expression| {
            let mut arguments = vec![tile.clone()];
            arguments.extend_from_slice(valid.as_items()?);
            Some(call("tile.set_validshape", arguments))
        };
        match (operation, &operands[..]) {
            ("store", [source, offsets, valid, tensor]) => {
                let store = call("tile.store", vec![narrowed(source, valid)?, offsets.clone(), tensor.clone()]);
                return Some(StatementKind::Evaluate(store));
            }
            ("set_validshape", [buffer, valid]) => {
                let own = original.arguments[0].as_name()?;
                return Some(assignment(own, self.tiles.get(own)?.clone(), narrowed(buffer, valid)?));
            }
            _ => operands.pop()?,
        };

        let destination = original.arguments.last()?.as_name()?;
        let tile = self.tiles.get(destination)?.clone();
        let shape = Expression::List(tile.shape.clone());
        let data_type = Expression::Symbol(tile.data_type.as_str().into());
        let mut keywords = original.keywords.clone();
        let path = match operation {
            "load" if operands.len() == 3 => {
                operands.insert(2, shape);
                "load"
            }
            "copy" => {
                operands.push(Expression::Symbol(format!("Mem.{}", tile.space?.as_str())));
                "move"
            }
            "extract" => {
                operands.push(shape);
                "extract"
            }
            "full" => {
                operands.splice(0..0, [shape, data_type]);
                "full"
            }
            "matmul_acc" => {
                operands.insert(0, name(destination));
                "matmul_acc"
            }
            "cast" if keyword(&keywords, "target_type").is_none() => {
                keywords.push(("target_type".into(), data_type));
                "cast"
            }
            _ if SAME_ON_TILES.contains(&operation) => operation,
            _ => return None,
        };
        let value = Call { keywords, ..Call::of_language(&format!("tile.{path}"), operands) };
        let value = Expression::Call(value.into());

        if self.views.contains(destination) {
            let origin = Expression::List(vec![Expression::Integer(0); tile.shape.len()]);
            return Some(StatementKind::Evaluate(call("tile.assemble", vec![name(destination), value, origin])));
        }
        self.last_written.extend(address_of(&tile).map(|address| (address, destination.to_owned())));
        Some(assignment(destination, tile, value))
    }
}
