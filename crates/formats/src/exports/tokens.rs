//! Any serialisable value as one flat list. Unlike a tree of JSON values, that takes no allocation for each part, and
//! it keeps the marks of `tilescope_model::marking`.

use std::ops::Range;

use serde::ser::{self, Serialize};
use serde_json::Error;
use tilescope_model::marking::{QUOTED, TextKind};

#[derive(Clone, Debug)]
pub(super) enum Token {
    Null,
    Bool(bool),
    Integer(i64),
    /// Any other number, by its place in the text.
    Number(Range<u32>),
    Text(Range<u32>, TextKind),
    /// A field's or a variant's name.
    Name(&'static str),
    /// Its items follow, up to that position.
    List(u32),
    /// Its keys and values follow in turn, up to that position.
    Object(u32),
}

pub struct Tokens {
    tokens: Vec<Token>,
    text: String,
    omits_quoted: bool,
    /// That of the innermost mark around the value at hand.
    kind: TextKind,
}

impl Tokens {
    pub fn of(value: &impl Serialize, omits_quoted: bool) -> Result<Tokens, Error> {
        let mut tokens = Tokens { tokens: Vec::new(), text: String::new(), omits_quoted, kind: TextKind::Code };
        value.serialize(&mut tokens)?;
        Ok(tokens)
    }

    pub(super) fn get(&self, position: usize) -> &Token {
        &self.tokens[position]
    }

    /// That of a text, a name or a number that is no integer. Anything else gives none.
    pub(super) fn text(&self, position: usize) -> &str {
        match &self.tokens[position] {
            Token::Text(range, _) | Token::Number(range) => &self.text[range.start as usize..range.end as usize],
            Token::Name(name) => name,
            _ => "",
        }
    }

    /// The positions of a list's items, or of an object's keys and values.
    pub(super) fn parts(&self, position: usize) -> impl Iterator<Item = usize> {
        let end = self.end(position);
        let inside = move |next: usize| (next < end).then_some(next);
        std::iter::successors(inside(position + 1), move |&part| inside(self.end(part)))
    }

    /// The position of each of an object's keys. Its value is at the next.
    pub(super) fn keys(&self, position: usize) -> impl Iterator<Item = usize> {
        self.parts(position).step_by(2)
    }

    fn end(&self, position: usize) -> usize {
        match self.tokens[position] {
            Token::List(end) | Token::Object(end) => end as usize,
            _ => position + 1,
        }
    }

    fn push(&mut self, token: Token) -> Result<(), Error> {
        self.tokens.push(token);
        Ok(())
    }

    fn store(&mut self, text: &str) -> Result<Range<u32>, Error> {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        Ok(start..index(self.text.len())?)
    }

    fn push_number(&mut self, number: impl Serialize) -> Result<(), Error> {
        match serde_json::to_string(&number)?.as_str() {
            "null" => self.push(Token::Null),
            text => self.store(text).and_then(|range| self.push(Token::Number(range))),
        }
    }

    fn open(&mut self, token: Token) -> Open<'_> {
        self.tokens.push(token);
        Open { start: self.tokens.len() - 1, tokens: self }
    }
}

fn index(length: usize) -> Result<u32, Error> {
    length.try_into().map_err(|_| ser::Error::custom("an answer is larger than 4 GiB"))
}

/// A list or an object whose end has not come yet.
pub struct Open<'a> {
    tokens: &'a mut Tokens,
    start: usize,
}

impl Open<'_> {
    fn add(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        value.serialize(&mut *self.tokens)
    }

    fn close(self) -> Result<(), Error> {
        let length = index(self.tokens.tokens.len())?;
        if let Token::List(end) | Token::Object(end) = &mut self.tokens.tokens[self.start] {
            *end = length;
        }
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {
        $(fn $method(self, value: $type) -> Result<(), Error> {
            self.serialize_i64(value.into())
        })*
    };
}

fn unsupported<T>(what: &str) -> Result<T, Error> {
    Err(ser::Error::custom(format!("a page cannot hold {what}")))
}

impl<'a> ser::Serializer for &'a mut Tokens {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Open<'a>;
    type SerializeTuple = Open<'a>;
    type SerializeTupleStruct = ser::Impossible<(), Error>;
    type SerializeTupleVariant = ser::Impossible<(), Error>;
    type SerializeMap = Open<'a>;
    type SerializeStruct = Open<'a>;
    type SerializeStructVariant = ser::Impossible<(), Error>;

    integers! { serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) }

    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.push(Token::Bool(value))
    }

    fn serialize_i64(self, value: i64) -> Result<(), Error> {
        self.push(Token::Integer(value))
    }

    fn serialize_u64(self, value: u64) -> Result<(), Error> {
        match value.try_into() {
            Ok(value) => self.serialize_i64(value),
            Err(_) => self.push_number(value),
        }
    }

    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.push_number(value)
    }

    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        self.push_number(value)
    }

    fn serialize_char(self, value: char) -> Result<(), Error> {
        self.serialize_str(&value.to_string())
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        let range = self.store(value)?;
        self.push(Token::Text(range, self.kind))
    }

    fn serialize_bytes(self, _: &[u8]) -> Result<(), Error> {
        unsupported("bytes")
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.push(Token::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.push(Token::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Error> {
        self.push(Token::Null)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Error> {
        self.push(Token::Name(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<(), Error> {
        let (start, outer_kind) = (self.tokens.len(), self.kind);
        self.kind = TextKind::of_mark(name).unwrap_or(outer_kind);
        value.serialize(&mut *self)?;
        self.kind = outer_kind;
        if name == QUOTED && self.omits_quoted {
            let is_list = matches!(self.tokens[start], Token::List(_));
            self.tokens.truncate(start);
            self.tokens.push(if is_list { Token::List(index(start + 1)?) } else { Token::Null });
        }
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        let mut object = self.open(Token::Object(0));
        ser::SerializeStruct::serialize_field(&mut object, variant, value)?;
        object.close()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Open<'a>, Error> {
        Ok(self.open(Token::List(0)))
    }

    fn serialize_tuple(self, _: usize) -> Result<Open<'a>, Error> {
        Ok(self.open(Token::List(0)))
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Result<Self::SerializeTupleStruct, Error> {
        unsupported(name)
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Error> {
        unsupported(name)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Open<'a>, Error> {
        Ok(self.open(Token::Object(0)))
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Open<'a>, Error> {
        Ok(self.open(Token::Object(0)))
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Error> {
        unsupported(name)
    }
}

impl ser::SerializeSeq for Open<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add(value)
    }

    fn end(self) -> Result<(), Error> {
        self.close()
    }
}

impl ser::SerializeTuple for Open<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add(value)
    }

    fn end(self) -> Result<(), Error> {
        self.close()
    }
}

impl ser::SerializeMap for Open<'_> {
    type Ok = ();
    type Error = Error;

    /// JSON's keys are texts.
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.add(key)?;
        match self.tokens.tokens.pop_if(|token| matches!(token, Token::Integer(_))) {
            Some(Token::Integer(number)) => self.add(&number.to_string()),
            _ => Ok(()),
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add(value)
    }

    fn end(self) -> Result<(), Error> {
        self.close()
    }
}

impl ser::SerializeStruct for Open<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), Error> {
        self.tokens.push(Token::Name(key))?;
        self.add(value)
    }

    fn end(self) -> Result<(), Error> {
        self.close()
    }
}
