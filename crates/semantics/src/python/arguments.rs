//! The arguments of a call, and the parameters that take them.

use tilescope_syntax::keyword;
use tilescope_syntax::script::Code;

use super::value::Value;

pub(super) type Keywords = Vec<(String, Value)>;

#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Keywords,
    /// The items of an unknown value under a star, and what follows them. Any parameter may take these.
    pub unplaced: Vec<Value>,
}

impl Arguments {
    pub fn of(positional: Vec<Value>) -> Arguments {
        Arguments { positional, ..Arguments::default() }
    }

    pub fn unknown_for(code: &Code) -> Arguments {
        let keywords = code.parameters.iter().map(|(name, _)| (name.clone(), Value::UNKNOWN)).collect();
        Arguments { keywords, ..Arguments::default() }
    }

    /// As a method gets them.
    pub fn after(&self, owner: &Value) -> Arguments {
        let mut arguments = self.clone();
        arguments.positional.insert(0, owner.clone());
        arguments
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.keywords.iter().map(|(_, value)| value)).chain(&self.unplaced)
    }

    /// What the parameter at this position takes.
    pub fn given(&self, code: &Code, position: usize) -> Option<&Value> {
        let by_position = self.positional.get(position).filter(|_| position < code.positional_count);
        by_position.or_else(|| keyword(&self.keywords, &code.parameters[position].0))
    }

    /// What `*args` takes.
    pub fn other_positional(&self, code: &Code) -> &[Value] {
        self.positional.get(code.positional_count..).unwrap_or_default()
    }

    /// What `**kwargs` takes.
    pub fn other_keywords(&self, code: &Code) -> Vec<(Value, Value)> {
        let open = &code.parameters[self.positional.len().min(code.positional_count)..];
        let others = self.keywords.iter().filter(|(key, _)| keyword(open, key).is_none());
        others.map(|(key, value)| (Value::text(key), value.clone())).collect()
    }
}
