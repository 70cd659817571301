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
    Unparsed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Expression>,
    pub keywords: Vec<Keyword>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    /// Without `pl.`: `tile.add`, `range`.
    Builtin(String),
    /// `self.name`.
    Function(String),
    /// Anything else, as it is spelt: `min`, `pld.tile.put`.
    Other(String),
}

pub type Keyword = (String, Expression);

pub fn keyword<'a>(keywords: &'a [Keyword], name: &str) -> Option<&'a Expression> {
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

            pub fn spelt(text: &str) -> Option<BinaryOperator> {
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
    /// As Python computes it on floats, which gives a float or a truth.
    pub fn on_floats(self, a: f64, b: f64) -> Option<Expression> {
        use BinaryOperator::*;
        Some(match self {
            Add => Expression::Float(a + b),
            Subtract => Expression::Float(a - b),
            Multiply => Expression::Float(a * b),
            Divide => Expression::Float(a / b),
            FloorDivide => Expression::Float((a / b).floor()),
            Modulo => Expression::Float(a - b * (a / b).floor()),
            Power => Expression::Float(a.powf(b)),
            Equal => Expression::Boolean(a == b),
            NotEqual => Expression::Boolean(a != b),
            Less => Expression::Boolean(a < b),
            LessOrEqual => Expression::Boolean(a <= b),
            Greater => Expression::Boolean(a > b),
            GreaterOrEqual => Expression::Boolean(a >= b),
            _ => return None,
        })
    }

    pub fn gives_truth(self) -> bool {
        self.precedence() <= BinaryOperator::Equal.precedence()
    }

    /// As Python computes it on integers, with 1 for true.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        use BinaryOperator::*;
        let floor = || Some(a.checked_div(b)? - i64::from(a % b != 0 && (a < 0) != (b < 0)));
        match self {
            Add => a.checked_add(b),
            Subtract => a.checked_sub(b),
            Multiply => a.checked_mul(b),
            FloorDivide => floor(),
            Modulo => a.checked_sub(floor()?.checked_mul(b)?),
            Power => a.checked_pow(b.try_into().ok()?),
            ShiftLeft => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?),
            ShiftRight => a.checked_shr(b.try_into().ok()?),
            BitOr => Some(a | b),
            BitXor => Some(a ^ b),
            BitAnd => Some(a & b),
            Or => Some(if a == 0 { b } else { a }),
            And => Some(if a == 0 { a } else { b }),
            Equal => Some((a == b).into()),
            NotEqual => Some((a != b).into()),
            Less => Some((a < b).into()),
            LessOrEqual => Some((a <= b).into()),
            Greater => Some((a > b).into()),
            GreaterOrEqual => Some((a >= b).into()),
            Divide | MatrixMultiply => None,
        }
    }
}

impl Call {
    /// What `target[index] = source` in a user's file is parsed as, until types say what it means.
    pub const SUBSCRIPT_WRITE: &str = "__setitem__";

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

    /// Its value, if it is an integer that depends on no name.
    pub fn constant(&self) -> Option<i64> {
        self.evaluate(&|_| None)
    }

    /// Its value as an integer. `leaf` is asked about names, calls and whatever else is not plain arithmetic.
    pub fn evaluate(&self, leaf: &dyn Fn(&Expression) -> Option<i64>) -> Option<i64> {
        match self {
            Expression::Integer(value) => (*value).try_into().ok(),
            Expression::Boolean(value) => Some((*value).into()),
            Expression::Unary(UnaryOperator::Negate, operand) => operand.evaluate(leaf)?.checked_neg(),
            Expression::Unary(UnaryOperator::Not, operand) => Some((operand.evaluate(leaf)? == 0).into()),
            Expression::Unary(UnaryOperator::Invert, operand) => Some(!operand.evaluate(leaf)?),
            Expression::Binary(operator, sides) => operator.apply(sides[0].evaluate(leaf)?, sides[1].evaluate(leaf)?),
            Expression::Call(call) if call.builtin() == Some("const") => call.arguments.first()?.evaluate(leaf),
            _ => leaf(self),
        }
    }

    /// A constant that is not negative.
    pub fn count(&self) -> Option<u64> {
        self.constant()?.try_into().ok()
    }

    pub fn parts(&self) -> Vec<&Expression> {
        match self {
            Expression::List(items) | Expression::Tuple(items) => items.iter().collect(),
            Expression::Dictionary(pairs) => pairs.iter().flat_map(|(key, value)| [key, value]).collect(),
            Expression::Unary(_, inner) | Expression::Attribute(inner, _) => vec![inner],
            Expression::Binary(_, sides) | Expression::Index(sides) => sides.iter().collect(),
            Expression::Slice(bounds) => bounds.iter().flatten().collect(),
            Expression::Call(call) => call.arguments.iter().chain(call.keywords.iter().map(|it| &it.1)).collect(),
            _ => Vec::new(),
        }
    }

    /// Every name that it mentions.
    pub fn names(&self) -> Vec<&str> {
        self.as_name().into_iter().chain(self.parts().into_iter().flat_map(Expression::names)).collect()
    }
}
