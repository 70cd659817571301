//! Finds the types that have a layout on a line of TTGIR.

use crate::attribute::{self, is_in_word, split_word};
use crate::fields::Attribute;
use crate::{Aliases, DistributedLayout, Result, SharedLayout, shared};

const OPENINGS: [&str; 3] = ["tensor<", "!ttg.memdesc<", "!tt.tensordesc<"];
const MAX_RANK: usize = 32;
/// This bounds the search for a type's end, so that a line of unclosed types costs linear time.
const MAX_TYPE_BYTES: usize = 8192;

#[derive(Debug, Clone)]
pub enum Layout {
    Distributed(DistributedLayout),
    Shared(SharedLayout),
}

/// A tensor, a memory descriptor or a tensor descriptor that has a layout.
#[derive(Debug, Clone)]
pub struct LaidOutType {
    /// The type as it is written.
    pub text: String,
    /// Where the type ends on its line, in characters.
    pub end: usize,
    /// The shape as it is written. It is empty if a size is not a number.
    pub shape: Vec<usize>,
    pub element_type: String,
    pub element_bits: Option<usize>,
    /// The alias, such as `#blocked1`. For a layout that is written out, it is the name, such as `#ttg.dot_op`.
    pub layout_name: String,
    /// The last parameter of a memory descriptor that is a view of a larger buffer.
    allocation: Option<String>,
    attribute: Result<Attribute>,
}

/// The types on a line that have a layout, from left to right. A type that is written twice is listed twice.
pub fn types_on(line: &str, aliases: &Aliases) -> Vec<LaidOutType> {
    let mut types: Vec<LaidOutType> = Vec::new();
    let mut previous = ' ';
    let mut in_string = false;
    let mut is_escaped = false;
    for (column, (byte, character)) in line.char_indices().enumerate() {
        if character == '"' && !is_escaped {
            in_string = !in_string;
        }
        is_escaped = in_string && character == '\\' && !is_escaped;
        let in_type = types.last().is_some_and(|last| column < last.end);
        if !in_string && !in_type && !is_in_word(previous) {
            types.extend(read_type(&line[byte..], column, aliases));
        }
        previous = character;
    }
    types
}

impl LaidOutType {
    pub fn layout(&self) -> Result<Layout> {
        let attribute = self.attribute.as_ref().map_err(String::clone)?;
        if attribute.name.starts_with("ttng.tensor_memory") {
            return Err(attribute.unsupported());
        }
        if !shared::is_shared(attribute) {
            return DistributedLayout::new(attribute, &self.shape).map(Layout::Distributed);
        }
        let element_bytes = match self.element_bits {
            Some(bits) if bits > 0 && bits % 8 == 0 => bits / 8,
            _ => return Err(format!("The size of `{}` in shared memory is not known.", self.element_type)),
        };
        // A swizzle depends on the whole buffer, and a view's type does not say where in the buffer it starts.
        let shape = match &self.allocation {
            Some(allocation) => read_shape(allocation)?,
            None => self.shape.clone(),
        };
        SharedLayout::new(attribute, &shape, element_bytes).map(Layout::Shared)
    }
}

fn read_type(text: &str, start: usize, aliases: &Aliases) -> Option<LaidOutType> {
    let opening = OPENINGS.iter().find(|opening| text.starts_with(**opening))?;
    let (parameters, length) = split_parameters(&text[opening.len()..])?;
    let [shaped, layout, others @ ..] = parameters.as_slice() else { return None };
    let layout_name = format!("#{}", split_word(layout.strip_prefix('#')?).0);
    let (shape, element_type) = split_shape(shaped);
    let attribute = attribute::parse(layout, aliases);
    let allocation = others.last().filter(|last| last.starts_with(|first: char| first.is_ascii_digit()));
    let text = &text[..opening.len() + length];
    Some(LaidOutType {
        text: text.to_owned(),
        end: start + text.chars().count(),
        shape: shape.clone().unwrap_or_default(),
        element_type: element_type.to_owned(),
        element_bits: element_bits(element_type),
        layout_name,
        allocation: allocation.map(|&shape| shape.to_owned()),
        attribute: shape.and(attribute),
    })
}

/// Splits `a, b<c, d>> e` into `a` and `b<c, d>`. It also gives the length up to and with the closing `>`.
fn split_parameters(text: &str) -> Option<(Vec<&str>, usize)> {
    let mut parameters = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (position, byte) in text.bytes().enumerate().take(MAX_TYPE_BYTES) {
        match byte {
            b'<' => depth += 1,
            b'>' if depth > 0 => depth -= 1,
            b',' | b'>' if depth == 0 => {
                parameters.push(text[start..position].trim());
                start = position + 1;
                if byte == b'>' {
                    return Some((parameters, start));
                }
            }
            _ => {}
        }
    }
    None
}

/// The sizes and the element type of `64x32xf16`.
pub fn split_shape(shaped: &str) -> (Result<Vec<usize>>, &str) {
    let sizes_end = shaped.find(|character| !matches!(character, '0'..='9' | 'x' | '?')).unwrap_or(shaped.len());
    let (sizes, element_type) = shaped.split_at(sizes_end);
    (read_shape(sizes.strip_suffix('x').unwrap_or(sizes)), element_type)
}

fn read_shape(text: &str) -> Result<Vec<usize>> {
    let sizes = text.split('x').map(str::parse).collect::<std::result::Result<Vec<usize>, _>>();
    let sizes = sizes.map_err(|_| format!("The shape `{text}` is not a list of fixed sizes."))?;
    if sizes.len() > MAX_RANK {
        return Err(format!("The type has more than {MAX_RANK} dimensions."));
    }
    Ok(sizes)
}

pub fn element_bits(element_type: &str) -> Option<usize> {
    if element_type.starts_with("!tt.ptr<") {
        return Some(64);
    }
    let width = ["bf", "f", "i", "si", "ui"].iter().find_map(|prefix| element_type.strip_prefix(prefix))?;
    // A small float goes on with its format, as `f8E4M3FN` does.
    let bits: u8 = width.split('E').next()?.parse().ok()?;
    Some(bits.into())
}
