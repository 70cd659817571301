//! How PyPTO spells an operation. Parameters have names only here, at the border between text and the IR.

use tilescope_model::wording::counted;

use super::fields::{Argument, CallSite, Field, Mismatch};

/// The modules that have an operation. The empty name stands for `pl` itself.
pub type Namespaces = &'static [&'static str];

pub(super) const ANYWHERE: Namespaces = &["", "tensor", "tile"];
pub(super) const ON_TILES: Namespaces = &["", "tile"];
pub(super) const ON_TENSORS: Namespaces = &["", "tensor"];
pub(super) const IN_BOTH: Namespaces = &["tensor", "tile"];
pub(super) const IN_TILE: Namespaces = &["tile"];
pub(super) const IN_TENSOR: Namespaces = &["tensor"];
pub(super) const IN_SYSTEM: Namespaces = &["system"];

pub(super) struct Signature<Variant> {
    pub namespaces: Namespaces,
    /// As in `cast(input, target_type, mode=)`. A parameter has the name of the field that it fills; one with no field
    /// is accepted and has no effect. One with `=` may be left out, and `...` takes anything.
    pub text: &'static str,
    pub variant: Variant,
    /// Its result, in words for the manual.
    pub summary: &'static str,
}

pub(super) const fn signature(namespaces: Namespaces, text: &'static str, summary: &'static str) -> Signature<()> {
    Signature { namespaces, text, variant: (), summary }
}

/// A signature that chooses one variant of its operation.
pub(super) const fn variant<Variant>(
    namespaces: Namespaces,
    text: &'static str,
    variant: Variant,
    summary: &'static str,
) -> Signature<Variant> {
    Signature { namespaces, text, variant, summary }
}

/// Declares an operation's struct, and derives from its fields how it is read, printed and rewritten. A field before
/// the braces is its variant, which the signature chooses.
macro_rules! operation {
    (
        $(#[$doc:meta])*
        pub struct $name:ident $(($variant:ident: $variant_type:ty))? {
            $($(#[$field_doc:meta])* $field:ident: $field_type:ty),* $(,)?
        }
        signatures $signatures:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            $(pub $variant: $variant_type,)?
            $($(#[$field_doc])* pub $field: $field_type,)*
        }

        #[allow(unused_variables, unused_parens, clippy::double_parens)]
        impl $name {
            pub(super) const SIGNATURES: &[$crate::ops::signature::Signature<($($variant_type)?)>] = &$signatures;

            pub(super) fn from_arguments(
                variant: &($($variant_type)?),
                bound: &$crate::ops::signature::Bound,
                site: &$crate::ops::fields::CallSite,
            ) -> Result<$name, $crate::ops::fields::Mismatch> {
                Ok($name { $($variant: *variant,)? $($field: bound.field(stringify!($field), site)?,)* })
            }

            pub(super) fn is_variant(&self, variant: &($($variant_type)?)) -> bool {
                true $(&& self.$variant == *variant)?
            }
        }

        #[allow(unused_variables, unused_imports, unused_mut)]
        impl $crate::ops::definition::Fields for $name {
            fn arguments(&self) -> Vec<(&'static str, $crate::ops::fields::Argument)> {
                use $crate::ops::fields::Field;
                let mut arguments = Vec::new();
                $(arguments.extend(self.$field.to_argument().map(|argument| (stringify!($field), argument)));)*
                arguments
            }

            fn for_each_operand(&self, visit: &mut dyn FnMut(&$crate::scalar::Expr)) {
                use $crate::ops::fields::Field;
                $(self.$field.for_each_operand(visit);)*
            }

            fn rewrite_operands(&mut self, change: &mut dyn FnMut(&mut $crate::scalar::Expr)) {
                use $crate::ops::fields::Field;
                $(self.$field.rewrite_operands(change);)*
            }

            fn arrays(&self, types: &dyn $crate::ops::typing::TypeTable) -> Vec<$crate::scalar::ValueId> {
                use $crate::ops::fields::Field;
                let mut arrays = Vec::new();
                $(self.$field.collect_arrays(&|value| types.type_of(value), &mut arrays);)*
                arrays
            }
        }
    };
}

/// PyPTO's other names for a parameter. A name that the operation itself has comes first.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("input", &["tile", "tensor", "src", "src0", "dst", "value", "data", "x", "mem", "dist_tensor", "ctx", "buf"]),
    ("lhs", &["tile", "tensor", "target", "src", "src0", "on_true"]),
    ("rhs", &["row_vec", "col_vec", "src1", "scalar", "slope", "on_false"]),
    ("source", &["tile", "src", "src_tile", "input", "local_data"]),
    ("target", &["output_tensor", "dst", "acc", "input", "signal"]),
    ("index", &["idx", "indices", "indexes", "offset"]),
    ("offset", &["offsets", "indices"]),
    ("shape", &["shapes"]),
    ("valid_shape", &["valid_shapes"]),
    ("tmp", &["tmp_tile"]),
];

#[derive(Debug)]
pub struct Spelling {
    pub name: &'static str,
    pub namespaces: Namespaces,
    /// Each with whether it is needed.
    pub parameters: Vec<(&'static str, bool)>,
    pub takes_anything: bool,
    pub text: &'static str,
    pub summary: &'static str,
}

/// A call's arguments, by the parameter that each is for.
pub struct Bound<'a> {
    spelling: &'a Spelling,
    slots: Vec<Option<&'a Argument>>,
}

impl Bound<'_> {
    pub(super) fn field<T: Field>(&self, name: &'static str, site: &CallSite) -> Result<T, Mismatch> {
        let given = self.spelling.position(name).and_then(|position| self.slots[position]);
        match given.filter(|argument| !argument.is_none()) {
            Some(argument) => T::from_argument(argument, site).map_err(|mismatch| mismatch.of_parameter(name)),
            None => T::absent(site).ok_or_else(|| Mismatch::Call(format!("`{}` needs `{name}`", self.spelling.name))),
        }
    }
}

impl Spelling {
    pub(super) fn parse(namespaces: Namespaces, text: &'static str, summary: &'static str) -> Spelling {
        let (name, list) = text.trim_end_matches(')').split_once('(').unwrap_or((text, ""));
        let words = list.split(", ").filter(|word| !word.is_empty() && *word != "...");
        let parameters = words.map(|word| (word.trim_end_matches('='), !word.ends_with('='))).collect();
        Spelling { name, namespaces, parameters, takes_anything: list.ends_with("..."), text, summary }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|(parameter, _)| *parameter == name)
    }

    /// Whether it has a parameter for each of these, and needs no other.
    pub(super) fn fits(&self, arguments: &[(&str, Argument)]) -> bool {
        let is_given = |name: &str| arguments.iter().any(|(given, _)| *given == name);
        arguments.iter().all(|(name, _)| self.position(name).is_some())
            && self.parameters.iter().all(|(name, is_needed)| !is_needed || is_given(name))
    }

    /// As Python would.
    pub fn bind<'a>(
        &'a self,
        positional: &'a [Argument],
        keywords: &'a [(&str, Argument)],
    ) -> Result<Bound<'a>, Mismatch> {
        let name = self.name;
        if positional.len() > self.parameters.len() && !self.takes_anything {
            let most = counted(self.parameters.len(), "argument");
            return Err(Mismatch::Call(format!("`{name}` takes at most {most}, not {}", positional.len())));
        }
        let mut slots: Vec<Option<&Argument>> = positional.iter().map(Some).collect();
        slots.resize(self.parameters.len(), None);
        for (key, value) in keywords {
            let synonyms = SYNONYMS.iter().filter(|(_, others)| others.contains(key));
            let free_synonym = synonyms.filter_map(|(own, _)| self.position(own)).find(|at| slots[*at].is_none());
            match self.position(key).or(free_synonym) {
                Some(position) if slots[position].is_none() => slots[position] = Some(value),
                _ if self.takes_anything || value.is_none() => {}
                Some(_) => return Err(Mismatch::Call(format!("`{name}` is given `{key}` twice"))),
                None => return Err(Mismatch::Call(format!("`{name}` has no parameter `{key}`"))),
            }
        }
        for ((parameter, is_needed), slot) in self.parameters.iter().zip(&slots) {
            if *is_needed && slot.is_none() {
                return Err(Mismatch::Call(format!("`{name}` needs `{parameter}`")));
            }
        }
        Ok(Bound { spelling: self, slots })
    }
}
