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

use rustc_hash::FxHashMap;
use tilescope_model::Space;

use crate::edit::for_each_statement;
use crate::expression::{Call, Callee, Expression, keyword};
use crate::program::{Function, StatementKind, Target};
use crate::types::{DataType, MemRef, Shaped, Type};

/// The operations whose other operands are the same as on tiles.
const SAME_ON_TILES: &str = "add sub mul div maximum minimum abs exp sqrt neg relu log recip \
    adds subs muls divs maximums minimums lrelu cmp cmps sel sels matmul \
    row_max row_min row_sum row_prod col_max col_min col_sum col_prod \
    row_expand_add row_expand_sub row_expand_mul row_expand_div row_expand_max row_expand_min \
    col_expand_add col_expand_sub col_expand_mul col_expand_div col_expand_max col_expand_min";

pub(super) fn upgrade(function: &mut Function) {
    let mut buffers = Buffers::default();
    for_each_statement(&mut function.body, &mut |statement| {
        let Some(original) = statement.call() else { return };
        let Some(operation) = original.builtin().and_then(|path| path.strip_prefix("buffer.")) else { return };
        function.has_buffer_ir = true;
        let upgraded = match statement.targets() {
            [target] => buffers.declare(target, operation, &original.arguments),
            _ => buffers.operate(operation, original),
        };
        if let Some(kind) = upgraded {
            statement.kind = kind;
        }
    });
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

fn assignment(name: &str, tile: Shaped, value: Expression) -> StatementKind {
    let target = Target { name: name.into(), annotation: Some(Type::Tile(tile.into())) };
    StatementKind::Assign { targets: vec![target], value }
}

fn with_valid_shape(tile: &Expression, valid_shape: &Expression) -> Option<Expression> {
    let mut arguments = vec![tile.clone()];
    arguments.extend_from_slice(valid_shape.as_items()?);
    Some(call("tile.set_validshape", arguments))
}

struct Buffer {
    /// Its type as a tile, without the valid shape.
    tile: Shaped,
    /// An extent of `None` is set as the kernel runs.
    valid_shape: Vec<Option<Expression>>,
    /// Whether it is a part of another buffer, or another's bytes in a new shape.
    is_view: bool,
}

impl Buffer {
    fn of(annotation: &Type) -> Option<Buffer> {
        let Type::Other(expression) = annotation else { return None };
        let stated = expression.as_call().filter(|call| call.callee.to_string().ends_with("BufferType"))?;
        let [shape, data_type, space] = &stated.arguments[..] else { return None };
        let mut tile = Shaped::new(shape.as_items()?.to_vec(), DataType::named(member(data_type)?)?);
        tile.space = Some(Space::named(member(space)?)?);

        let mut view = Call::of_language("TileView", Vec::new());
        for (key, value) in &stated.keywords {
            let value = match &key[..] {
                "blayout" | "slayout" => Expression::Symbol(format!("TileLayout.{}", member(value)?)),
                "pad" => Expression::Symbol(format!("PadValue.{}", member(value)?)),
                "fractal" => value.clone(),
                _ => continue,
            };
            view.keywords.push((key.clone(), value));
        }
        tile.view = Some(view);

        let extents = keyword(&stated.keywords, "valid_shape").unwrap_or(shape).as_items()?;
        let valid_shape = extents.iter().map(|extent| extent.count().map(|_| extent.clone())).collect();
        Some(Buffer { tile, valid_shape, is_view: false })
    }

    /// `dynamic` gives the valid extents that are set as the kernel runs. Any that it lacks is whole.
    fn annotation(&self, dynamic: &[Expression]) -> Shaped {
        let mut dynamic = dynamic.iter();
        let mut valid_shape = Vec::new();
        for (valid, whole) in self.valid_shape.iter().zip(&self.tile.shape) {
            valid_shape.push(valid.as_ref().or_else(|| dynamic.next()).unwrap_or(whole).clone());
        }
        let mut tile = self.tile.clone();
        if let Some(view) = &mut tile.view {
            view.keywords.push(("valid_shape".into(), Expression::List(valid_shape)));
        }
        tile
    }

    fn shape(&self) -> Expression {
        Expression::List(self.tile.shape.clone())
    }

    fn data_type(&self) -> Expression {
        Expression::Symbol(self.tile.data_type.as_str().into())
    }

    fn address(&self) -> Option<(Space, u64)> {
        Some((self.tile.space?, self.tile.memref.as_ref()?.offset.count()?))
    }

    /// Whether a new tile at its address can stand for it. Otherwise a write must go into the tile that it is.
    fn can_be_bound_again(&self) -> bool {
        !self.is_view && self.tile.memref.is_some() && self.valid_shape.iter().all(Option::is_some)
    }

    /// Whether the same bytes under the other's type are this buffer with its axes swapped.
    fn is_transposed_by(&self, other: &Buffer) -> bool {
        let (own, other) = (&self.tile, &other.tile);
        own.shape.iter().eq(other.shape.iter().rev())
            && own.data_type == other.data_type
            && own.viewed("blayout") != other.viewed("blayout")
    }

    /// The MemRef of a window of it. At an offset that is not a constant, that is its own.
    fn window_memref(&self, window: &Shaped, offsets: &Expression) -> Option<MemRef> {
        let whole = self.tile.memref.clone()?;
        let start = || {
            let ([row, column], [_, width]) = (offsets.as_items()?, &self.tile.shape[..]) else { return None };
            let elements = row.count()?.checked_mul(width.count()?)?.checked_add(column.count()?)?;
            whole.offset.count()?.checked_add(elements.checked_mul(self.tile.data_type.bits())? / 8)
        };
        match start().zip(window.bytes()) {
            Some((start, size)) => Some(MemRef { offset: Expression::Integer(start.into()), size, ..whole }),
            None => Some(whole),
        }
    }
}

#[derive(Default)]
struct Buffers {
    by_name: FxHashMap<String, Buffer>,
    /// By space and address, the buffer that was written last.
    last_written: FxHashMap<(Space, u64), String>,
}

impl Buffers {
    fn declare(&mut self, target: &Target, operation: &str, arguments: &[Expression]) -> Option<StatementKind> {
        if matches!(operation, "get_block_idx" | "get_block_num" | "get_subblock_idx") {
            let value = call(&format!("tile.{operation}"), arguments.to_vec());
            return Some(StatementKind::Assign { targets: vec![target.clone()], value });
        }

        let mut buffer = Buffer::of(target.annotation.as_ref()?)?;
        let mut dynamic: &[Expression] = &[];
        buffer.is_view = operation != "alloc";
        let value = match (operation, arguments) {
            ("alloc", [extents, address @ ..]) => {
                // The planner `PTOAS` leaves the addresses to the assembler.
                if let [offset] = address {
                    let (base, size) = (target.name.clone(), buffer.tile.bytes()?);
                    buffer.tile.memref = Some(MemRef { base, is_declared: true, offset: offset.clone(), size });
                }
                dynamic = extents.as_items()?;
                call("tile.create", vec![buffer.shape(), buffer.data_type()])
            }
            ("subview", [source, offsets, ..]) => {
                buffer.tile.memref = self.by_name.get(source.as_name()?)?.window_memref(&buffer.tile, offsets);
                let mut arguments = arguments.to_vec();
                arguments.insert(1, buffer.shape());
                call("tile.slice", arguments)
            }
            ("reshape", [source]) => {
                let original = self.by_name.get(source.as_name()?)?;
                buffer.tile.memref = original.tile.memref.clone();
                if original.is_transposed_by(&buffer) {
                    call("tile.transpose_view", vec![source.clone()])
                } else if original.tile.data_type == buffer.tile.data_type {
                    call("tile.reshape", vec![source.clone(), buffer.shape()])
                } else {
                    call("tile.reinterpret_view", vec![source.clone(), buffer.data_type(), buffer.shape()])
                }
            }
            _ => return None,
        };
        let annotation = buffer.annotation(dynamic);
        self.by_name.insert(target.name.clone(), buffer);
        Some(assignment(&target.name, annotation, value))
    }

    /// With addresses, a transposed view has no statement of its own. It is a second buffer at the same address.
    fn operand(&self, expression: &Expression) -> Expression {
        let transposed = || {
            let own = self.by_name.get(expression.as_name()?).filter(|own| !own.is_view)?;
            let written = self.last_written.get(&own.address()?)?;
            self.by_name[written].is_transposed_by(own).then(|| call("tile.transpose_view", vec![name(written)]))
        };
        transposed().unwrap_or_else(|| expression.clone())
    }

    fn operate(&mut self, operation: &str, original: &Call) -> Option<StatementKind> {
        match (operation, &original.arguments[..]) {
            ("store", [source, offsets, valid_shape, tensor]) => {
                let source = with_valid_shape(&self.operand(source), valid_shape)?;
                let store = Call::of_language("tile.store", vec![source, offsets.clone(), tensor.clone()]);
                let store = Call { keywords: original.keywords.clone(), ..store };
                Some(StatementKind::Evaluate(Expression::Call(store.into())))
            }
            ("set_validshape", [buffer, valid_shape]) => {
                let own = buffer.as_name()?;
                Some(assignment(own, self.by_name.get(own)?.annotation(&[]), with_valid_shape(buffer, valid_shape)?))
            }
            (_, [operands @ .., destination]) => {
                let operands = operands.iter().map(|operand| self.operand(operand)).collect();
                let computed = Call { keywords: original.keywords.clone(), ..Call::of_language(operation, operands) };
                self.write(destination.as_name()?, computed)
            }
            _ => None,
        }
    }

    /// `computed` has the name of a buffer operation, and all its operands but the destination.
    fn write(&mut self, destination: &str, mut computed: Call) -> Option<StatementKind> {
        let buffer = self.by_name.get(destination)?;
        let mut operation = computed.builtin()?.to_owned();
        let Call { arguments, keywords, .. } = &mut computed;
        match (&operation[..], arguments.len()) {
            ("load", 3) => arguments.insert(2, buffer.shape()),
            ("copy", 1) => {
                operation = "move".into();
                arguments.push(Expression::Symbol(format!("Mem.{}", buffer.tile.space?.as_str())));
            }
            ("extract", 3) => arguments.push(buffer.shape()),
            ("full", 1) => _ = arguments.splice(0..0, [buffer.shape(), buffer.data_type()]),
            ("transpose", 2) => _ = arguments.splice(1..1, [0, 1].map(Expression::Integer)),
            ("matmul_acc", 2) => arguments.insert(0, name(destination)),
            ("cast", 1) => keywords.push(("target_type".into(), buffer.data_type())),
            (operation, _) if SAME_ON_TILES.split_whitespace().any(|same| same == operation) => {}
            _ => return None,
        }
        computed.callee = Callee::Builtin(format!("tile.{operation}"));
        let value = Expression::Call(computed.into());

        if !buffer.is_view {
            self.last_written.extend(buffer.address().map(|address| (address, destination.to_owned())));
        }
        if buffer.can_be_bound_again() {
            return Some(assignment(destination, buffer.annotation(&[]), value));
        }
        let origin = Expression::List(vec![Expression::Integer(0); buffer.tile.shape.len()]);
        Some(StatementKind::Evaluate(call("tile.assemble", vec![name(destination), value, origin])))
    }
}
