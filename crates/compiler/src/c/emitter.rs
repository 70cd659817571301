//! The state of writing one function, and what every kind of operation needs of it.

use std::collections::{BTreeMap, BTreeSet};
use tilescope_probes::c_string;

use rustc_hash::{FxHashMap, FxHashSet};
use tilescope_ir::alias::ValueSet;
use tilescope_ir::ops::Typing;
use tilescope_ir::{DataType, Expr, Function, Number, Program, ValueId};
use tilescope_model::{Platform, Space};
use tilescope_syntax::names::in_source;

use super::elements::{Element, computed};
use super::scalars::Variables;
use super::text::{Text, ascii, integer};
use super::values::{Value, View};
use crate::refusal::{NOT_KNOWN, Refusal, Result, refuse};

/// The loops that are functions of their own: by heading, the body.
pub(super) type Loops = BTreeMap<String, String>;

/// What all calls of a function agree on, for each parameter. A term that they do not agree on is unknown.
pub(super) type Agreed = FxHashMap<String, Vec<Argument>>;

#[derive(Clone)]
pub(super) struct Argument {
    pub value: Value,
    /// For each axis of a tensor, whether every caller has all of it valid.
    pub is_whole: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It submits tasks.
    Entry,
    Kernel,
    /// It says what a kernel will touch.
    Footprint,
}

impl Role {
    pub fn symbol(self, function: &str) -> String {
        format!("{}_{}", ascii(function), if self == Role::Kernel { "kernel" } else { "footprint" })
    }

    pub fn heading(self, function: &str) -> String {
        match self {
            Role::Entry => "void ts_orchestrate(const ts_value *arguments)".into(),
            Role::Kernel => format!("void {}(ts_core *core, const ts_value *arguments)", self.symbol(function)),
            Role::Footprint => {
                format!("static void {}(ts_core *core, const ts_value *arguments)", self.symbol(function))
            }
        }
    }
}

pub(super) struct Emitter<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub role: Role,
    pub platform: Platform,
    pub agreed: &'a mut Agreed,
    /// The slots of carries that their loop changes. Writing starts again when one is found.
    pub changing: &'a mut FxHashSet<(ValueId, usize)>,
    /// What a footprint leaves out, since it depends on data.
    pub from_data: ValueSet,
    pub text: Text,
    pub variables: Variables,
    pub values: FxHashMap<ValueId, Value>,
    pub spaces: BTreeSet<Space>,
    pub list_lengths: BTreeSet<i64>,
    pub outlined: Loops,
    /// The functions for the host's calls to chips.
    pub chips: Vec<String>,
}

/// A function in C.
pub(super) struct Emitted {
    /// With its braces.
    pub body: String,
    /// The loops that it calls.
    pub outlined: Loops,
    pub chips: Vec<String>,
}

impl Emitter<'_> {
    pub fn emit(
        program: &Program,
        function: &Function,
        role: Role,
        platform: Platform,
        agreed: &mut Agreed,
    ) -> Result<Emitted> {
        let mut changing = FxHashSet::default();
        loop {
            let known = changing.len();
            let mut emitter = Emitter {
                program,
                function,
                role,
                platform,
                agreed,
                changing: &mut changing,
                from_data: ValueSet::default(),
                text: Text::default(),
                variables: Variables::default(),
                values: FxHashMap::default(),
                spaces: BTreeSet::new(),
                list_lengths: BTreeSet::new(),
                outlined: Loops::new(),
                chips: Vec::new(),
            };
            emitter.text.depth = 1;
            emitter.body().map_err(|refusal| refusal.at(&function.span))?;
            if emitter.changing.len() == known {
                return Ok(Emitted { body: emitter.written_body(), outlined: emitter.outlined, chips: emitter.chips });
            }
        }
    }

    pub fn written_body(&self) -> String {
        let mut code = String::from("{\n");
        for space in self.spaces.iter().map(|space| space.as_str()) {
            code += &format!("  char *const {space} = core->memory[TS_{}];\n", space.to_uppercase());
        }
        for length in &self.list_lengths {
            code += &format!("  typedef struct {{ int64_t at[{length}]; }} ts_list_{length};\n");
        }
        code + &self.text.lines + "}\n"
    }

    pub fn code(&self, term: &Expr) -> String {
        self.variables.code(term)
    }

    pub fn value(&self, value: ValueId) -> Result<&Value> {
        self.values
            .get(&value)
            .ok_or_else(|| Refusal::new(format!("`{}` has no value here", in_source(self.function.name_of(value)))))
    }

    pub fn view(&self, value: ValueId) -> Result<View> {
        match self.value(value)? {
            Value::View(view) => Ok(view.clone()),
            _ => refuse(format!(
                "a tensor or a tile is needed, and `{}` is none",
                in_source(self.function.name_of(value))
            )),
        }
    }

    /// The term for a scalar operand.
    pub fn term(&self, scalar: &Expr) -> Result<Expr> {
        if *scalar == Expr::Unknown {
            return refuse(NOT_KNOWN);
        }
        for value in scalar.values() {
            if !matches!(self.value(value)?, Value::Scalar { .. }) {
                return refuse(format!(
                    "a scalar is needed, and `{}` is none",
                    in_source(self.function.name_of(value))
                ));
            }
        }
        Ok(scalar.substituted(&|value| {
            if let Value::Scalar { term, .. } = &self.values[&value] { Some(term.clone()) } else { None }
        }))
    }

    pub fn operand(&self, operand: &Expr) -> Result<Value> {
        if let Some(value) = operand.as_value() {
            return self.value(value).cloned();
        }
        Ok(self.scalar(self.term(operand)?))
    }

    pub fn scalar(&self, term: Expr) -> Value {
        Value::Scalar { is_float: self.variables.is_float(&term), term }
    }

    pub fn integer(&mut self, name: &str, scalar: &Expr) -> Result<Expr> {
        let term = self.term(scalar)?;
        if self.variables.is_float(&term) {
            return refuse("an integer is needed, and this is a float");
        }
        Ok(self.named(name, term))
    }

    pub fn integers(&mut self, name: &str, scalars: &[Expr]) -> Result<Vec<Expr>> {
        scalars.iter().map(|scalar| self.integer(name, scalar)).collect()
    }

    /// What is negative counts as nothing.
    pub fn extents(&mut self, scalars: &[Expr]) -> Result<Vec<Expr>> {
        scalars.iter().map(|scalar| self.integer("extent", &scalar.clone().max(0))).collect()
    }

    /// A new variable that holds what some code gives now.
    pub fn declare(&mut self, c_type: &str, name: &str, code: &str) -> Expr {
        let name = self.text.variable(c_type, name);
        self.text.work(format!("{c_type}const {name} = {code};"));
        self.variables.add(name, c_type == "double ")
    }

    /// A variable for the term, unless it is one or is a constant.
    pub fn named(&mut self, name: &str, term: Expr) -> Expr {
        if term.number().is_some() || term.as_value().is_some() {
            return term;
        }
        self.declare(if self.variables.is_float(&term) { "double " } else { "int64_t " }, name, &self.code(&term))
    }

    /// A scalar operand, in the type of the elements beside it.
    pub fn element(&mut self, scalar: &Expr, data_type: DataType) -> Result<Element> {
        let term = self.term(scalar)?.cast(data_type);
        let code = match term.number() {
            Some(Number::Integer(value)) => integer(value),
            // With a variable for a float, the loops that differ only in that are compiled once.
            _ => {
                let name = self.text.variable(&format!("{} ", computed(data_type)), "scalar");
                self.text.work(format!("const {} {name} = {};", computed(data_type), self.code(&term)));
                name
            }
        };
        Ok(Element::new(code, data_type))
    }

    /// Asks an operation's definition, which then sees terms for its operands.
    pub fn with_typing<T>(&self, ask: impl FnOnce(&Typing) -> T) -> T {
        let arrays = |value: ValueId| {
            let mut array = self.view(value).ok()?.ty();
            array.layout = self.function.array(value).map_or(array.layout, |stated| stated.layout);
            Some(array)
        };
        let scalars = |scalar: &Expr| self.term(scalar).unwrap_or(Expr::Unknown);
        ask(&Typing::new(self.function, self.platform, &arrays, &scalars))
    }

    /// Writes a statement that runs if the condition holds.
    pub fn guarded(&mut self, condition: &Expr, statement: &str) {
        match condition.known() {
            Some(0) => {}
            Some(_) => self.text.work(statement),
            None => self.text.work(format!("if ({}) {statement}", self.code(condition))),
        }
    }

    /// The program stops with the message unless the condition holds. A footprint leaves that to its kernel.
    pub fn require(&mut self, condition: &Expr, message: &str) -> Result<()> {
        match condition.known() {
            Some(0) => return refuse(message),
            None if self.role != Role::Footprint => {
                self.text.work(format!("ts_require(HERE, {}, {});", self.code(condition), c_string(message)))
            }
            _ => {}
        }
        Ok(())
    }
}
