//! One Python function's text, with the places at which it names globals.

use std::ops::Range;
use tilescope_syntax::dotted;

use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;
use tilescope_model::outline::indentation;

pub(super) struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    /// Ours, not the one that it was written with.
    pub decorator: String,
    locals: Vec<String>,
    text: String,
    /// From `def` to its end.
    span: Range<usize>,
    name_span: Range<usize>,
    /// For `a.b.c`, the spans of `a.b.c`, `a.b` and `a` with those names.
    mentions: Vec<Vec<(String, Range<usize>)>>,
}

pub(super) fn statements(text: &str) -> Result<Vec<Stmt>, String> {
    if let Some(problem) = tilescope_syntax::too_deep(text) {
        return Err(problem.message);
    }
    let module = ruff_python_parser::parse_module(text).map_err(|error| error.error.to_string())?;
    Ok(module.into_syntax().body.into_iter().collect())
}

/// Whether `replay.py` can build a value from its `repr`: a literal, or a Gluon layout made of such values.
pub(super) fn can_be_rebuilt(text: &str) -> bool {
    fn is_plain(expression: &Expr) -> bool {
        match expression {
            Expr::Tuple(tuple) => tuple.elts.iter().all(is_plain),
            Expr::List(list) => list.elts.iter().all(is_plain),
            Expr::UnaryOp(unary) => is_plain(&unary.operand),
            other => other.is_literal_expr(),
        }
    }
    fn is_plain_or_layout(expression: &Expr) -> bool {
        let Expr::Call(call) = expression else { return is_plain(expression) };
        call.func.as_name_expr().is_some_and(|name| name.id.ends_with("Layout"))
            && call.arguments.args.is_empty()
            && call.arguments.keywords.iter().all(|keyword| is_plain_or_layout(&keyword.value))
    }
    matches!(statements(text).as_deref(), Ok([Stmt::Expr(only)]) if is_plain_or_layout(&only.value))
}

#[derive(Default)]
struct Names {
    mentions: Vec<Vec<(String, Range<usize>)>>,
    assigned: Vec<String>,
}

impl<'a> Visitor<'a> for Names {
    fn visit_expr(&mut self, expression: &'a Expr) {
        let chain = std::iter::successors(Some(expression), |it| Some(&*it.as_attribute_expr()?.value));
        match (expression, dotted(expression)) {
            (Expr::Name(name), Some(text)) if name.ctx.is_store() => self.assigned.push(text),
            (_, Some(_)) => self.mentions.push(chain.filter_map(|it| Some((dotted(it)?, it.range().into()))).collect()),
            (_, None) => walk_expr(self, expression),
        }
    }
}

impl Function {
    /// The first function in `code`. Whatever else is there is left behind.
    pub fn parse(code: &str) -> Result<Function, String> {
        let margin = code.lines().find(|line| !line.trim().is_empty()).map_or(0, indentation);
        let text: String = code.lines().flat_map(|line| [&line[indentation(line).min(margin)..], "\n"]).collect();
        let body = statements(&text).map_err(|cause| format!("a function's source cannot be read: {cause}"))?;
        let definition =
            body.iter().find_map(Stmt::as_function_def_stmt).ok_or("the recorded source has no function")?;
        let parameters = Vec::from_iter(definition.parameters.iter().map(|it| it.name().to_string()));
        let mut names = Names { assigned: parameters.clone(), ..Names::default() };
        names.visit_parameters(&definition.parameters);
        definition.returns.iter().for_each(|it| names.visit_expr(it));
        names.visit_body(&definition.body);
        names.mentions.retain(|chain| chain.last().is_some_and(|root| !names.assigned.contains(&root.0)));
        names.mentions.sort_by_key(|chain| chain[0].1.start);
        let name_span: Range<usize> = definition.name.range().into();
        let span = text[..name_span.start].rfind("def").unwrap_or(name_span.start)..definition.end().into();
        let decorator = "triton.jit".into();
        Ok(Function {
            name: definition.name.to_string(),
            parameters,
            decorator,
            span,
            name_span,
            mentions: names.mentions,
            locals: names.assigned,
            text,
        })
    }

    pub fn has_local(&self, name: &str) -> bool {
        self.locals.iter().any(|it| it == name)
    }

    /// Each as a list of parts, such as `["tl", "load"]`.
    pub fn globals(&self) -> impl Iterator<Item = Vec<&str>> {
        self.mentions.iter().map(|chain| chain[0].0.split('.').collect())
    }

    /// Its text under another name, and with other names for its globals.
    pub fn renamed<'a>(&self, name: &'a str, new_name: impl Fn(&str) -> Option<&'a str>) -> String {
        let changes =
            self.mentions.iter().filter_map(|chain| chain.iter().find_map(|it| Some((&it.1, new_name(&it.0)?))));
        let (mut text, mut done) = (String::new(), self.span.start);
        for (span, name) in [(&self.name_span, name)].into_iter().chain(changes) {
            text.extend([&self.text[done..span.start], name]);
            done = span.end;
        }
        text + &self.text[done..self.span.end]
    }
}
