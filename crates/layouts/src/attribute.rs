//! Parses a layout's text, such as `#ttg.slice<{dim = 1, parent = #blocked}>`, and replaces the aliases in it.

use crate::fields::{Attribute, Value};
use crate::{Aliases, Result};

/// This also ends a cycle of aliases.
const MAX_DEPTH: usize = 32;
/// An alias may use another one twice, so a short text can stand for a huge tree.
const MAX_VALUES: usize = 2048;

pub(crate) fn parse(text: &str, aliases: &Aliases) -> Result<Attribute> {
    let mut parser = Parser { rest: text, aliases, values: 0 };
    match parser.whole_value(0)? {
        Value::Attribute(attribute) => Ok(attribute),
        _ => Err("The layout is not an attribute.".to_owned()),
    }
}

/// The attribute that the text starts with, whatever follows it.
pub(crate) fn parse_start(text: &str, aliases: &Aliases) -> Option<Attribute> {
    let Ok(Value::Attribute(attribute)) = (Parser { rest: text, aliases, values: 0 }).value(0) else { return None };
    Some(attribute)
}

/// Splits a name or a number from the start of the text.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_in_word(character)).unwrap_or(text.len()))
}

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

struct Parser<'a> {
    rest: &'a str,
    aliases: &'a Aliases<'a>,
    values: usize,
}

impl<'a> Parser<'a> {
    fn whole_value(&mut self, depth: usize) -> Result<Value> {
        let value = self.value(depth)?;
        if !self.rest.trim().is_empty() {
            return Err(self.expected("its end"));
        }
        Ok(value)
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(format!("The layout is nested more than {MAX_DEPTH} deep, or an alias refers to itself."));
        }
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(format!("The layout has more than {MAX_VALUES} values."));
        }
        if self.eat("#") {
            return self.attribute_or_alias(depth);
        }
        if self.eat("[") {
            return self.list(depth);
        }
        if self.eat("{") {
            return Ok(Value::Attribute(Attribute { name: String::new(), fields: self.dictionary(depth)? }));
        }
        if self.eat("true") {
            return Ok(Value::Flag(true));
        }
        if self.eat("false") {
            return Ok(Value::Flag(false));
        }
        let number = self.number()?;
        if self.eat(":+") {
            return Ok(Value::List(vec![Value::Number(number), Value::Number(self.number()?)]));
        }
        Ok(Value::Number(number))
    }

    fn attribute_or_alias(&mut self, depth: usize) -> Result<Value> {
        let name = self.word()?;
        // In MLIR, only the name of a dialect's attribute has a dot.
        if !name.contains('.') {
            let definition = self.aliases.definition(name).ok_or(format!("The alias #{name} is not defined."))?;
            let rest = std::mem::replace(&mut self.rest, definition);
            let value = self.whole_value(depth + 1)?;
            self.rest = rest;
            return Ok(value);
        }
        let mut fields = Vec::new();
        if self.eat("<") {
            fields = self.parameters(depth).map_err(|error| name_once(name, error))?;
        }
        Ok(Value::Attribute(Attribute { name: name.to_owned(), fields }))
    }

    /// Most layouts are `<{a = 1}>`. Others are `<[32:+4] {a = 1}>`, `<{a = 1}, b = 2>` and `<a = 1>`.
    fn parameters(&mut self, depth: usize) -> Result<Vec<(String, Value)>> {
        let mut fields = Vec::new();
        while !self.eat(">") {
            if self.eat("{") {
                fields.extend(self.dictionary(depth)?);
            } else if self.rest.starts_with('[') {
                fields.push(("padding".to_owned(), self.value(depth + 1)?));
            } else {
                fields.push(self.field(depth)?);
            }
            self.eat(",");
        }
        Ok(fields)
    }

    fn dictionary(&mut self, depth: usize) -> Result<Vec<(String, Value)>> {
        let mut fields = Vec::new();
        while !self.eat("}") {
            if !fields.is_empty() {
                self.expect(",")?;
            }
            fields.push(self.field(depth)?);
        }
        Ok(fields)
    }

    fn field(&mut self, depth: usize) -> Result<(String, Value)> {
        let key = self.word()?;
        self.expect("=")?;
        Ok((key.to_owned(), self.value(depth + 1)?))
    }

    fn list(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        while !self.eat("]") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.value(depth + 1)?);
        }
        Ok(Value::List(items))
    }

    fn number(&mut self) -> Result<usize> {
        let (word, rest) = split_word(self.rest.trim_start());
        let number: u32 = word.parse().map_err(|_| self.expected("a number of 32 bits"))?;
        self.rest = rest;
        Ok(number as usize)
    }

    fn word(&mut self) -> Result<&'a str> {
        let (word, rest) = split_word(self.rest.trim_start());
        if word.is_empty() {
            return Err(self.expected("a name"));
        }
        self.rest = rest;
        Ok(word)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        let found: String = self.rest.trim_start().chars().take(20).collect();
        format!("The layout cannot be read: expected {what} at `{found}`.")
    }
}

/// Names the innermost attribute in which an error lies.
fn name_once(name: &str, error: String) -> String {
    if error.starts_with('#') { error } else { format!("#{name}: {error}") }
}
