//! Python's pickles, as far as they describe plain values. A call is only noted, and never made.

use rustc_hash::FxHashMap;

use super::Reading;

/// A position among a pickle's objects. They refer to each other by these, so a cycle or a long chain costs nothing.
pub(super) type Id = usize;

pub(super) enum Object {
    None,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    /// A tuple or a list.
    Sequence(Vec<Id>),
    /// Its keys and values in turn.
    Dictionary(Vec<Id>),
    /// Such as `torch.FloatStorage`.
    Name(String),
    Call {
        name: String,
        arguments: Id,
    },
    /// What stands for something outside the pickle.
    Reference(Id),
}

pub(super) struct Pickle {
    pub objects: Vec<Object>,
    pub root: Id,
}

const ORDERED_DICTIONARY: &str = "collections.OrderedDict";
const DAMAGED: &str = "its pickle is damaged";

struct Parser<'a> {
    rest: &'a [u8],
    is_known: fn(&str) -> bool,
    objects: Vec<Object>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: FxHashMap<usize, Id>,
}

impl<'a> Parser<'a> {
    fn bytes(&mut self, count: usize) -> Reading<&'a [u8]> {
        Ok(self.rest.split_off(..count).ok_or("its pickle is cut off")?)
    }

    fn unsigned(&mut self, width: usize) -> Reading<usize> {
        Ok(self.bytes(width)?.iter().rev().fold(0, |all, byte| all << 8 | usize::from(*byte)))
    }

    fn signed(&mut self, width: usize) -> Reading<Object> {
        if width > 8 {
            return Err("it holds an integer of more than 64 bits".into());
        }
        let bytes = self.bytes(width)?;
        let sign = if bytes.last().is_some_and(|last| *last >= 0x80) { -1 } else { 0 };
        Ok(Object::Integer(bytes.iter().rev().fold(sign, |all, byte| all << 8 | i64::from(*byte))))
    }

    fn text(&mut self, length_width: usize) -> Reading<Object> {
        let length = self.unsigned(length_width)?;
        Ok(Object::Text(String::from_utf8_lossy(self.bytes(length)?).into()))
    }

    fn line(&mut self) -> Reading<String> {
        let length = memchr::memchr(b'\n', self.rest).ok_or(DAMAGED)?;
        Ok(String::from_utf8_lossy(&self.bytes(length + 1)?[..length]).into())
    }

    fn top(&self) -> Reading<Id> {
        Ok(*self.stack.last().ok_or(DAMAGED)?)
    }

    fn pop(&mut self) -> Reading<Id> {
        Ok(self.stack.pop().ok_or(DAMAGED)?)
    }

    fn pop_many(&mut self, count: usize) -> Reading<Vec<Id>> {
        Ok(self.stack.split_off(self.stack.len().checked_sub(count).ok_or(DAMAGED)?))
    }

    fn pop_to_mark(&mut self) -> Reading<Vec<Id>> {
        let mark = self.marks.pop().ok_or(DAMAGED)?;
        self.pop_many(self.stack.len().checked_sub(mark).ok_or(DAMAGED)?)
    }

    fn pop_text(&mut self) -> Reading<String> {
        let id = self.pop()?;
        if let Object::Text(text) = &self.objects[id] {
            Ok(text.chars().take(100).collect())
        } else {
            Err(DAMAGED.into())
        }
    }

    fn name(&self, module: &str, name: &str) -> Reading<Object> {
        let name = format!("{module}.{name}");
        if name != ORDERED_DICTIONARY && !(self.is_known)(&name) {
            return Err(format!("it holds `{name:.100}`, and only tensors, numbers and plain containers are read"));
        }
        Ok(Object::Name(name))
    }

    fn call(&mut self) -> Reading<Object> {
        let (arguments, function) = (self.pop()?, self.pop()?);
        match (&self.objects[function], &self.objects[arguments]) {
            (Object::Name(name), Object::Sequence(all)) if name == ORDERED_DICTIONARY && all.is_empty() => {
                Ok(Object::Dictionary(Vec::new()))
            }
            (Object::Name(name), _) => Ok(Object::Call { name: name.clone(), arguments }),
            _ => Err(DAMAGED.into()),
        }
    }

    /// Adds to the container on top of the stack.
    fn extend(&mut self, items: Vec<Id>) -> Reading<()> {
        let container = self.top()?;
        match &mut self.objects[container] {
            Object::Sequence(all) => all.extend(items),
            Object::Dictionary(all) if items.len().is_multiple_of(2) => all.extend(items),
            _ => return Err(DAMAGED.into()),
        }
        Ok(())
    }

    /// Carries out an instruction that makes no object. The names are those of Python's `pickletools`.
    fn rearrange(&mut self, code: u8) -> Reading<()> {
        match code {
            // PROTO and FRAME.
            0x80 => _ = self.bytes(1)?,
            0x95 => _ = self.bytes(8)?,
            b'(' => self.marks.push(self.stack.len()),
            // BINPUT, LONG_BINPUT and MEMOIZE.
            b'q' | b'r' | 0x94 => {
                let key = if code == 0x94 { self.memo.len() } else { self.unsigned(if code == b'q' { 1 } else { 4 })? };
                self.memo.insert(key, self.top()?);
            }
            // BINGET and LONG_BINGET.
            b'h' | b'j' => {
                let key = self.unsigned(if code == b'h' { 1 } else { 4 })?;
                self.stack.push(*self.memo.get(&key).ok_or(DAMAGED)?);
            }
            // APPEND and SETITEM, and then APPENDS and SETITEMS.
            b'a' | b's' => self.pop_many(if code == b'a' { 1 } else { 2 }).and_then(|items| self.extend(items))?,
            b'e' | b'u' => self.pop_to_mark().and_then(|items| self.extend(items))?,
            // BUILD. A module's `state_dict` has attributes, which say nothing about its tensors.
            b'b' => {
                self.pop()?;
                if !matches!(self.objects[self.top()?], Object::Dictionary(_)) {
                    return Err("it holds an object with a state of its own".into());
                }
            }
            _ => return Err(format!("it holds more than tensors, numbers and plain containers (opcode {code:#04x})")),
        }
        Ok(())
    }

    fn step(&mut self, code: u8) -> Reading<()> {
        let object = match code {
            b'N' => Object::None,
            // NEWTRUE and NEWFALSE.
            0x88 | 0x89 => Object::Bool(code == 0x88),
            // BININT1, BININT2, BININT, LONG1 and BINFLOAT.
            b'K' => Object::Integer(self.unsigned(1)? as i64),
            b'M' => Object::Integer(self.unsigned(2)? as i64),
            b'J' => self.signed(4)?,
            0x8A => self.unsigned(1).and_then(|width| self.signed(width))?,
            b'G' => Object::Float(f64::from_be_bytes(self.bytes(8)?.try_into().map_err(|_| DAMAGED)?)),
            // BINUNICODE and SHORT_BINUNICODE.
            b'X' => self.text(4)?,
            0x8C => self.text(1)?,
            // EMPTY_TUPLE, EMPTY_LIST, TUPLE, TUPLE1 to TUPLE3, and EMPTY_DICT.
            b')' | b']' => Object::Sequence(Vec::new()),
            b't' => Object::Sequence(self.pop_to_mark()?),
            0x85..=0x87 => Object::Sequence(self.pop_many(usize::from(code - 0x84))?),
            b'}' => Object::Dictionary(Vec::new()),
            // GLOBAL and STACK_GLOBAL.
            b'c' => {
                let (module, name) = (self.line()?, self.line()?);
                self.name(&module, &name)?
            }
            0x93 => {
                let (name, module) = (self.pop_text()?, self.pop_text()?);
                self.name(&module, &name)?
            }
            // REDUCE and BINPERSID.
            b'R' => self.call()?,
            b'Q' => Object::Reference(self.pop()?),
            _ => return self.rearrange(code),
        };
        self.stack.push(self.objects.len());
        self.objects.push(object);
        Ok(())
    }
}

/// A name that `is_known` does not accept is refused.
pub(super) fn parse(bytes: &[u8], is_known: fn(&str) -> bool) -> Reading<Pickle> {
    let (objects, stack, marks, memo) = Default::default();
    let mut parser = Parser { rest: bytes, is_known, objects, stack, marks, memo };
    loop {
        match parser.bytes(1)?[0] {
            b'.' => return Ok(Pickle { root: parser.pop()?, objects: parser.objects }),
            code => parser.step(code)?,
        }
    }
}
