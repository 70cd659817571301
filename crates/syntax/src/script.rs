//! A user's Python file: the ordinary Python that works out its constants, and the kernels within it.

use std::sync::{Arc, OnceLock};

use crate::{BinaryOperator, Expression, Function, Keyword, Problem};

#[derive(Debug, Default)]
pub struct Script {
    pub statements: Vec<Statement>,
    /// The functions and classes at its top level that hold kernels.
    pub factories: Vec<Factory>,
    pub method_calls: Vec<MethodCall>,
    /// The names that a function declares `global`, and so may set whenever it is called.
    pub mutable_globals: Vec<String>,
    pub syntax_errors: Vec<Problem>,
}

/// A call such as `kernel.compile(x, config=…)`, anywhere in the file.
#[derive(Debug)]
pub struct MethodCall {
    pub owner: String,
    pub method: String,
    pub keywords: Vec<String>,
    pub line: u32,
}

#[derive(Debug)]
pub struct Factory {
    /// It is empty for a statement such as `if __name__ == "__main__":`.
    pub name: String,
    pub line: u32,
    /// Where each of its kernels starts.
    pub kernel_lines: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModulePath {
    /// The dots before it.
    pub level: u32,
    pub dotted: String,
}

#[derive(Debug)]
pub enum Statement {
    /// `import a.b as name`, or with a `member`, `from a.b import member as name`.
    Import {
        module: ModulePath,
        member: Option<String>,
        name: String,
    },
    ImportAll(ModulePath),
    Assign {
        targets: Vec<Expression>,
        value: Expression,
    },
    Evaluate(Expression),
    /// The cases of a `match` may bind these names to any part of its subject.
    Capture {
        names: Vec<String>,
        subject: Expression,
    },
    If {
        condition: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    For {
        target: Expression,
        iterable: Expression,
        body: Vec<Statement>,
    },
    While {
        condition: Expression,
        body: Vec<Statement>,
    },
    /// `target += …` and the like. A list is changed where it is.
    Update {
        target: Expression,
        operator: BinaryOperator,
        operand: Expression,
    },
    Global(Vec<String>),
    Nonlocal(Vec<String>),
    Return(Expression),
    Break,
    Continue,
    Raise,
    Def(Arc<Def>),
    Class(Arc<Class>),
    Kernel(Arc<Kernel>),
    /// A `@pl.program`.
    Program {
        name: String,
        kernels: Vec<Arc<Kernel>>,
    },
    /// Python that is not followed here. What its statements bind is not known.
    Uncertain(Vec<Statement>),
}

#[derive(Debug)]
pub struct Decorator {
    /// The last part of its dotted name, such as `property`.
    pub name: String,
    pub expression: Expression,
}

/// A plain Python function.
#[derive(Debug)]
pub struct Def {
    pub name: String,
    pub decorators: Vec<Decorator>,
    pub(crate) code: OnceLock<Option<Code>>,
    pub(crate) deferred: Option<Deferred>,
}

impl Def {
    /// False if each default is a plain constant. It says so without parsing the function.
    pub fn may_compute_defaults(&self) -> bool {
        let Some(deferred) = &self.deferred else { return true };
        let heading = deferred.text.split(":\n").next().unwrap_or_default();
        let mut defaults = heading.split('=').skip(1).filter_map(|rest| rest.split([',', ')']).next()).map(str::trim);
        defaults.any(|default| !matches!(default, "None" | "True" | "False") && default.parse::<f64>().is_err())
    }

    /// `None` if it is not valid Python.
    pub fn code(&self) -> Option<&Code> {
        self.code.get_or_init(|| crate::parse::parse_code(self.deferred.as_ref()?)).as_ref()
    }
}

#[derive(Clone, Debug)]
pub struct Lambda {
    /// As it is written.
    pub text: String,
    pub def: Arc<Def>,
}

impl Lambda {
    /// The names that it takes from the code around it.
    pub(crate) fn free_names(&self) -> Vec<&str> {
        let Some(code) = self.def.code() else { return Vec::new() };
        let mut names = match code.body.last() {
            Some(Statement::Return(result)) => result.names(),
            _ => Vec::new(),
        };
        let starred = code.other_positional.iter().chain(&code.other_keywords);
        let own = Vec::from_iter(code.parameters.iter().map(|(name, _)| name).chain(starred).map(String::as_str));
        names.retain(|name| !own.contains(name));
        for (_, default) in &code.parameters {
            names.extend(default.iter().flat_map(Expression::names));
        }
        names
    }
}

impl PartialEq for Lambda {
    fn eq(&self, other: &Lambda) -> bool {
        self.text == other.text
    }
}

#[derive(Debug)]
pub struct Code {
    /// Each with its default.
    pub parameters: Vec<(String, Option<Expression>)>,
    /// How many of them stand before the star.
    pub positional_count: usize,
    /// The name of its `*args`.
    pub other_positional: Option<String>,
    /// The name of its `**kwargs`.
    pub other_keywords: Option<String>,
    pub is_generator: bool,
    pub names_super: bool,
    pub body: Vec<Statement>,
}

/// A function that is not parsed yet.
#[derive(Debug)]
pub(crate) struct Deferred {
    pub text: String,
    /// What stands for the language where it is defined.
    pub prefixes: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub bases: Vec<Expression>,
    pub decorators: Vec<Decorator>,
    /// The names that its body annotates, which are a dataclass's fields.
    pub fields: Vec<String>,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub struct Kernel {
    /// Without `pl.`: `jit`, `jit.incore`, `function`.
    pub decorator: String,
    pub function: Function,
    pub defaults: Vec<Keyword>,
}
