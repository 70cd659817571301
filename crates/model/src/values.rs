//! JSON values, with each distinct one held once. A million launches repeat a few stacks, options and shapes, and
//! telling whether two values are equal is then comparing two numbers.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{NameId, Names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// Anything but an object, as its JSON text. A list is a leaf.
    Leaf(NameId),
    Object(u32),
}

/// A key, as it stands between its quotes, and a value.
pub type Field = (NameId, Value);

#[derive(Debug, Default)]
pub struct Values {
    pub texts: Names,
    objects: Vec<Arc<[Field]>>,
    ids: FxHashMap<Arc<[Field]>, u32>,
}

impl Values {
    /// A copy of the object, in which the key has this value.
    pub fn with_field(&mut self, object: Value, key: &str, value: Value) -> Value {
        let key = self.texts.intern(key);
        let mut fields = self.fields(object).to_vec();
        match fields.iter_mut().find(|field| field.0 == key) {
            Some(field) => field.1 = value,
            None => fields.push((key, value)),
        }
        self.add_object(&fields)
    }

    pub fn add_object(&mut self, fields: &[Field]) -> Value {
        Value::Object(self.ids.get(fields).copied().unwrap_or_else(|| {
            let (id, fields) = (self.objects.len() as u32, Arc::<[Field]>::from(fields));
            self.objects.push(fields.clone());
            self.ids.insert(fields, id);
            id
        }))
    }

    /// Adds all of `other`. The result translates its values to ours.
    pub fn absorb(&mut self, other: Values) -> impl Fn(Value) -> Value + use<> {
        let is_first = self.texts.iter().len() == 0 && self.objects.is_empty();
        let (mut texts, mut objects) = (Vec::new(), Vec::new());
        let translated = |texts: &[NameId], objects: &[Value], value| match value {
            Value::Leaf(NameId(text)) => texts.get(text as usize).map_or(value, |&text| Value::Leaf(text)),
            Value::Object(object) => objects.get(object as usize).copied().unwrap_or(value),
        };
        if is_first {
            *self = other;
        } else {
            texts = self.texts.absorb(&other.texts);
            drop((other.texts, other.ids));
            for object in other.objects {
                let fields =
                    object.iter().map(|&(key, value)| (texts[key.0 as usize], translated(&texts, &objects, value)));
                objects.push(self.add_object(&Vec::from_iter(fields)));
            }
        }
        move |value| translated(&texts, &objects, value)
    }

    /// None for a leaf.
    pub fn fields(&self, value: Value) -> &[Field] {
        match value {
            Value::Object(id) => &self.objects[id as usize],
            Value::Leaf(_) => &[],
        }
    }

    pub fn entries(&self, value: Option<Value>) -> impl Iterator<Item = (&str, Value)> {
        value.map_or(&[][..], |value| self.fields(value)).iter().map(|&(key, value)| (&self.texts[key], value))
    }

    /// Each key that any of these objects has, with the positions of those that have it and its value in each.
    pub fn columns(&self, objects: &[Option<Value>]) -> Vec<(NameId, Vec<(usize, Value)>)> {
        let (mut columns, mut places) = (Vec::<(NameId, Vec<(usize, Value)>)>::new(), FxHashMap::default());
        for (row, object) in objects.iter().enumerate() {
            for &(key, value) in object.map_or(&[][..], |object| self.fields(object)) {
                let at = *places.entry(key).or_insert(columns.len());
                columns.extend((at == columns.len()).then(|| (key, Vec::new())));
                // Of a key that comes twice, the last counts.
                columns[at].1.pop_if(|last| last.0 == row);
                columns[at].1.push((row, value));
            }
        }
        columns
    }

    /// Follows a path of keys parted by dots.
    pub fn get(&self, value: Value, path: &str) -> Option<Value> {
        path.split('.').try_fold(value, |value, key| Some(self.entries(Some(value)).find(|it| it.0 == key)?.1))
    }

    pub fn json(&self, value: Value) -> String {
        let mut text = String::new();
        self.write_json(value, &mut text);
        text
    }

    pub fn write_json(&self, value: Value, out: &mut String) {
        if let Value::Leaf(text) = value {
            return out.push_str(&self.texts[text]);
        }
        out.push('{');
        for (at, (key, value)) in self.entries(Some(value)).enumerate() {
            out.extend([if at == 0 { "\"" } else { ",\"" }, key, "\":"]);
            self.write_json(value, out);
        }
        out.push('}');
    }

    /// For reading: a string loses its quotes and escapes.
    pub fn shown(&self, value: Value) -> String {
        let json = self.json(value);
        serde_json::from_str(&json).unwrap_or(json)
    }

    pub fn parsed<T: serde::de::DeserializeOwned>(&self, value: Value, path: &str) -> Option<T> {
        match self.get(value, path)? {
            Value::Leaf(text) => serde_json::from_str(&self.texts[text]).ok(),
            object => serde_json::from_str(&self.json(object)).ok(),
        }
    }

    /// Every leaf below a value, with its path.
    pub fn leaves(&self, value: Value) -> Vec<(String, Value)> {
        let below = |(key, value): (&str, Value)| match value {
            Value::Leaf(_) => vec![(key.to_owned(), value)],
            _ => self.leaves(value).into_iter().map(|(path, leaf)| (format!("{key}.{path}"), leaf)).collect(),
        };
        self.entries(Some(value)).flat_map(below).collect()
    }
}
