//! The parts of a line of Triton's MLIR that several analyses read.

use tilescope_layouts::{Aliases, element_bits, split_shape};

/// What a line defines, its operation's name, and the rest.
pub(crate) fn split_operation(code: &str) -> (&str, &str, &str) {
    let (results, rest) = code.split_once(" = ").filter(|_| code.starts_with('%')).unwrap_or(("", code));
    let rest = rest.trim_start_matches('"');
    let (name, operands) = rest.split_at(rest.find([' ', '"', '(']).unwrap_or(rest.len()));
    (results, name, operands)
}

/// A tensor or a memory descriptor.
pub(crate) struct ShapedType<'a> {
    pub shape: Vec<u64>,
    pub element: &'a str,
    /// The text from the start of its layout's definition.
    pub layout: &'a str,
}

/// Reads what follows a type's `<`, such as `64x32x!tt.ptr<f16>, #blocked>`.
pub(crate) fn shaped_type<'a>(text: &'a str, aliases: &Aliases<'a>) -> Option<ShapedType<'a>> {
    let (shaped, rest) = text.split_once(", ")?;
    let (sizes, element) = split_shape(shaped);
    let alias = rest.strip_prefix('#').and_then(|named| named.split([',', '>']).next());
    Some(ShapedType {
        shape: sizes.ok()?.into_iter().map(|size| size as u64).collect(),
        element,
        layout: alias.and_then(|name| aliases.definition(name)).unwrap_or(rest),
    })
}

/// A narrower element takes a whole byte.
pub(crate) fn stored_bits(element: &str) -> Option<u64> {
    Some(element_bits(element)?.max(8) as u64)
}

/// The start of the type that a pointer leads to, which may be a pointer too. Any other type stays as it is.
pub(crate) fn pointee(element: &str) -> &str {
    element.strip_prefix("!tt.ptr<").unwrap_or(element)
}
