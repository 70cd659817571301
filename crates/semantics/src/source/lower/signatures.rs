//! A function's parameters: their types on the way in, and whether their directions tell the truth.

use tilescope_ir::{DataType, Direction, Expression, Function, FunctionKind, Lines, Parameter, Type};
use tilescope_model::Code;

use super::names::Names;
use super::{Body, Lowering, Plane, Signature, Usage, kind_of};
use crate::source::modules::{Global, KernelAt};
use crate::source::report::Mistake;
use crate::source::sort::{Grid, Sort};

impl Lowering<'_> {
    /// `given` is `None` where the user calls it.
    pub(super) fn function(&mut self, at: &KernelAt, given: Option<&[Sort]>, plane: Plane) -> Signature {
        let (source, kind) = (&at.kernel().function, kind_of(at.kernel()));
        let plane = match kind {
            FunctionKind::Inline => plane,
            FunctionKind::Orchestration => Plane::Control,
            FunctionKind::InCore | FunctionKind::Aic | FunctionKind::Aiv => Plane::Core,
            _ => Plane::Unknown,
        };
        let key = (at.id(), format!("{plane:?} {:?}", given.map(|it| Vec::from_iter(it.iter().map(Sort::to_string)))));
        if let Some(known) = self.done.get(&key) {
            return known.clone();
        }
        self.report.remember(&at.file);
        self.reached.insert(at.id());
        self.open.push(at.id());
        let header = Lines {
            first: source.lines.first,
            last: source
                .body
                .first()
                .map_or(source.lines.last, |it| it.lines.first.saturating_sub(1).max(source.lines.first)),
        };
        let usages = vec![Usage::default(); source.parameters.len()];
        let mut body = Body {
            all: self,
            at,
            names: Names::of(source),
            plane,
            is_split: kind == FunctionKind::Inline,
            is_dead: false,
            lines: header,
            usages,
            returns: None,
        };
        let options = body.options(&source.options);
        body.is_split |= source.attribute("split").is_some() || options.iter().any(|it| it.0 == "split");
        let parameters = source
            .parameters
            .iter()
            .enumerate()
            .map(|(position, it)| body.parameter(position, it, given.map(|it| &it[position])))
            .collect();
        // A sub-worker's body is Python, which runs on the host.
        let option = |key| tilescope_ir::keyword(&options, key).and_then(Expression::as_member);
        let is_python = (option("role"), option("level")) == (Some("SubWorker"), Some("HOST"));
        let block = if is_python { vec![] } else { body.block(&source.body) };
        // The other half may write it, and a task that does nothing only makes the runtime allocate it.
        if is_python
            || matches!(kind, FunctionKind::Aic | FunctionKind::Aiv)
            || kind.is_on_core() && source.statements().all(|it| it.calls().next().is_none())
        {
            body.usages.iter_mut().for_each(|it| it.escapes = true);
        }
        body.lines = header;
        body.check_directions(given.is_none() && kind != FunctionKind::Inline && !kind.is_on_core());
        let (usages, returns) = (body.usages, body.returns.unwrap_or(Sort::Unknown));
        self.open.pop();

        let names = [source.name.clone()].into_iter().chain((1..).map(|number| format!("{}_{number}", source.name)));
        let name = names.into_iter().find(|name| self.functions.iter().all(|it| it.name != *name)).unwrap_or_default();
        let takes_self = source.takes_self;
        self.functions.push(Function {
            name: name.clone(),
            kind,
            options,
            takes_self,
            parameters,
            returns: None,
            body: block,
            lines: source.lines,
        });
        self.done.entry(key).or_insert(Signature { name, usages, returns }).clone()
    }
}

impl Body<'_, '_> {
    /// With constants in place of names.
    pub(super) fn annotation(&mut self, stated: &Type) -> Type {
        match stated {
            Type::Other(expression) => Type::from(self.folded(expression)),
            Type::Tensor(_) | Type::Tile(_) => {
                let mut resolved = stated.clone();
                if let Type::Tensor(shaped) | Type::Tile(shaped) = &mut resolved {
                    let viewed = shaped.view.iter_mut().flat_map(|it| &mut it.keywords).map(|it| &mut it.1);
                    shaped.shape.iter_mut().chain(viewed).for_each(|it| *it = self.folded(it));
                }
                resolved
            }
            other => other.clone(),
        }
    }

    fn missing_annotation(&mut self, name: &str, stated: Option<&Type>) {
        let mistake = match stated {
            None if self.is_jit() => return,
            None => Mistake::new(Code::MissingAnnotation, format!("`{name}` has no type."))
                .fix("Write `pl.Tensor[[…], pl.FP32]` or `pl.Scalar[pl.INDEX]`."),
            Some(Type::Other(alias)) if self.is_jit() && alias.as_name().is_some_and(|it| self.is_alias(it)) => {
                let message =
                    format!("`{name}` is annotated through the alias `{alias}`, which `@pl.jit` does not follow.");
                Mistake::new(Code::MissingAnnotation, message)
                    .fix("Write `pl.Tensor[[…], dtype]` out in the signature.")
            }
            _ => return,
        };
        self.report(mistake.about(name));
    }

    fn is_alias(&self, name: &str) -> bool {
        let is_tensor =
            |it: &Expression| matches!(it, Expression::Index(parts) if parts[0].as_member() == Some("Tensor"));
        self.at
            .file
            .module
            .bindings
            .iter()
            .any(|it| it.0 == name && matches!(&it.1, tilescope_ir::Binding::Value(value) if is_tensor(value)))
    }

    fn parameter(&mut self, position: usize, parameter: &Parameter, given: Option<&Sort>) -> Parameter {
        let name = &parameter.name;
        self.missing_annotation(name, parameter.annotation.as_ref());
        let stated = parameter.annotation.as_ref().map(|it| self.annotation(it));
        for symbol in stated.iter().filter_map(Type::as_shaped).flat_map(|it| &it.shape).flat_map(Expression::names) {
            match self.all.modules.lookup(&self.at.file, symbol, usize::MAX) {
                Global::Opaque => self.note_opaque(symbol),
                _ => self.names.define(symbol, Sort::INDEX),
            }
        }
        let supplied = self.all.options.supplied.type_of(name).filter(|_| given.is_none());
        let supplied = supplied.map(|(shape, it)| Grid {
            shape: Some(shape.into_iter().map(|it| Some(it as i64)).collect()),
            data_type: Some(it),
            ..Grid::default()
        });
        let bare = |is_tile| {
            given.and_then(Sort::grid).cloned().or(supplied.clone()).unwrap_or(Grid { is_tile, ..Grid::default() })
        };
        let mut sort = match &stated {
            Some(Type::Other(it)) => match (it.as_member(), it.as_name()) {
                (Some("Tensor"), _) => Sort::Grid(bare(false)),
                (Some("Tile"), _) => Sort::Grid(bare(true)),
                (Some(member), _) if DataType::named(member).is_some() => Sort::Scalar(DataType::named(member)),
                (_, Some("int")) => Sort::INDEX,
                (_, Some("float")) => Sort::Scalar(Some(DataType::Fp32)),
                (_, Some("bool")) => Sort::TRUTH,
                _ => given.cloned().unwrap_or(Sort::Unknown),
            },
            // `@pl.jit` compiles a callee for what it is given, whatever its annotations say.
            Some(stated)
                if given.is_some()
                    && (kind_of(self.at.kernel()) == FunctionKind::Inline
                        || self.is_jit() && stated.as_shaped().is_some()) =>
            {
                given.cloned().unwrap_or(Sort::Unknown)
            }
            Some(stated) => Sort::of(stated),
            None => given.cloned().or(supplied.map(Sort::Grid)).unwrap_or(Sort::Unknown),
        };
        if let Sort::Grid(grid) = &mut sort {
            (grid.parameter, grid.buffer) = ((!grid.is_tile).then_some(position), self.new_buffer());
        }
        let annotation = match (stated, &sort) {
            (Some(Type::Other(_)) | None, Sort::Grid(grid)) => grid.annotation(),
            (Some(Type::Other(_)) | None, Sort::Scalar(data_type)) => data_type.map(Type::Scalar),
            (Some(_), Sort::Grid(grid)) if given.is_some() && self.is_jit() => grid.annotation(),
            (stated, _) => stated,
        };
        self.usages[position].escapes = sort.grid().is_none_or(|it| it.is_tile);
        self.names.define(name, sort);
        Parameter { annotation, ..parameter.clone() }
    }

    /// The compiler works out the directions of all but an entry's parameters.
    fn check_directions(&mut self, is_entry: bool) {
        let header = self.lines;
        for (Parameter { name, direction, .. }, usage) in
            self.at.kernel().function.parameters.iter().zip(self.usages.clone())
        {
            let (lines, mistake) = match (direction, usage) {
                (Direction::In, Usage { written: Some(lines), .. }) if is_entry => {
                    let message = format!(
                        "`{name}` is written, but it is not declared as an output, so the caller may never see the result."
                    );
                    (
                        lines,
                        Mistake::new(Code::UndeclaredOutput, message)
                            .fix(format!("Declare it as `{name}: pl.Out[…]`, or as `pl.InOut[…]` if it is read too.")),
                    )
                }
                (
                    Direction::Out | Direction::InOut,
                    Usage { written: Some(first), rebound: Some(lines), escapes: false },
                ) if first.first < lines.first && is_entry => {
                    let message =
                        format!("This gives the name `{name}` to a new value, which never reaches the output.");
                    (lines, Mistake::new(Code::ReboundOutput, message).fix(format!("Write `{name}[:] = …`.")))
                }
                (Direction::In, _) | (_, Usage { written: Some(_), .. } | Usage { escapes: true, .. }) => continue,
                (_, Usage { rebound: Some(lines), .. }) => {
                    let message =
                        format!("This gives the name `{name}` to a new value, and the output itself is never written.");
                    (lines, Mistake::new(Code::ReboundOutput, message).fix(format!("Write `{name}[:] = …`.")))
                }
                (Direction::InOut, _) => continue,
                (Direction::Out, _) => {
                    let mistake = Mistake::new(Code::UnwrittenOutput, format!("The output `{name}` is never written."));
                    (header, mistake.fix(format!("Write `{name}[:] = …`, or store a tile to it.")))
                }
            };
            self.lines = lines;
            self.report(mistake.about(name));
            // Its caller has nothing to add.
            let position = self.at.kernel().function.parameters.iter().position(|it| it.name == *name);
            position.into_iter().for_each(|it| self.usages[it].escapes = true);
        }
    }
}
