//! A parsed layout, and checked access to its fields.

use crate::Result;

#[derive(Debug, Clone)]
pub(crate) enum Value {
    Number(usize),
    Flag(bool),
    List(Vec<Value>),
    /// A plain dictionary is an attribute without a name.
    Attribute(Attribute),
}

#[derive(Debug, Clone)]
pub(crate) struct Attribute {
    pub name: String,
    pub fields: Vec<(String, Value)>,
}

/// These say how the CTAs of a cluster share a tensor. Older versions of Triton print the last three.
const CLUSTER_FIELDS: [&str; 5] = ["CGALayout", "block", "CTAsPerCGA", "CTASplitNum", "CTAOrder"];

impl Value {
    fn number(&self) -> Option<usize> {
        if let Value::Number(number) = self { Some(*number) } else { None }
    }

    fn numbers(&self) -> Option<Vec<usize>> {
        let Value::List(items) = self else { return None };
        items.iter().map(Value::number).collect()
    }

    fn vectors(&self) -> Option<Vec<Vec<usize>>> {
        let Value::List(items) = self else { return None };
        items.iter().map(Value::numbers).collect()
    }
}

impl Attribute {
    /// Refuses several CTAs, and any field that is not known, since it might move elements.
    pub fn check_fields(&self, known: &[&str]) -> Result<()> {
        for (position, (key, value)) in self.fields.iter().enumerate() {
            if !known.contains(&key.as_str()) && !CLUSTER_FIELDS.contains(&key.as_str()) {
                return Err(format!("The layout has the unknown field `{key}`."));
            }
            if self.fields[..position].iter().any(|(earlier, _)| earlier == key) {
                return Err(format!("The layout has `{key}` twice."));
            }
            let has_one_cta = match key.as_str() {
                "CGALayout" | "block" => value.vectors().is_some_and(|bases| bases.is_empty()),
                "CTAsPerCGA" | "CTASplitNum" => self.numbers(key)?.iter().all(|&count| count == 1),
                _ => true,
            };
            if !has_one_cta {
                return Err(format!("A layout over several CTAs (`{key}`) is not drawn."));
            }
        }
        Ok(())
    }

    /// Into how many different parts the CTAs of a cluster divide a tensor.
    pub fn share_count(&self) -> u64 {
        let mut count: u64 = 1;
        for split in self.numbers("CTASplitNum").unwrap_or_default() {
            count = count.saturating_mul(split.max(1) as u64);
        }
        // Each basis that is not 0 halves a CTA's part.
        for basis in ["CGALayout", "block"].into_iter().flat_map(|key| self.vectors(key).unwrap_or_default()) {
            if basis.iter().any(|&step| step != 0) {
                count = count.saturating_mul(2);
            }
        }
        count
    }

    pub fn unsupported(&self) -> String {
        format!("The layout #{} is not drawn.", self.name)
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.iter().any(|(name, _)| name == key)
    }

    fn value(&self, key: &str) -> Result<&Value> {
        let field = self.fields.iter().find(|(name, _)| name == key);
        field.map(|(_, value)| value).ok_or_else(|| format!("The layout has no `{key}`."))
    }

    pub fn number(&self, key: &str) -> Result<usize> {
        self.value(key)?.number().ok_or_else(|| format!("`{key}` is not a number."))
    }

    pub fn number_or(&self, key: &str, default: usize) -> Result<usize> {
        if self.has(key) { self.number(key) } else { Ok(default) }
    }

    pub fn numbers(&self, key: &str) -> Result<Vec<usize>> {
        self.value(key)?.numbers().ok_or_else(|| format!("`{key}` is not a list of numbers."))
    }

    /// A flag that is left out is false.
    pub fn flag(&self, key: &str) -> Result<bool> {
        match self.value(key) {
            Ok(Value::Flag(flag)) => Ok(*flag),
            Ok(_) => Err(format!("`{key}` is neither true nor false.")),
            Err(_) => Ok(false),
        }
    }

    pub fn attribute(&self, key: &str) -> Result<&Attribute> {
        match self.value(key)? {
            Value::Attribute(attribute) => Ok(attribute),
            _ => Err(format!("`{key}` is not a layout.")),
        }
    }

    /// A list that is left out is empty.
    pub fn vectors(&self, key: &str) -> Result<Vec<Vec<usize>>> {
        let Ok(value) = self.value(key) else { return Ok(Vec::new()) };
        value.vectors().ok_or_else(|| format!("`{key}` is not a list of vectors."))
    }

    /// The base-2 logarithm of a number.
    pub fn bits(&self, key: &str) -> Result<u32> {
        log2(self.number(key)?, key)
    }

    /// The base-2 logarithms of a list with a number for each dimension.
    pub fn bits_by_dimension(&self, key: &str, rank: usize) -> Result<Vec<u32>> {
        let numbers = self.numbers(key)?;
        check_rank(key, numbers.len(), rank)?;
        numbers.iter().map(|&number| log2(number, key)).collect()
    }

    /// The dimensions, fastest first.
    pub fn order(&self, rank: usize) -> Result<Vec<usize>> {
        let order = self.numbers("order")?;
        check_rank("order", order.len(), rank)?;
        if !(0..rank).all(|dimension| order.contains(&dimension)) {
            return Err(format!("`order` is {order:?}, which does not name each dimension once."));
        }
        Ok(order)
    }
}

pub(crate) fn log2(number: usize, key: &str) -> Result<u32> {
    if !number.is_power_of_two() {
        return Err(format!("`{key}` has {number}, which is not a power of 2."));
    }
    Ok(number.ilog2())
}

pub(crate) fn check_rank(key: &str, length: usize, rank: usize) -> Result<()> {
    if length != rank {
        return Err(format!("`{key}` has rank {length}, but the type needs rank {rank}."));
    }
    Ok(())
}
