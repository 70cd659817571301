//! Types and constructors, with those of pto-isa built in.

use std::rc::Rc;

use super::library::is_library_name;
use super::value::{Extents, Queue, StructRef, Tensor, Tile, Type, Value};
use super::{Path, Result, Unroller};
use crate::kind::Kind;
use crate::syntax::{Expression, Name, Struct};

const BUFFERS: [&str; 9] = ["Vec", "Mat", "Left", "Right", "Acc", "Bias", "Scaling", "ScaleLeft", "ScaleRight"];

/// A `TPipe` has this many slots in the core's own buffer, unless it says otherwise.
const DEFAULT_LOCAL_SLOTS: i64 = 2;

fn scalar_type(name: &str) -> Option<Type<'static>> {
    let (bits, is_signed) = match name {
        "bool" => return Some(Type::Integer(Kind::Bool)),
        "double" => return Some(Type::Float { bytes: 8 }),
        "float" => return Some(Type::Float { bytes: 4 }),
        "half" | "bfloat16_t" | "float16_t" => return Some(Type::Float { bytes: 2 }),
        "float8_e4m3_t" | "float8_e5m2_t" | "float8_e8m0_t" | "hifloat8_t" => return Some(Type::Float { bytes: 1 }),
        "auto" | "void" | "MrgSortExecutedNumList" => return Some(Type::Other),
        // Whether a plain `char` has a sign depends on the compiler.
        "char" => return Some(Type::Integer(Kind::Unknown)),
        "int8_t" => (8, true),
        "uint8_t" => (8, false),
        "int16_t" => (16, true),
        "uint16_t" => (16, false),
        "int32_t" => (32, true),
        "uint32_t" => (32, false),
        "int64_t" | "intptr_t" | "ptrdiff_t" | "ssize_t" => (64, true),
        "uint64_t" | "size_t" | "uintptr_t" => (64, false),
        _ => spelt_out_integer(name)?,
    };
    Some(Type::Integer(Kind::Sized { bits, is_signed }))
}

/// The width and the sign of a type such as `unsigned short int`.
fn spelt_out_integer(name: &str) -> Option<(u32, bool)> {
    let (mut bits, mut is_signed) = (32, true);
    for word in name.split_whitespace() {
        match word {
            "char" => bits = 8,
            "short" => bits = 16,
            "long" => bits = 64,
            "unsigned" => is_signed = false,
            "signed" | "int" | "const" => {}
            _ => return None,
        }
    }
    Some((bits, is_signed))
}

impl Type<'_> {
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Type::Integer(kind) | Type::Enum { kind, .. } => Some(*kind),
            Type::Float { .. } => Some(Kind::Float),
            _ => None,
        }
    }

    pub fn bytes(&self) -> Option<i64> {
        match (self, self.kind()?) {
            (Type::Float { bytes }, _) => Some(*bytes),
            (_, Kind::Sized { bits, .. }) => Some((bits / 8).into()),
            (_, Kind::Bool) => Some(1),
            _ => None,
        }
    }
}

fn element_bytes(value: &Value) -> Option<i64> {
    match value {
        Value::Type(element) => element.bytes(),
        _ => None,
    }
}

/// A negative extent is given later, to the constructor.
fn extent(value: &Value) -> Option<i64> {
    value.constant().filter(|extent| *extent >= 0)
}

/// Takes the arguments of `Tile` that follow the buffer.
fn tile(buffer: &str, arguments: &[Value]) -> Option<Tile> {
    let shape = [extent(arguments.get(1)?)?, extent(arguments.get(2)?)?];
    let name_at = |index: usize| arguments.get(index).and_then(Value::name);
    Some(Tile {
        buffer: BUFFERS.into_iter().find(|known| *known == buffer)?,
        element_bytes: element_bytes(arguments.first()?)?,
        shape,
        valid: [0, 1].map(|axis| arguments.get(4 + axis).map_or(Some(shape[axis]), extent)),
        is_row_major: name_at(3) != Some("ColMajor"),
        is_boxed: name_at(6).is_some_and(|layout| layout != "NoneBox"),
        address: None,
    })
}

fn extents_of(value: Option<&Value>) -> Extents {
    match value {
        Some(Value::Extents(extents)) => extents.clone(),
        Some(Value::Type(Type::Object(object))) => extents_of(Some(object)),
        _ => Rc::new([]),
    }
}

/// The object that one of pto-isa's types makes. None if an argument that it needs is not known.
fn library_object<'a>(name: &str, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    Some(match name {
        "Tile" => Value::Tile(Rc::new(tile(arguments.first()?.name()?, &arguments[1..])?)),
        "TileLeft" | "TileRight" | "TileAcc" => Value::Tile(Rc::new(tile(&name[4..], arguments.get(..3)?)?)),
        "Shape" | "Stride" => Value::Extents(arguments.iter().map(extent).collect()),
        "GlobalTensor" => Value::Tensor(Rc::new(Tensor {
            element_bytes: element_bytes(arguments.first()?)?,
            shape: extents_of(arguments.get(1)),
            strides: extents_of(arguments.get(2)),
            address: 0.into(),
        })),
        "TPipe" => Value::Queue(Queue {
            slot_bytes: extent(arguments.get(2)?)?,
            local_slots: arguments.get(4).map_or(Some(DEFAULT_LOCAL_SLOTS), extent)?.max(1),
            vec_base: None,
            mat_base: None,
            next_slot: 0,
        }),
        _ => return None,
    })
}

/// A constructor gives either every extent, or those that the type leaves open.
fn completed(extents: &[Option<i64>], given: &[Option<i64>]) -> Extents {
    if given.len() == extents.len() {
        return extents.iter().zip(given).map(|(fixed, given)| fixed.or(*given)).collect();
    }
    let mut given = given.iter();
    extents.iter().map(|fixed| fixed.or_else(|| *given.next()?)).collect()
}

impl<'a> Unroller<'a> {
    /// The meaning of a name that the file does not define.
    pub(super) fn header_name(&mut self, name: &'a Name, path: &mut Path<'a>) -> Result<Value<'a>> {
        let text = if is_library_name(name) { &name.text } else { &name.spelling }.as_str();
        if !name.arguments.is_empty() {
            let arguments = self.evaluate_all(&name.arguments, path)?;
            return match library_object(text, &arguments) {
                Some(object) => Ok(Value::Type(Type::Object(Rc::new(object)))),
                None if name.text == "Event" => self.unsupported("`Event`"),
                None => self.header_member(name, arguments),
            };
        }
        if let Some(id) = text.strip_prefix("EVENT_ID").and_then(|id| id.parse::<i64>().ok()) {
            return Ok(id.into());
        }
        Ok(match text {
            "DYNAMIC" => Value::int(-1),
            "FRACTAL_NZ_ROW" => 16.into(),
            "BLOCK_BYTE_SIZE" | "C0_SIZE_BYTE" => 32.into(),
            "REPEAT_BYTE" => 256.into(),
            "CUBE_BLOCK_SIZE" => 512.into(),
            _ => scalar_type(text).map_or(Value::Name(text), Value::Type),
        })
    }

    pub(super) fn static_member(&mut self, of_type: &Type<'a>, member: &str) -> Value<'a> {
        let found = match of_type {
            Type::Struct { constants, .. } | Type::Enum { constants, .. } => {
                constants.iter().find(|(name, _)| *name == member).map(|(_, value)| value.clone())
            }
            Type::Object(object) => match (&**object, member) {
                (Value::Tile(tile), "Rows") => Some(tile.shape[0].into()),
                (Value::Tile(tile), "Cols") => Some(tile.shape[1].into()),
                (Value::Tile(tile), "Numel") => Some(tile.shape[0].wrapping_mul(tile.shape[1]).into()),
                _ => None,
            },
            _ => None,
        };
        found.unwrap_or_else(|| self.unknown())
    }

    /// A template sees the names around its definition, and not those around its use.
    pub(super) fn instantiate_template(
        &mut self,
        StructRef(declared, place): StructRef<'a>,
        arguments: Vec<Value<'a>>,
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let user = (self.scope.frame, self.scope.place);
        (self.scope.frame, self.scope.place) = (path.slots.len(), place);
        let instance = self.instantiate(declared, arguments, path);
        (self.scope.frame, self.scope.place) = user;
        instance
    }

    /// Works out a struct's constants. The template of an alias or of a constant gives that one member.
    pub(super) fn instantiate(
        &mut self,
        declared: &'a Struct,
        arguments: Vec<Value<'a>>,
        path: &mut Path<'a>,
    ) -> Result<Value<'a>> {
        let start = path.slots.len();
        self.bind_parameters(&declared.template, arguments, path)?;
        for constant in &declared.constants {
            self.nested(|this| this.declare_constant(constant, path))?;
        }
        let mut constants: Vec<_> =
            self.scope.names.iter().copied().skip(start).zip(path.slots.drain(start..)).collect();
        self.scope.truncate(start);
        // An array's elements have ended with this scope.
        constants.retain(|(_, value)| !matches!(value, Value::Array { .. } | Value::Reference(_)));
        if let Some((_, value)) = constants.last().filter(|(name, _)| *name == declared.name) {
            return Ok(value.clone());
        }
        Ok(Value::Type(Type::Struct { constants: constants.into(), has_methods: declared.has_methods }))
    }

    pub(super) fn evaluate_type(&mut self, expression: &'a Expression, path: &mut Path<'a>) -> Result<Type<'a>> {
        match self.evaluate(expression, path)? {
            Value::Type(of_type) => Ok(of_type),
            // This is the operand of `decltype` or `sizeof`, or a type that is not known.
            value @ (Value::Name(_) | Value::Integer(..)) => Ok(Type::Integer(value.kind())),
            _ => Ok(Type::Other),
        }
    }

    /// Makes a value of a type: by a constructor, a cast or a copy.
    pub(super) fn construct(&mut self, of_type: &Type<'a>, mut arguments: Vec<Value<'a>>) -> Result<Value<'a>> {
        match of_type {
            Type::Object(object) => return self.construct_object(object, arguments),
            Type::Struct { has_methods: true, .. } => return self.unsupported("an object of a class with methods"),
            _ => {}
        }
        let has_tiles = arguments.iter().any(|argument| matches!(argument, Value::Tile(_) | Value::Queue(_)));
        if has_tiles && (*of_type != Type::Other || arguments.len() > 1) {
            return self.unsupported("a tile inside another object");
        }
        if arguments.len() != 1 {
            return Ok(self.unknown_of(of_type.kind().unwrap_or(Kind::Unknown)));
        }
        let value = arguments.swap_remove(0);
        Ok(match of_type.kind() {
            Some(kind) => self.converted(value, kind),
            None => value,
        })
    }

    /// Converts a scalar, and leaves anything else as it is.
    pub(super) fn converted(&mut self, value: Value<'a>, to: Kind) -> Value<'a> {
        let (integer, from) = match value {
            Value::Integer(integer, from) => (integer, from),
            Value::Name(name) if to != Kind::Unknown => self.named_scalar(name),
            _ => return value,
        };
        Value::Integer(self.symbols.convert(integer, from, to), to)
    }

    fn construct_object(&mut self, object: &Value<'a>, mut arguments: Vec<Value<'a>>) -> Result<Value<'a>> {
        if arguments.len() == 1 && std::mem::discriminant(&arguments[0]) == std::mem::discriminant(object) {
            return Ok(arguments.swap_remove(0));
        }
        let given: Vec<Option<i64>> = arguments.iter().map(Value::constant).collect();
        Ok(match object {
            Value::Tile(tile) => {
                let valid = completed(&tile.valid, &given);
                Value::Tile(Rc::new(Tile { valid: [valid[0], valid[1]], ..**tile }))
            }
            Value::Extents(extents) => Value::Extents(completed(extents, &given)),
            Value::Tensor(tensor) => Value::Tensor(Rc::new(Tensor {
                element_bytes: tensor.element_bytes,
                shape: completed(&tensor.shape, &extents_of(arguments.get(1))),
                strides: completed(&tensor.strides, &extents_of(arguments.get(2))),
                address: match arguments.first() {
                    Some(pointer) => self.address(pointer.clone())?,
                    None => self.symbols.fresh(),
                },
            })),
            Value::Queue(queue) => {
                let base = |index: usize| given.get(index).copied().flatten();
                Value::Queue(Queue { vec_base: base(1), mat_base: base(2), ..*queue })
            }
            _ => self.unknown(),
        })
    }
}
