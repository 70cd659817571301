//! Prints a syntax tree as today's PyPTO does, one statement a line.

mod expressions;

use std::fmt::{self, Display, Formatter};

use tilescope_model::SourcePlace;

use crate::{
    Block, Callee, Direction, Expression, Function, FunctionKind, Loop, MemRef, Parameter, Program, Shaped, Statement,
    StatementKind, Target, Type,
};

fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A program's text.
#[derive(Default)]
pub struct Printed {
    pub text: String,
    /// Each line that has a place in the source, from 1.
    pub spans: Vec<(u32, SourcePlace)>,
    lines: u32,
}

impl Program {
    pub fn printed(&self) -> Printed {
        let mut out = Printed::default();
        out.line(0, &format!("# pypto.program: {}\n{}\n", self.name, self.imports.join("\n")));
        if !self.declarations.is_empty() {
            out.block(0, &self.declarations);
            out.line(0, "");
        }
        out.line(0, &format!("@pl.program\nclass {}:", self.name));
        self.functions.iter().for_each(|function| out.function(function));
        out
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.printed().text)
    }
}

impl Printed {
    fn line(&mut self, depth: usize, text: &str) {
        self.text.extend(std::iter::repeat_n("    ", depth).chain([text, "\n"]));
        self.lines += text.split('\n').count() as u32;
    }

    fn function(&mut self, function: &Function) {
        let kind =
            (function.kind != FunctionKind::Opaque).then(|| format!("type=pl.FunctionType.{}", function.kind.as_str()));
        match joined(kind.into_iter().chain(function.options.iter().map(|(key, value)| format!("{key}={value}")))) {
            options if options.is_empty() => self.line(1, "@pl.function"),
            options => self.line(1, &format!("@pl.function({options})")),
        }
        let own = function.takes_self.then(|| "self".to_owned());
        let parameters = joined(own.into_iter().chain(function.parameters.iter().map(Parameter::to_string)));
        let returns = function.returns.as_ref().map_or(String::new(), |returns| format!(" -> {returns}"));
        self.line(1, &format!("def {}({parameters}){returns}:", function.name));
        self.block(2, &function.body);
    }

    fn block(&mut self, depth: usize, block: &Block) {
        if block.is_empty() {
            self.line(depth, "pass");
        }
        for statement in block {
            statement.comments.iter().for_each(|comment| self.line(depth, &format!("#{comment}")));
            self.spans.extend(statement.source.clone().map(|source| (self.lines + 1, source)));
            self.line(depth, &statement.heading());
            for (at, inner) in statement.blocks().into_iter().enumerate().filter(|(at, it)| *at == 0 || !it.is_empty())
            {
                if at > 0 {
                    self.line(depth, "else:");
                }
                self.block(depth + 1, inner);
            }
        }
    }
}

impl Display for Parameter {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match (&self.annotation, self.direction) {
            (None, _) => write!(out, "{}", self.name),
            (Some(annotation), Direction::In) => write!(out, "{}: {annotation}", self.name),
            (Some(annotation), direction) => write!(out, "{}: pl.{direction:?}[{annotation}]", self.name),
        }
    }
}

impl Display for Target {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.name)?;
        self.annotation.iter().try_for_each(|annotation| write!(out, ": {annotation}"))
    }
}

impl Statement {
    /// Its first line as printed.
    pub fn heading(&self) -> String {
        // Python cannot annotate the names of a tuple.
        let named = |targets: &[Target]| {
            if let [only] = targets { only.to_string() } else { joined(targets.iter().map(|it| &it.name)) }
        };
        match &self.kind {
            StatementKind::Assign { targets, value } => format!("{} = {value}", named(targets)),
            StatementKind::Yield { targets, values } if targets.is_empty() => format!("pl.yield_({})", joined(values)),
            StatementKind::Yield { targets, values } => format!("{} = pl.yield_({})", named(targets), joined(values)),
            StatementKind::Evaluate(value) => value.to_string(),
            StatementKind::Return(values) => format!("return {}", joined(values)).trim_end().to_owned(),
            StatementKind::For(looped) => loop_heading(looped),
            StatementKind::While { condition, .. } => format!("while {condition}:"),
            StatementKind::If { condition, .. } => format!("if {condition}:"),
            StatementKind::With { scope, task: Some(task), .. } => format!("with {scope} as {task}:"),
            StatementKind::With { scope, .. } => format!("with {scope}:"),
            StatementKind::Break => "break".into(),
            StatementKind::Continue => "continue".into(),
            StatementKind::Pass => "pass".into(),
            StatementKind::Unparsed(text) => text.clone(),
        }
    }
}

fn loop_heading(Loop { counter, carries, range, .. }: &Loop) -> String {
    let (mut range, mut targets) = (range.clone(), Vec::from_iter(counter.clone()));
    if !carries.is_empty() {
        let names = carries.iter().map(|carry| Expression::Name(carry.name.clone()));
        targets.push(Expression::Tuple(names.collect()).to_string());
        let initial = Expression::Tuple(carries.iter().map(|carry| carry.initial.clone()).collect());
        let at = range.keywords.iter().position(|(key, _)| key == "attrs").unwrap_or(range.keywords.len());
        range.keywords.insert(at, ("init_values".into(), initial));
    }
    format!("for {} in {range}:", if targets.is_empty() { "()".into() } else { joined(targets) })
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Type::Tensor(tensor) if tensor.is_distributed => write!(out, "pld.DistributedTensor[{tensor}]"),
            Type::Tensor(tensor) => write!(out, "pl.Tensor[{tensor}]"),
            Type::Tile(tile) => write!(out, "pl.Tile[{tile}]"),
            Type::Scalar(element) => write!(out, "pl.Scalar[pl.{}]", element.as_str()),
            Type::Tuple(members) if members.is_empty() => write!(out, "pl.Tuple[()]"),
            Type::Tuple(members) => write!(out, "pl.Tuple[{}]", joined(members)),
            Type::Array(length, element) => write!(out, "pl.Array[{length}, pl.{}]", element.as_str()),
            Type::Pointer => write!(out, "pl.Ptr"),
            Type::Other(expression) => expression.fmt(out),
        }
    }
}

impl Display for Shaped {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_tensor_view = |view: &&crate::Call| view.callee == Callee::Builtin("TensorView".into());
        let (early_view, late_view) =
            (self.view.iter().filter(is_tensor_view), self.view.iter().filter(|it| !is_tensor_view(it)));
        let fields = [format!("[{}]", joined(&self.shape)), format!("pl.{}", self.data_type.as_str())]
            .into_iter()
            .chain(self.others.iter().map(ToString::to_string))
            .chain(early_view.map(ToString::to_string))
            .chain(self.memref.iter().map(ToString::to_string))
            .chain(self.space.map(|space| format!("pl.Mem.{}", space.as_str())))
            .chain(late_view.map(ToString::to_string));
        out.write_str(&joined(fields))
    }
}

impl Display for MemRef {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let base = if self.is_declared { Expression::Name } else { Expression::Text };
        write!(out, "pl.MemRef({}, {}, {})", base(self.base.clone()), self.offset, self.size)
    }
}
