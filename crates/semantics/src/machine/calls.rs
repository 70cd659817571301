//! Calls: on several blocks, on two vector lanes, and a cube beside its vector half.

use std::rc::Rc;

use tilescope_ir::{Call, Direction, Expression, Function, FunctionKind, Type, keyword};

use super::queues::Queues;
use super::statements::Outcome;
use super::{Frame, Machine, Seat, Value};
use crate::fault::{Result, invalid};
use crate::inputs::Fill;
use crate::shape;

#[derive(Clone, Copy)]
pub(super) struct Traits {
    has_queues: bool,
    lanes: usize,
}

impl<'p> Machine<'p, '_> {
    fn traits(&self, function: &'p Function) -> Traits {
        let traits = || Traits { has_queues: function.uses_queues(), lanes: function.lanes() };
        *self.traits.borrow_mut().entry(&function.name).or_insert_with(traits)
    }

    fn callee(&self, call: &'p Call) -> Result<&'p Function> {
        let name = call.function().unwrap_or_default();
        self.program.function(name).map_or_else(|| invalid(format!("there is no function `{name}`")), Ok)
    }

    fn arguments(&self, frame: &mut Frame<'p>, call: &'p Call) -> Result<Vec<Value>> {
        self.evaluate_all(frame, &call.arguments[usize::from(call.is_submission())..])
    }

    pub(super) fn call(&self, frame: &mut Frame<'p>, call: &'p Call) -> Result<Value> {
        let function = self.callee(call)?;
        if self.traits(function).has_queues && function.kind.is_on_core() {
            return self.call_pair(frame, call);
        }
        let attribute = keyword(&call.keywords, "attrs").and_then(|it| it.entry("core_num"));
        let blocks = keyword(&call.keywords, "core_num").or(attribute).or(function.attribute("core_num"));
        let blocks = blocks.map(|it| self.evaluate(frame, it)?.integer()).transpose()?.unwrap_or(0);
        let arguments = self.arguments(frame, call)?;
        let result = if self.is_dispatched(frame, call)? {
            self.launch(&frame.seat, function, arguments, blocks)?
        } else {
            // It still has its place among the tasks, and its outputs stay as they are.
            [Some(function), None].into_iter().for_each(|it| self.watcher.borrow_mut().task(it));
            let outputs = arguments.into_iter().zip(&function.parameters).filter(|it| it.1.direction != Direction::In);
            let mut outputs = Vec::from_iter(outputs.map(|it| it.0));
            if outputs.len() == 1 { outputs.remove(0) } else { Value::List(outputs.into()) }
        };
        Ok(match (call.is_submission(), result) {
            (false, result) | (true, result @ Value::Unknown) => result,
            (true, Value::List(results)) => Value::List([&results[..], &[Value::NOTHING]].concat().into()),
            (true, result) => Value::List(vec![result, Value::NOTHING].into()),
        })
    }

    /// The first call that uses queues also runs the next that does, which is its other half.
    fn call_pair(&self, frame: &mut Frame<'p>, call: &'p Call) -> Result<Value> {
        let line = frame.site.statement.map_or(0, |it| it.lines.first);
        if let Some(result) = frame.finished.remove(&line) {
            return Ok(result);
        }
        let later = frame
            .site
            .function
            .statements()
            .filter(|it| it.lines.first > line)
            .filter_map(|it| Some((it.lines.first, it.call()?)));
        let partner = later
            .filter(|it| it.1.function().is_some())
            .find(|it| self.callee(it.1).is_ok_and(|it| self.traits(it).has_queues));
        let mut parts = Vec::new();
        for call in [Some(call), partner.map(|it| it.1)].into_iter().flatten() {
            parts.push((self.callee(call)?, self.arguments(frame, call)?));
        }
        let mut results = self.together(&frame.seat, parts)?;
        frame.finished.extend(partner.map(|it| it.0).zip(results.get(1).cloned()));
        Ok(results.swap_remove(0))
    }

    pub(super) fn launch(
        &self,
        seat: &Seat,
        function: &'p Function,
        mut arguments: Vec<Value>,
        blocks: i64,
    ) -> Result<Value> {
        self.require_steps(blocks.max(0) as u64)?;
        let mut seat = seat.clone();
        let starts_task = !seat.is_in_task && (function.kind.is_on_core() || function.kind == FunctionKind::Spmd);
        // The runtime makes the outputs that a submission leaves out.
        for parameter in
            function.parameters.iter().skip(arguments.len()).take_while(|it| it.direction == Direction::Out)
        {
            let made = parameter
                .annotation
                .as_ref()
                .and_then(Type::as_shaped)
                .and_then(|it| Some((it.data_type, it.extents()?)));
            let Some((data_type, shape)) = made else { break };
            arguments.push(
                self.tensor(
                    tilescope_ir::names::in_source(&parameter.name),
                    data_type,
                    &Vec::from_iter(shape.iter().map(|it| *it as usize)),
                    Fill::Undefined,
                )?
                .into(),
            );
        }
        if blocks > 0 || seat.block == 0 {
            self.watcher.borrow_mut().call(function, &arguments, blocks.max(seat.blocks));
        }
        if starts_task {
            self.watcher.borrow_mut().task(Some(function));
        }
        seat.is_in_task |= starts_task;
        let mut result = Value::Unknown;
        for block in 0..blocks.max(1) {
            if blocks > 0 {
                (seat.block, seat.blocks) = (block, blocks);
                self.watcher.borrow_mut().block(block);
            }
            result = self.together(&seat, vec![(function, arguments.clone())])?.swap_remove(0);
        }
        if starts_task {
            self.watcher.borrow_mut().task(None);
        }
        Ok(result)
    }

    /// Runs each once for each of its lanes, and gives the results of lane 0.
    fn together(&self, seat: &Seat, parts: Vec<(&'p Function, Vec<Value>)>) -> Result<Vec<Value>> {
        let lanes = Vec::from_iter(parts.iter().map(|it| self.traits(it.0).lanes));
        let queues = Rc::new(Queues::new(lanes.iter().copied().max().unwrap_or(1)));
        let mut runs = Vec::new();
        for ((function, arguments), &lanes) in parts.into_iter().zip(&lanes) {
            let has_queues = lanes > 1 || self.traits(function).has_queues;
            for lane in 0..lanes {
                let (is_on_core, queues) =
                    (seat.is_on_core || function.kind.is_on_core(), has_queues.then(|| queues.clone()));
                let seat = Seat { is_on_core, lane: if has_queues { lane } else { seat.lane }, queues, ..seat.clone() };
                runs.push(Box::pin(self.enter(Frame::new(function, seat), arguments.clone())));
            }
        }
        let mut results = queues.finish(runs)?.into_iter();
        Ok(lanes.iter().filter_map(|&lanes| Vec::from_iter(results.by_ref().take(lanes)).into_iter().next()).collect())
    }

    async fn enter(&self, mut frame: Frame<'p>, arguments: Vec<Value>) -> Result<Value> {
        let function = frame.site.function;
        if arguments.len() != function.parameters.len() {
            return invalid(format!(
                "`{}` takes {} arguments, not {}",
                function.name,
                function.parameters.len(),
                arguments.len()
            ));
        }
        if let Some(problem) = self.program.problems.iter().find(|it| function.lines.contains(it.line)) {
            return invalid(format!("line {} cannot be read: {}", problem.line, problem.message));
        }
        for (parameter, mut value) in function.parameters.iter().zip(arguments) {
            match (&parameter.annotation, &value) {
                (Some(Type::Scalar(data_type)), _) => value = value.converted(*data_type),
                (Some(Type::Tensor(stated) | Type::Tile(stated)), _) => {
                    let array = value.array().ok();
                    let valid = stated.viewed("valid_shape").and_then(Expression::as_items).unwrap_or_default();
                    for (symbols, extents) in [
                        (&stated.shape[..], array.as_ref().map(|it| &it.shape)),
                        (valid, array.as_ref().map(|it| &it.valid)),
                    ] {
                        for (axis, name) in
                            symbols.iter().enumerate().filter_map(|(axis, it)| Some((axis, it.as_name()?)))
                        {
                            let extent = extents
                                .and_then(|it| it.get(axis))
                                .map_or(Value::Unknown, |it| Value::Integer(*it as i64));
                            frame.names.entry(name).or_insert(extent);
                        }
                    }
                }
                _ => {}
            }
            frame.names.insert(&parameter.name, value);
        }
        for parameter in &function.parameters {
            if let (Some(Type::Tensor(stated)), Some(Value::Array(array))) =
                (&parameter.annotation, frame.names.get(&parameter.name[..]).cloned())
            {
                // A window of a larger tensor may come with leading axes of one.
                let seen = Some(shape::with_rank(&array.shape, stated.shape.len()))
                    .filter(|it| *it != array.shape)
                    .and_then(|it| array.reshaped(&it));
                let narrowed = self.narrowed(&mut frame, seen.unwrap_or_else(|| (*array).clone()), stated);
                frame.names.insert(&parameter.name, narrowed.into());
            }
        }
        Ok(match self.block(&mut frame, &function.body).await? {
            Outcome::Return(value) => value,
            _ => Value::List(Rc::default()),
        })
    }
}
