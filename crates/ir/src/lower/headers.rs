//! What PyPTO refuses in the first line of a loop or a scope.

use tilescope_model::Code;
use tilescope_syntax::{self as syntax, DataType, Expression, Statement, StatementKind, keyword, statements_in};

use super::blocks::has_exit;
use super::context::{Body, Outcome};
use super::environment::Dialect;
use crate::diagnostic::Diagnostic;
use crate::ops::{Argument, CoreQuery, Query, Split};
use crate::program::{Placement, Range, RangeStyle};
use crate::scalar::Expr;
use crate::types::{Axis, Type};

/// The most trips that PyPTO writes out for a `pl.unroll`.
const MAX_UNROLLED_TRIPS: u64 = 1024;

/// `None` if it is no loop or scope.
fn keywords_of(header: &str) -> Option<&'static [&'static str]> {
    Some(match header {
        "range" | "parallel" | "unroll" | "while_" => &["init_values", "attrs"],
        "pipeline" => &["stage", "init_values", "attrs"],
        "at" => &[
            "level",
            "name_hint",
            "optimizations",
            "deps",
            "role",
            "no_dep_args",
            "dumps",
            "allow_early_resolve",
            "windowize",
            "attrs",
        ],
        "spmd" => &["core_num", "sync_start", "name_hint", "optimizations", "deps", "allow_early_resolve", "predicate"],
        "split_aiv" => &["mode"],
        "scope" => &["mode"],
        _ => return None,
    })
}

fn bad_argument(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::BadArguments, message)
}

fn misplaced(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::MisplacedOperation, message)
}

pub(super) fn allows_jumps(looped: &syntax::Loop) -> bool {
    !matches!(looped.range.builtin(), Some("parallel" | "unroll" | "split_aiv"))
}

/// The runtime tests one element of a tensor against one number.
fn require_simple_predicate(predicate: &Expression) -> Outcome<()> {
    let reads_element = |side: &Expression| matches!(side, Expression::Index(_) | Expression::Call(_));
    let is_simple = match predicate {
        Expression::Binary(_, sides) => sides.iter().filter(|side| reads_element(side)).count() == 1,
        _ => false,
    };
    if is_simple {
        return Ok(());
    }
    let diagnostic = bad_argument("A `predicate` must compare one element of a tensor with an integer.");
    Err(diagnostic.about("predicate").remedy("Write `predicate=counts[i] > 0`."))
}

impl<'e> Body<'_, 'e> {
    /// The header of the innermost scope of this kind.
    fn open_scope(&self, kind: &str) -> Option<&'e syntax::Call> {
        self.scopes.iter().map(|scope| scope.header).rfind(|header| scope_kind(header) == kind)
    }

    /// A value crosses between the cube and the vector lanes at the edge of a `pl.split_aiv`.
    pub(super) fn require_lanes(&self, crossing: &syntax::Call) -> Outcome<()> {
        if !self.is_source() || crossing.option("split").is_some() || self.open_scope("split_aiv").is_some() {
            return Ok(());
        }
        let diagnostic = misplaced(format!("`{}` needs to know how the lanes share the work.", crossing.callee));
        Err(diagnostic.remedy("Put it under `for lane in pl.split_aiv(2, mode=…):`."))
    }

    /// A barrier in hardware waits for every core of the chip, so the blocks must fill the chip and start at once.
    pub(super) fn require_full_launch(&mut self, barrier: &syntax::Call) -> Outcome<()> {
        let is_soft = barrier.option("mode").is_some_and(|mode| mode.as_text() != Some("hard"));
        let Some(launch) = self.open_scope("spmd").filter(|_| self.is_source() && !is_soft) else { return Ok(()) };
        let count = launch.arguments.first().or(launch.option("core_num"));
        let Some(count) = count.and_then(|count| self.fold(count).constant()) else { return Ok(()) };
        let platform = self.all.environment.platform();
        let [cubes, vectors] = [CoreQuery::ClusterCount, CoreQuery::VectorCoreCount]
            .map(|what| Query { what }.constant(platform).unwrap_or_default());
        if count != cubes && count != vectors {
            let message = format!("This barrier waits for all the cores of the chip, and only {count} blocks come.");
            let remedy =
                format!("Start {vectors} blocks of vector work or {cubes} with products, or give `mode=\"soft\"`.");
            return Err(misplaced(message).remedy(remedy));
        }
        if launch.option("sync_start").is_none_or(|value| *value == Expression::Boolean(false)) {
            let diagnostic = misplaced("This barrier needs all the blocks to start at once.");
            return Err(diagnostic.remedy("Give the `pl.spmd` `sync_start=True`."));
        }
        Ok(())
    }

    /// Reports the first thing that is wrong with the header of a `for`.
    pub(super) fn check_loop_header(&mut self, looped: &syntax::Loop) {
        if self.is_source()
            && let Err(diagnostic) = self.loop_header(looped)
        {
            self.report(diagnostic.about(&looped.range.callee));
        }
    }

    /// Reports the first thing that is wrong with the header of a `with`.
    pub(super) fn check_scope_header(&mut self, header: &syntax::Call, has_name: bool, body: &[Statement]) {
        if self.is_source()
            && let Err(diagnostic) = self.scope_header(header, has_name, body)
        {
            self.report(diagnostic.about(&header.callee));
        }
    }

    fn keywords(&mut self, header: &syntax::Call) -> Outcome<()> {
        let Some(known) = header.builtin().and_then(keywords_of) else { return Ok(()) };
        for (key, value) in &header.keywords {
            if !known.contains(&&key[..]) {
                let diagnostic = bad_argument(format!("`{}` has no parameter `{key}`.", header.callee));
                return Err(diagnostic.about(key).remedy(format!("It has {}.", known.join(", "))));
            }
            let wanted = match (&key[..], value) {
                ("name_hint", Expression::Text(name)) if !name.is_empty() && !syntax::is_identifier(name) => {
                    "a name of letters, digits and `_` that is no keyword"
                }
                ("optimizations", Expression::Call(_)) => "a list",
                ("sync_start" | "allow_early_resolve" | "windowize", Expression::Integer(_)) => "`True` or `False`",
                ("predicate", Expression::None) => continue,
                ("predicate", _) => {
                    require_simple_predicate(value)?;
                    continue;
                }
                _ => continue,
            };
            return Err(bad_argument(format!("`{key}` must be {wanted}.")).about(key));
        }
        Ok(())
    }

    fn loop_header(&mut self, looped: &syntax::Loop) -> Outcome<()> {
        let header = &looped.range;
        self.keywords(header)?;
        let kind = header.builtin().unwrap_or_default();
        if !allows_jumps(looped) && has_exit(&looped.body) {
            let message = format!("A trip of `pl.{kind}` cannot `break` or `continue`.");
            return Err(
                Diagnostic::new(Code::UnsupportedSyntax, message).remedy("Put the rest of its body under an `if`.")
            );
        }
        match kind {
            "unroll" if !looped.carries.is_empty() => {
                Err(bad_argument("`pl.unroll` takes no `init_values`.").remedy("Set the name again in the body."))
            }
            "pipeline" => self.stage(header),
            "spmd" if header.option("deps").is_some() => Err(Self::unnamed_dependencies()),
            "split_aiv" => self.lanes_header(header),
            _ => Ok(()),
        }
    }

    fn stage(&mut self, header: &syntax::Call) -> Outcome<()> {
        let Some(stage) = keyword(&header.keywords, "stage") else {
            return Err(bad_argument("`pl.pipeline` needs `stage`.").remedy("Add `stage=2`."));
        };
        let stage = self.scalar(stage);
        if Expr::ONE.exceeds(&stage) || self.is_variable(&stage) {
            return Err(bad_argument("`stage` must be a constant of 1 or more.").about("stage"));
        }
        Ok(())
    }

    fn lanes_header(&mut self, header: &syntax::Call) -> Outcome<()> {
        let lanes = header.arguments.first().map(|lanes| self.fold(lanes));
        if lanes.and_then(|lanes| lanes.constant()).is_some_and(|lanes| lanes != 2) {
            return Err(bad_argument("A core has two vector lanes.").remedy("Write `pl.split_aiv(2, mode=…)`."));
        }
        if keyword(&header.keywords, "mode").is_none() {
            let remedy = "Give `mode=pl.SplitMode.UP_DOWN`, `LEFT_RIGHT` or `NONE`.";
            return Err(bad_argument("`pl.split_aiv` needs `mode`.").remedy(remedy));
        }
        if self.open_scope("at").and_then(split_in).is_some() {
            return Err(
                bad_argument("This task is split by its `pl.split` already.").remedy("Keep only one of the two.")
            );
        }
        if self.open_scope("split_aiv").is_some() {
            return Err(misplaced("This code runs on one vector lane already, and cannot be split again."));
        }
        Ok(())
    }

    fn unnamed_dependencies() -> Diagnostic {
        bad_argument("`pl.spmd` takes `deps` only where it names its task.")
            .about("deps")
            .remedy("Write `with pl.spmd(n, deps=[…]) as task:`, and ask `pl.tile.get_block_idx()` for the block.")
    }

    fn scope_header(&mut self, header: &syntax::Call, has_name: bool, body: &[Statement]) -> Outcome<()> {
        self.keywords(header)?;
        let kind = scope_kind(header);
        if has_name && matches!(kind, "scope" | "manual_scope" | "cluster") {
            let message = format!("`{}` is not a task, so it has nothing to name with `as`.", header.callee);
            return Err(Diagnostic::new(Code::UnsupportedSyntax, message));
        }
        let is_manual = self.open_scope("manual_scope").is_some();
        let level = header.arguments.first().or(header.option("level"));
        match kind {
            "at" if level.is_none() => {
                Err(bad_argument("`pl.at` needs `level`.").remedy("Add `level=pl.Level.CORE_GROUP`."))
            }
            "at" if level.and_then(Expression::as_member) == Some("CORE_GROUP") && header.option("role").is_some() => {
                Err(bad_argument("A scope on the cores takes no `role`.").about("role"))
            }
            "spmd" if header.option("deps").is_some() && !has_name => Err(Self::unnamed_dependencies()),
            "spmd" => self.spmd_body(body),
            "scope" | "manual_scope" if is_manual => Err(misplaced("A manual scope cannot hold another scope.")),
            "scope" if self.has_automatic_scopes() => Err(misplaced("This function places its scopes itself.")
                .remedy("Add `auto_scope=False` to its decorator, or leave this scope out.")),
            _ => Ok(()),
        }
    }

    pub(super) fn has_automatic_scopes(&self) -> bool {
        keyword(&self.definition.syntax.options, "auto_scope").is_none_or(|value| *value == Expression::Boolean(true))
    }

    /// The body must be one `pl.at`, ask for its block, or call one kernel.
    fn spmd_body(&self, body: &[Statement]) -> Outcome<()> {
        if matches!(body, [Statement { kind: StatementKind::With { .. }, .. }]) {
            return Ok(());
        }
        let calls = Vec::from_iter(statements_in(body).flat_map(Statement::calls));
        if calls.iter().any(|call| call.builtin().is_some_and(|path| path.ends_with("get_block_idx"))) {
            return Ok(());
        }
        match calls.iter().filter(|call| call.builtin().is_none() || call.is_submission()).count() {
            0 => Err(misplaced("This body never asks for its block, so all blocks would do the same.")
                .remedy("Write `for block in pl.spmd(n):`, or use `pl.tile.get_block_idx()`.")),
            1 => Ok(()),
            count => Err(misplaced(format!("One `pl.spmd` starts one kernel, and this body calls {count}."))
                .remedy("Give each call a `pl.spmd` of its own.")),
        }
    }

    /// Whether it is certain to be known only when the kernel runs. An inline function may be given a constant, and
    /// `@pl.jit` makes constants of an entry's scalars.
    pub(super) fn is_variable(&self, scalar: &Expr) -> bool {
        let may_become_constant = self.function.kind == crate::FunctionKind::Inline
            || self.dialect == Dialect::Jit
                && scalar.values().iter().any(|value| self.function.parameter_position(*value).is_some());
        !may_become_constant && !self.is_unrolled(scalar) && self.function.expr_type(scalar) != Type::Unknown
    }

    pub(super) fn require_usable_range(&self, range: &Range) -> Outcome<()> {
        let has_variable_bound = [&range.start, &range.stop, &range.step].iter().any(|bound| self.is_variable(bound));
        match (range.style, range.step.known()) {
            (_, Some(0)) => Err(bad_argument("A loop's step cannot be 0.")),
            (RangeStyle::Sequential, Some(..0)) if self.placement == Placement::Core => {
                Err(bad_argument("On a core a loop's step must be positive.")
                    .remedy("Count upwards, and subtract the counter from the last index."))
            }
            (RangeStyle::Unroll, _) if has_variable_bound => {
                Err(bad_argument("The bounds of `pl.unroll` must be known when it compiles.")
                    .remedy("Use constants, or `pl.range`."))
            }
            (RangeStyle::Unroll, _) if range.trips().is_some_and(|trips| trips > MAX_UNROLLED_TRIPS) => {
                Err(bad_argument(format!("`pl.unroll` writes out at most {MAX_UNROLLED_TRIPS} trips."))
                    .remedy("Use `pl.range`."))
            }
            _ => Ok(()),
        }
    }

    /// How many blocks a `pl.spmd` starts.
    pub(super) fn block_count(&mut self, written: &Expression) -> Expr {
        let count = self.scalar(written);
        if matches!(self.function.expr_type(&count), Type::Scalar(of) if of.is_float()) {
            let diagnostic = Diagnostic::new(Code::TypeMismatch, "The number of blocks must be an integer.");
            self.report(diagnostic.about(written).remedy("Divide with `//`."));
        } else if Expr::ONE.exceeds(&count) && !self.has_locals(written) {
            self.report(bad_argument("The number of blocks must be 1 or more.").about(written));
        }
        count
    }

    /// Checks the `deps=` of a task. They only order tasks, and the interpreter runs those in the order of the text.
    pub(super) fn dependencies(&mut self, written: &Expression) {
        if !self.is_source() {
            return;
        }
        let dependencies = self.expression(written);
        let Argument::List(entries) = &dependencies else {
            if self.type_of(&dependencies) != Type::Unknown {
                let remedy = format!("Write `deps=[{written}]`.");
                self.report(bad_argument("`deps` must be a list.").about("deps").remedy(remedy));
            }
            return;
        };
        let is_task = |entry: &&Argument| {
            matches!(
                self.type_of(entry),
                Type::Scalar(DataType::TaskId) | Type::List(_, DataType::TaskId) | Type::Unknown
            )
        };
        if let Some(entry) = entries.iter().find(|entry| !is_task(entry)) {
            let message = format!("`deps` takes the ids of tasks, and this is {}.", self.describe(entry));
            let remedy = "Name the task that comes first with `with pl.at(…) as task:`, and list that name.";
            return self.report(Diagnostic::new(Code::TypeMismatch, message).about("deps").remedy(remedy));
        }
        for name in written.as_items().unwrap_or_default().iter().filter_map(Expression::as_name) {
            let Some(scope_line) = self.task_scopes.get(name) else { continue };
            if self.scopes.iter().all(|open| open.line != *scope_line) {
                let message = format!("`{name}` is a task of the scope at line {scope_line}, which has ended.");
                let remedy = "Leave it out, or move this task into that scope.";
                self.report(Diagnostic::new(Code::EscapedName, message).about(name).remedy(remedy));
            }
        }
    }
}

/// `pl.scope(mode=pl.ScopeMode.MANUAL)` is a `manual_scope`.
pub(super) fn scope_kind(header: &syntax::Call) -> &str {
    match header.builtin().unwrap_or_default() {
        "scope" if header.option("mode").and_then(Expression::as_member) == Some("MANUAL") => "manual_scope",
        kind => kind,
    }
}

/// The `pl.split` among a scope's optimisations.
pub(super) fn split_in(header: &syntax::Call) -> Option<&syntax::Call> {
    let optimisations = header.option("optimizations")?.as_items()?;
    optimisations.iter().filter_map(Expression::as_call).find(|call| call.builtin() == Some("split"))
}

pub(super) fn split_axis(mode: Option<&Expression>) -> Option<Axis> {
    let mode = mode?.as_member()?;
    Split::NAMES.iter().find(|(name, _)| *name == mode)?.1.0
}
