use crate::script::Lambda;

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Name(String),
    /// A name of the language, without `pl.`: `FP32`, `Mem.Vec`.
    Symbol(String),
    Integer(i128),
    Float(f64),
    Boolean(bool),
    Text(String),
    None,
    Ellipsis,
    List(Vec<Expression>),
    Tuple(Vec<Expression>),
    Dictionary(Vec<(Expression, Expression)>),
    Unary(UnaryOperator, Box<Expression>),
    Binary(BinaryOperator, Box<[Expression; 2]>),
    Attribute(Box<Expression>, String),
    /// What is indexed, and the index.
    Index(Box<[Expression; 2]>),
    /// Start, stop and step, in an index.
    Slice(Box<[Option<Expression>; 3]>),
    Call(Box<Call>),
    /// The condition, the value if it holds, and the other. This and the next five occur only in a user's file.
    Conditional(Box<[Expression; 3]>),
    /// The links of `a < b < c`.
    Comparisons(Vec<Expression>),
    Comprehension(Box<Comprehension>),
    /// The parts of an f-string.
    Formatted(Vec<Expression>),
    Starred(Box<Expression>),
    Lambda(Box<Lambda>),
    Unparsed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comprehension {
    /// For a dictionary.
    pub key: Option<Expression>,
    pub element: Expression,
    pub clauses: Vec<Clause>,
    /// It stands in round brackets, and gives its items only once.
    pub is_generator: bool,
}

impl Comprehension {
    /// All but its targets.
    pub fn parts(&self) -> impl Iterator<Item = &Expression> {
        let sources = self.clauses.iter().flat_map(|clause| clause.conditions.iter().chain([&clause.iterable]));
        sources.chain(&self.key).chain([&self.element])
    }
}

/// `for target in iterable if condition`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub target: Expression,
    pub iterable: Expression,
    pub conditions: Vec<Expression>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Expression>,
    pub keywords: Vec<Keyword>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    /// Without `pl.`, but with `pld.`: `tile.add`, `range`, `pld.tile.put`.
    Builtin(String),
    /// `self.name`.
    Function(String),
    /// Any other name, with its dots: `min`, `math.sqrt`.
    Other(String),
    /// A method of something that is not a name, as in `"a b".split()`.
    Method(Box<Expression>, String),
}

pub type Keyword = (String, Expression);

pub fn keyword<'a, T>(keywords: &'a [(String, T)], name: &str) -> Option<&'a T> {
    keywords.iter().find(|(key, _)| key == name).map(|(_, value)| value)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
    Invert,
}

macro_rules! binary_operators {
    ($($name:ident = $text:literal, $precedence:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BinaryOperator {
            $($name,)*
        }

        impl BinaryOperator {
            pub fn as_str(self) -> &'static str {
                match self { $(BinaryOperator::$name => $text,)* }
            }

            pub fn from_symbol(text: &str) -> Option<BinaryOperator> {
                match text { $($text => Some(BinaryOperator::$name),)* _ => None }
            }

            /// Python's: a greater one binds more tightly.
            pub fn precedence(self) -> u8 {
                match self { $(BinaryOperator::$name => $precedence,)* }
            }
        }
    };
}

binary_operators! {
    Or = "or", 1;
    And = "and", 2;
    Equal = "==", 4;
    NotEqual = "!=", 4;
    Less = "<", 4;
    LessOrEqual = "<=", 4;
    Greater = ">", 4;
    GreaterOrEqual = ">=", 4;
    In = "in", 4;
    NotIn = "not in", 4;
    Is = "is", 4;
    IsNot = "is not", 4;
    BitOr = "|", 5;
    BitXor = "^", 6;
    BitAnd = "&", 7;
    ShiftLeft = "<<", 8;
    ShiftRight = ">>", 8;
    Add = "+", 9;
    Subtract = "-", 9;
    Multiply = "*", 10;
    MatrixMultiply = "@", 10;
    Divide = "/", 10;
    FloorDivide = "//", 10;
    Modulo = "%", 10;
    Power = "**", 12;
}

impl BinaryOperator {
    pub fn gives_truth(self) -> bool {
        self.precedence() <= BinaryOperator::Equal.precedence()
    }
}

impl Call {
    /// What `target[index] = source` in a user's file is parsed as, until types say what it means.
    pub const SUBSCRIPT_WRITE: &str = "__setitem__";

    /// `path` is without `pl.`.
    pub fn of_language(path: &str, arguments: Vec<Expression>) -> Call {
        Call { callee: Callee::Builtin(path.into()), arguments, keywords: Vec::new() }
    }

    /// From a keyword, or from the compiler's `attrs`.
    pub fn option(&self, name: &str) -> Option<&Expression> {
        let given = keyword(&self.keywords, name).or_else(|| keyword(&self.keywords, "attrs")?.entry(name));
        given.filter(|value| **value != Expression::None)
    }

    /// Whether it is `pl.submit(self.f, …)` or the like, whose result ends with a task's id.
    pub fn is_submission(&self) -> bool {
        matches!(self.builtin(), Some("submit" | "spmd_submit"))
    }

    /// The function that it calls or submits.
    pub fn function(&self) -> Option<&str> {
        match (&self.callee, self.arguments.first()) {
            (Callee::Function(name), _) => Some(name),
            (_, Some(Expression::Attribute(_, name))) if self.is_submission() => Some(name),
            _ => None,
        }
    }

    pub fn builtin(&self) -> Option<&str> {
        match &self.callee {
            Callee::Builtin(name) => Some(name),
            _ => None,
        }
    }
}

impl Expression {
    pub fn as_name(&self) -> Option<&str> {
        match self {
            Expression::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn as_call(&self) -> Option<&Call> {
        match self {
            Expression::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Expression::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The `Vec` of `pl.Mem.Vec`.
    pub fn as_member(&self) -> Option<&str> {
        match self {
            Expression::Symbol(path) => path.rsplit('.').next(),
            _ => None,
        }
    }

    /// In a dictionary.
    pub fn entry(&self, key: &str) -> Option<&Expression> {
        match self {
            Expression::Dictionary(pairs) => pairs.iter().find(|it| it.0.as_text() == Some(key)).map(|it| &it.1),
            _ => None,
        }
    }

    pub fn as_items(&self) -> Option<&[Expression]> {
        match self {
            Expression::List(items) | Expression::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// Calls `visit` on each expression that stands directly within it.
    pub fn for_each_part<'e>(&'e self, mut visit: impl FnMut(&'e Expression)) {
        match self {
            Expression::List(items)
            | Expression::Tuple(items)
            | Expression::Comparisons(items)
            | Expression::Formatted(items) => items.iter().for_each(visit),
            Expression::Conditional(parts) => parts.iter().for_each(visit),
            Expression::Comprehension(comprehension) => comprehension.parts().for_each(visit),
            Expression::Dictionary(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            Expression::Unary(_, inner) | Expression::Attribute(inner, _) | Expression::Starred(inner) => visit(inner),
            Expression::Binary(_, sides) | Expression::Index(sides) => sides.iter().for_each(visit),
            Expression::Slice(bounds) => bounds.iter().flatten().for_each(visit),
            Expression::Call(call) => call.arguments.iter().chain(call.keywords.iter().map(|it| &it.1)).for_each(visit),
            _ => {}
        }
    }

    pub fn parts(&self) -> Vec<&Expression> {
        let mut parts = Vec::new();
        self.for_each_part(|part| parts.push(part));
        parts
    }

    /// Every name that it mentions.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.add_names_to(&mut names);
        names
    }

    pub(crate) fn add_names_to<'e>(&'e self, names: &mut Vec<&'e str>) {
        match self {
            Expression::Name(name) => names.push(name),
            Expression::Lambda(lambda) => names.extend(lambda.free_names()),
            _ => self.for_each_part(|part| part.add_names_to(names)),
        }
    }
}
