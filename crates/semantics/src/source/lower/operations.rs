//! A call of an operation: which one it is, whether on tensors or on tiles, and whether it may stand here.

use tilescope_ir::operations::{Bound, Family, Meaning, Operation};
use tilescope_ir::{Call, Callee, Expression};
use tilescope_model::Code;
use tilescope_model::wording::sentence;

use super::{Body, Outcome, Plane};
use crate::source::report::Mistake;
use crate::source::sort::{Grid, Sort, Typed};

const ALIASES: [(&str, &str); 5] = [
    ("create_tensor", "tensor.create"),
    ("create_tile", "tile.create"),
    ("arange", "tensor.ci"),
    ("tensor.arange", "tensor.ci"),
    ("tile.arange", "tile.ci"),
];
/// What other libraries have, and what to write here.
const RECIPES: [(&str, &str); 9] = [
    ("tanh", "Compute it from `pl.exp`."),
    ("sigmoid", "Write `pl.recip(pl.add(pl.exp(pl.neg(x)), 1.0))`."),
    ("softmax", "Compute it from `pl.row_max`, `pl.exp` and `pl.row_sum`."),
    ("sum", "Use `pl.row_sum` or `pl.col_sum`."),
    ("mean", "Use `pl.row_sum`, and multiply."),
    ("dot", "Use `pl.matmul`."),
    ("zeros", "Use `pl.full`."),
    ("ones", "Use `pl.full`."),
    ("where", "Use `pl.cmp` and `pl.sel`."),
];

/// One call, while its type is worked out.
pub(super) struct Application<'a> {
    pub arguments: Bound<&'a Typed>,
    /// As the user wrote it.
    pub spelling: String,
    pub is_tile: bool,
}

impl Application<'_> {
    pub fn get(&self, name: &str) -> Option<&Typed> {
        self.arguments.get(name).copied().filter(|it| it.expression != Expression::None)
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some_and(|it| it.expression.constant() != Some(0))
    }

    /// An operand of which nothing is known gives a grid of which nothing is known.
    pub fn grid(&self, name: &str) -> Outcome<Grid> {
        match self.get(name).map(|it| &it.sort) {
            Some(Sort::Grid(grid)) => Ok(grid.clone()),
            None | Some(Sort::Unknown) => Ok(Grid { is_tile: self.is_tile, ..Grid::default() }),
            Some(other) => {
                let mistake = Mistake::new(
                    Code::TypeMismatch,
                    format!("`{}` needs a tensor or a tile as `{name}`, and this is {other}.", self.spelling),
                );
                Err(if name == "lhs" && matches!(other, Sort::Scalar(_)) {
                    mistake.fix("Put the scalar second.")
                } else {
                    mistake
                })
            }
        }
    }
}

fn unknown_operation(path: &str) -> Mistake {
    let (namespace, name) = path.rsplit_once('.').unwrap_or(("", path));
    let mistake = Mistake::new(Code::UnknownOperation, format!("There is no operation `pl.{path}`."));
    let own = Operation::all().iter().filter(|it| it.namespaces.contains(&namespace)).map(|it| it.name);
    match (
        Operation::named(name).and_then(|it| it.namespaces.first()),
        RECIPES.iter().find(|it| strsim::osa_distance(it.0, name) <= usize::from(it.0.len() > 3)),
    ) {
        (Some(other), _) => {
            mistake.fix(format!("Did you mean `{}`?", ["pl", other, name].join(".").replace("..", ".")))
        }
        (_, Some((_, recipe))) => mistake.fix(*recipe).suggesting(name, own),
        _ => mistake.suggesting(name, own.chain(ALIASES.iter().map(|it| it.0))),
    }
}

fn moves_no_data_on_a_core(operation: &Operation) -> bool {
    use Meaning::*;
    matches!(operation.family, Family::Scalar | Family::Bookkeeping | Family::View | Family::Window | Family::Create)
        || matches!(operation.meaning, Assemble | Write | Transpose | Full)
}

impl Body<'_, '_> {
    /// `path` is without `pl.`.
    pub(super) fn operation(
        &mut self,
        path: &str,
        arguments: Vec<Typed>,
        keywords: Vec<(String, Typed)>,
    ) -> Outcome<Typed> {
        let spelling = format!("pl.{path}");
        let full = ALIASES.iter().find(|it| it.0 == path).map_or(path, |it| it.1).trim_start_matches("op.");
        let (namespace, name) = full.split_once('.').filter(|it| it.0 != "array").unwrap_or(("", full));
        let all = || arguments.iter().chain(keywords.iter().map(|it| &it.1));
        let operation = match Operation::named(name).filter(|it| it.namespaces.contains(&namespace)) {
            Some(operation) if operation.meaning != Meaning::Unsupported => operation,
            None if matches!(namespace, "" | "tensor" | "tile") && !name.starts_with(char::is_uppercase) => {
                return Err(unknown_operation(path));
            }
            _ if name.starts_with(char::is_uppercase) => return Ok(Typed::constant(Expression::None)),
            _ => return Ok(self.unsupported(Callee::Builtin(path.into()), all().cloned().collect())),
        };
        let bound = operation.bind(&arguments, keywords.iter().map(|it| (&it.0[..], &it.1)));
        let bound = bound.map_err(|reason| {
            Mistake::new(Code::BadArguments, sentence(&reason)).fix(format!("It is `{}`.", operation.signature()))
        })?;
        let first = bound.iter().find_map(|it| it.1.sort.grid());
        let is_tile = match namespace {
            "" => {
                !operation.namespaces.contains(&"tensor") && operation.namespaces.contains(&"tile")
                    || first.is_some_and(|it| it.is_tile)
            }
            other => other != "tensor",
        };
        let is_level_known = !namespace.is_empty()
            || first.is_some()
            || bound.iter().all(|it| it.1.sort != Sort::Unknown)
            || !operation.namespaces.contains(&"tensor");
        let application = Application { arguments: bound, spelling, is_tile };
        self.check_levels(&application)?;
        let sort = self.result_of(&application)?;
        if self.plane == Plane::Control && !moves_no_data_on_a_core(operation) {
            let mistake = Mistake::new(
                Code::MisplacedOperation,
                format!("`{}` needs a core, and this code only submits tasks.", application.spelling),
            );
            self.report(
                mistake
                    .about(&application.spelling)
                    .fix("Put it under `with pl.at(level=pl.Level.CORE_GROUP):`, or in a `@pl.jit.incore` function."),
            );
        }
        if let (Plane::Core, Sort::Grid(result), false) = (self.plane, &sort, self.is_dead) {
            self.check_room(&application, result);
        }
        let prefix = if name.starts_with("array.") {
            ""
        } else if is_tile {
            "tile."
        } else {
            "tensor."
        };
        let callee = Callee::Builtin(format!("{prefix}{name}"));
        let sort = if is_level_known { sort } else { Sort::Unknown };
        // The interpreter reads a fourth operand as the compiler prints it.
        let (mut arguments, mut keywords) = (arguments, keywords);
        if name == "matmul_acc" {
            let options = operation.parameters[3..].iter().map(|it| it.0.to_owned());
            keywords.extend(options.zip(arguments.split_off(arguments.len().min(3))));
        }
        let call = Call {
            callee,
            arguments: arguments.into_iter().map(|it| it.expression).collect(),
            keywords: keywords.into_iter().map(|it| (it.0, it.1.expression)).collect(),
        };
        Ok(Typed { expression: Expression::Call(call.into()), sort })
    }

    /// Only a load and a store have a tensor on one side and a tile on the other.
    fn check_levels(&self, application: &Application) -> Outcome<()> {
        let operation = application.arguments.operation;
        let wants_tile = |name| match (operation.family, name) {
            (Family::Load, "input") | (Family::Store, "target") => false,
            _ => application.is_tile,
        };
        let mut grids =
            application.arguments.iter().filter_map(|(name, it)| Some((name, it.sort.grid()?, &it.expression)));
        let is_free =
            matches!(operation.family, Family::Scalar | Family::Bookkeeping) || operation.meaning == Meaning::Same;
        let Some((_, grid, expression)) = grids.find(|it| !is_free && it.1.is_tile != wants_tile(it.0)) else {
            return Ok(());
        };
        let what = expression.as_name().map_or("this".into(), |it| format!("`{it}`"));
        let (wanted, remedy) = if grid.is_tile {
            ("tensor", "Write a tile to a tensor with `pl.store`.")
        } else {
            ("tile", "Load it with `pl.load` first.")
        };
        let operator = if operation.meaning == Meaning::Assemble {
            "Writing a window".into()
        } else {
            format!("`{}`", application.spelling)
        };
        let mistake = Mistake::new(
            Code::TypeMismatch,
            format!("{operator} needs a {wanted} here, and {what} is a {}.", grid.level()),
        );
        Err(mistake.about(expression.as_name().unwrap_or_default()).fix(remedy))
    }
}
