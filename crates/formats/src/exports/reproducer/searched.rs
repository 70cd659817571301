//! The functions of a TritonParse trace. It holds only the kernel, so the rest is looked up in the source files, which
//! are parsed and never run.

use super::BUILT_IN;
use std::collections::BTreeMap;
use std::rc::Rc;
use tilescope_syntax::dotted;

use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_text_size::Ranged;
use tilescope_model::{SourceText, Texts};

use super::function::statements;
use super::{Function, Program, Use};

/// Given a path as the traced machine had it, and how many of its last parts must match, gives the file's text.
pub type FindFile<'a> = &'a dyn Fn(&str, usize) -> Option<String>;

/// Imports and constants may go round in a circle.
const LONGEST_CHAIN: usize = 16;
/// What these are in nearly every kernel, and in all that Inductor writes.
const CUSTOMARY: [(&str, &str); 6] = [
    ("tl", "triton.language"),
    ("triton", "triton"),
    ("math", "math"),
    ("libdevice", "triton.language.extra.libdevice"),
    ("tl_math", "triton.language.math"),
    ("triton_helpers", "torch._inductor.runtime.triton_helpers"),
];

struct File {
    path: String,
    text: String,
    body: Vec<Stmt>,
}

struct Search<'a> {
    find: FindFile<'a>,
    files: BTreeMap<String, Option<Rc<File>>>,
    /// Each function with the file in which its globals are.
    found: Vec<(Rc<File>, String)>,
    program: Program,
}

pub(super) fn program(source: &SourceText, texts: &Texts, find: FindFile) -> Result<Program, String> {
    let code: String = source.own_lines(texts).into_iter().flat_map(|line| [line, "\n"]).collect();
    // A file that no longer has the kernel may have other helpers too.
    let on_disk = || find(&source.path, 1).filter(|text| text.replace('\r', "").contains(code.trim()));
    let whole = Some(texts.string(source.text)).filter(|text| text.trim() != code.trim()).or_else(on_disk);
    let text = whole.unwrap_or_else(|| code.clone());
    let file =
        Rc::new(File { path: source.path.replace('\\', "/"), body: statements(&text).unwrap_or_default(), text });
    let mut search = Search { find, files: BTreeMap::new(), found: Vec::new(), program: Program::default() };
    let mut kernel = Function::parse(&code)?;
    let written = file.body.iter().filter_map(Stmt::as_function_def_stmt).rfind(|it| it.name == *kernel.name);
    kernel.decorator = written.and_then(|it| search.decorator(&file, it)).unwrap_or(kernel.decorator);
    search.add(file, kernel);
    let mut next = 0;
    while let Some((file, _)) = search.found.get(next).cloned() {
        let globals = Vec::from_iter(search.program.functions[next].0.globals().map(|parts| parts.join(".")));
        for name in globals {
            let parts = Vec::from_iter(name.split('.'));
            match search.resolve(&file, &parts, 0).or_else(|| Some((1, customary(parts[0])?))) {
                Some((count, found)) => search.program.functions[next].1.push((parts[..count].join("."), found)),
                None if BUILT_IN.split(' ').any(|it| it == parts[0]) => {}
                None => search.program.unresolved.push(name),
            }
        }
        next += 1;
    }
    Ok(search.program)
}

fn customary(name: &str) -> Option<Use> {
    Use::import(CUSTOMARY.iter().find(|it| it.0 == name)?.1, None)
}

/// A file's statements, with those under `if` and `try`.
fn flattened(body: &[Stmt]) -> Vec<&Stmt> {
    fn inner(statement: &Stmt) -> Vec<&Stmt> {
        match statement {
            Stmt::If(it) => flattened(&it.body),
            Stmt::Try(it) => flattened(&it.body),
            other => vec![other],
        }
    }
    body.iter().flat_map(inner).collect()
}

impl Search<'_> {
    fn add(&mut self, file: Rc<File>, function: Function) -> Use {
        let known = self.found.iter().position(|it| it.0.path == file.path && it.1 == function.name);
        Use::Function(known.unwrap_or_else(|| {
            self.found.push((file, function.name.clone()));
            self.program.functions.push((function, Vec::new()));
            self.found.len() - 1
        }))
    }

    /// `level` is the number of dots before a relative import.
    fn module(&mut self, from: &File, module: &str, level: u32) -> Option<Rc<File>> {
        let folder =
            from.path.rsplitn(level.max(1) as usize + 1, '/').last().filter(|it| *it != from.path).unwrap_or(".");
        let (relative, parts) = (module.replace('.', "/"), module.split('.').filter(|it| !it.is_empty()).count());
        [(format!("{folder}/{relative}.py"), parts), (format!("{folder}/{relative}/__init__.py"), parts.max(1) + 1)]
            .into_iter()
            .find_map(|(path, parts)| {
                let read = |path: &String| {
                    let text = (self.find)(path, parts)?;
                    Some(Rc::new(File { path: path.replace("//", "/"), body: statements(&text).ok()?, text }))
                };
                self.files.entry(path).or_insert_with_key(read).clone()
            })
    }

    /// Follows `parts` into a module of the user's, and on into its submodules.
    fn within(&mut self, from: &File, module: &str, level: u32, parts: &[&str], depth: usize) -> Option<(usize, Use)> {
        let own = self.module(from, module, level).and_then(|file| self.resolve(&file, parts, depth + 1));
        own.or_else(|| {
            let inner = [module, parts.first()?].join(if module.is_empty() { "" } else { "." });
            self.within(from, &inner, level, &parts[1..], depth + 1).map(|(count, found)| (count + 1, found))
        })
    }

    /// What the first few of `parts` stand for in a file, and how many those are. The last binding counts.
    fn resolve(&mut self, file: &Rc<File>, parts: &[&str], depth: usize) -> Option<(usize, Use)> {
        let name = *parts.first().filter(|_| depth < LONGEST_CHAIN)?;
        for statement in flattened(&file.body).into_iter().rev() {
            match statement {
                Stmt::FunctionDef(it) if it.name == *name => {
                    let line_start = file.text[..it.start().into()].rfind('\n').map_or(0, |at| at + 1);
                    let mut function = Function::parse(&file.text[line_start..it.end().into()]).ok()?;
                    function.decorator = self.decorator(file, it)?;
                    return Some((1, self.add(file.clone(), function)));
                }
                Stmt::Assign(it) if it.targets.iter().any(|target| dotted(target).as_deref() == Some(name)) => {
                    let alias =
                        dotted(&it.value).and_then(|it| self.resolve(file, &Vec::from_iter(it.split('.')), depth + 1));
                    let function = alias.map(|it| it.1).filter(|it| matches!(it, Use::Function(_)));
                    return Some((1, function.or_else(|| self.constant(file, &it.value, depth).map(Use::Expression))?));
                }
                Stmt::AnnAssign(it) if dotted(&it.target).as_deref() == Some(name) => {
                    let value = self.constant(file, it.value.as_ref()?, depth)?;
                    let is_constexpr = dotted(&it.annotation).is_some_and(|it| it.ends_with("constexpr"));
                    return Some((
                        1,
                        Use::Expression(if is_constexpr { format!("tl.constexpr({value})") } else { value }),
                    ));
                }
                Stmt::Import(it) => {
                    let bound = it.names.iter().map(|it| match &it.asname {
                        Some(alias) => (alias.as_str(), it.name.as_str()),
                        None => [it.name.split('.').next().unwrap_or_default(); 2].into(),
                    });
                    if let Some((_, module)) = bound.into_iter().find(|it| it.0 == name) {
                        let own = Use::import(module, None).map(|found| (0, found));
                        return own
                            .or_else(|| self.within(file, module, 0, &parts[1..], depth))
                            .map(|it| (it.0 + 1, it.1));
                    }
                }
                Stmt::ImportFrom(it) => {
                    let module = it.module.as_deref().unwrap_or_default();
                    let Some(alias) =
                        it.names.iter().find(|it| it.name == *"*" || *it.asname.as_ref().unwrap_or(&it.name) == *name)
                    else {
                        continue;
                    };
                    let is_star = alias.name == *"*";
                    let inner = [&[if is_star { name } else { alias.name.as_str() }], &parts[1..]].concat();
                    let own = Use::import(module, Some(inner[0]))
                        .filter(|_| it.level == 0 && !is_star)
                        .map(|found| (1, found));
                    let found = own.or_else(|| self.within(file, module, it.level, &inner, depth));
                    if found.is_some() || !is_star {
                        return found;
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// `None` for a function that is not Triton's.
    fn decorator(&mut self, file: &Rc<File>, function: &StmtFunctionDef) -> Option<String> {
        function.decorator_list.iter().find_map(|decorator| {
            let call = decorator.expression.as_call_expr();
            let name = dotted(call.map_or(&decorator.expression, |call| &call.func))?;
            let keywords = call.iter().flat_map(|call| call.arguments.keywords.iter());
            let mut keywords =
                keywords.filter_map(|it| Some(format!("{}={}", it.arg.as_ref()?, self.constant(file, &it.value, 0)?)));
            match name.rsplit('.').next()? {
                "constexpr_function" => Some("triton.constexpr_function".into()),
                "jit" => Some(format!(
                    "{}.jit({})",
                    if name.contains("gluon") { "gluon" } else { "triton" },
                    Vec::from_iter(&mut keywords).join(", ")
                )),
                _ => None,
            }
        })
    }

    /// Literals, arithmetic on them, Triton's types, and `tl.constexpr` of those, written so as to stand alone.
    fn constant(&mut self, file: &Rc<File>, expression: &Expr, depth: usize) -> Option<String> {
        let depth = Some(depth + 1).filter(|&it| it < LONGEST_CHAIN)?;
        let mut list = |items: &[Expr]| {
            items.iter().map(|it| Some(self.constant(file, it, depth)? + ", ")).collect::<Option<String>>()
        };
        Some(match expression {
            _ if expression.is_literal_expr() => file.text[expression.range()].to_owned(),
            Expr::Tuple(it) => format!("({})", list(&it.elts)?.trim_end()),
            Expr::List(it) => format!("[{}]", list(&it.elts)?.trim_end_matches(", ")),
            Expr::UnaryOp(it) => format!("({} {})", it.op, self.constant(file, &it.operand, depth)?),
            Expr::BinOp(it) => format!(
                "({} {} {})",
                self.constant(file, &it.left, depth)?,
                it.op,
                self.constant(file, &it.right, depth)?
            ),
            Expr::Call(it) => {
                let function = dotted(&it.func).and_then(|name| {
                    ["tl.constexpr", "float", "int"]
                        .into_iter()
                        .find(|it| it.rsplit('.').next() == name.rsplit('.').next())
                })?;
                format!("{function}({})", list(&it.arguments.args)?.trim_end_matches(", "))
            }
            _ => {
                let name = dotted(expression)?;
                let parts = Vec::from_iter(name.split('.'));
                let (count, start) = match self.resolve(file, &parts, depth)? {
                    (count, Use::Expression(text)) => (count, text),
                    (count, Use::Import(module, name)) => {
                        (count, [module].into_iter().chain(name).collect::<Vec<_>>().join("."))
                    }
                    (_, Use::Function(_)) => return None,
                };
                [&[&start[..]], &parts[count..]].concat().join(".")
            }
        })
    }
}
