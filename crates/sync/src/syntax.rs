//! The part of C++ that kernels use. A type is an expression too, since only a lookup tells `N` from `T` in `f<N, T>`.

use crate::kind::Kind;

pub type Line = u32;

/// `using namespace` declares a variable of this name, and so has a variable's scope.
pub const USING_DIRECTIVE: &str = "using namespace";

#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// The constants and types outside any function, in order.
    pub globals: Vec<Global>,
    /// Where text outside any function could not be parsed.
    pub unparsed: Option<Line>,
}

pub struct Global {
    /// Such as `outer::inner::`. It is empty for the global namespace.
    pub namespace: String,
    pub statement: Statement,
}

pub struct Function {
    pub name: String,
    pub namespace: String,
    /// How many of the program's globals stand before it.
    pub position: usize,
    pub returns: Expression,
    pub line: Line,
    pub body_line: Line,
    pub last_line: Line,
    pub is_inline: bool,
    pub template: Vec<Parameter>,
    pub parameters: Vec<Parameter>,
    pub body: Statement,
}

pub struct Parameter {
    pub name: String,
    pub of_type: Expression,
    pub is_reference: bool,
    pub default: Option<Expression>,
}

pub struct Statement {
    pub line: Line,
    pub kind: StatementKind,
}

pub enum StatementKind {
    Block(Vec<Statement>),
    Declare(Vec<Variable>),
    Struct(Struct),
    Enum(Enum),
    /// `using scope::name;`
    Import(Name),
    Evaluate(Expression),
    If {
        condition: Expression,
        then: Box<Statement>,
        otherwise: Option<Box<Statement>>,
    },
    Loop(Box<Loop>),
    Switch {
        value: Expression,
        cases: Vec<Case>,
    },
    Return(Option<Expression>),
    Break,
    Continue,
    Unsupported(String),
}

/// A variable, a namespace or an alias of a type.
pub struct Variable {
    pub name: String,
    pub of_type: Expression,
    pub is_reference: bool,
    pub extents: Vec<Option<Expression>>,
    pub initial: Option<Expression>,
}

pub struct Struct {
    pub name: String,
    pub template: Vec<Parameter>,
    /// Only the static members and aliases.
    pub constants: Vec<Statement>,
    pub has_methods: bool,
}

pub struct Enum {
    pub name: String,
    pub is_scoped: bool,
    pub base: Option<Expression>,
    pub enumerators: Vec<(String, Option<Expression>)>,
}

pub struct Loop {
    pub condition: Option<Expression>,
    pub step: Option<Expression>,
    pub body: Statement,
    /// False for `do`.
    pub tests_first: bool,
}

pub struct Case {
    /// None for `default`.
    pub label: Option<Expression>,
    pub body: Vec<Statement>,
}

#[derive(Clone)]
pub enum Expression {
    Integer(i64, Kind),
    /// A float, a string or another literal that decides no address.
    Opaque,
    Name(Name),
    Namespace(String),
    PointerType,
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    Conditional(Box<[Expression; 3]>),
    /// The operator is that of `+=` and the like.
    Assign {
        operator: Option<&'static str>,
        target: Box<Expression>,
        value: Box<Expression>,
        gives_old: bool,
    },
    Cast {
        to: Box<Expression>,
        value: Box<Expression>,
    },
    SizeOf(Box<Expression>),
    Index(Box<Expression>, Box<Expression>),
    Member(Box<Expression>, String),
    Call {
        callee: Box<Expression>,
        arguments: Vec<Expression>,
    },
    /// What stands in braces, or in the brackets of a constructor.
    List(Vec<Expression>),
    Unsupported(String),
}

/// `scope::text<arguments>`
#[derive(Clone)]
pub struct Name {
    pub scope: Option<Box<Name>>,
    /// It is empty for the scope of `::name`.
    pub text: String,
    /// The text with its scopes, and without template arguments.
    pub spelling: String,
    pub arguments: Vec<Expression>,
}

impl Name {
    pub fn new(text: &str) -> Name {
        Name { scope: None, text: text.to_owned(), spelling: text.to_owned(), arguments: Vec::new() }
    }

    /// Puts one more scope in front.
    pub fn within(mut self, outer: Name) -> Name {
        self.spelling = format!("{}::{}", outer.spelling, self.spelling);
        self.scope = Some(Box::new(match self.scope {
            Some(scope) => scope.within(outer),
            None => outer,
        }));
        self
    }
}

impl Expression {
    pub fn name(text: &str) -> Expression {
        Expression::Name(Name::new(text))
    }

    /// None for a name with a scope.
    pub fn as_name(&self) -> Option<&str> {
        match self {
            Expression::Name(name) if name.scope.is_none() => Some(&name.text),
            _ => None,
        }
    }

    /// Whether evaluating it makes no call and no assignment.
    pub fn is_pure(&self) -> bool {
        match self {
            Expression::Assign { .. } | Expression::Call { .. } | Expression::Unsupported(_) => false,
            Expression::Unary(_, operand) | Expression::SizeOf(operand) | Expression::Member(operand, _) => {
                operand.is_pure()
            }
            Expression::Binary(_, first, second)
            | Expression::Index(first, second)
            | Expression::Cast { to: first, value: second } => first.is_pure() && second.is_pure(),
            Expression::Conditional(parts) => parts.iter().all(Expression::is_pure),
            Expression::List(items) => items.iter().all(Expression::is_pure),
            _ => true,
        }
    }
}
