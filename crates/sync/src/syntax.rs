//! The part of C++ that kernels use. A type is an expression too, since only a lookup tells `N` from `T` in `f<N, T>`.

pub type Line = u32;

#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// The constants and types outside any function, in order.
    pub globals: Vec<Statement>,
    /// Where text outside any function could not be parsed.
    pub unparsed: Option<Line>,
}

pub struct Function {
    pub name: String,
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
    Evaluate(Expression),
    If { condition: Expression, then: Box<Statement>, otherwise: Option<Box<Statement>> },
    Loop(Box<Loop>),
    Switch { value: Expression, cases: Vec<Case> },
    Return(Option<Expression>),
    Break,
    Continue,
    Unsupported(String),
}

/// A variable, an enumerator or an alias of a type.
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
    Integer(i64),
    /// A float, a string or another literal that decides no address.
    Opaque,
    Name(Name),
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
    pub text: String,
    pub arguments: Vec<Expression>,
}

impl Expression {
    pub fn name(text: &str) -> Expression {
        Expression::Name(Name { scope: None, text: text.to_owned(), arguments: Vec::new() })
    }

    pub fn as_name(&self) -> Option<&str> {
        match self {
            Expression::Name(name) => Some(&name.text),
            _ => None,
        }
    }
}
