//! Goes through the program from its entry, and makes a copy of a function for each set of argument types.

use rustc_hash::FxHashMap;
use tilescope_ir::{Affine, Call, Expr, Function, Instruction, Kind, Program, ScalarOp, TensorLayout, Type, ValueId};
use tilescope_model::Platform;

use crate::passes::builder::{IrBuilder, Rewrite};
use crate::passes::dead_code;
use crate::passes::naming::free_name;
use crate::refusal::{Refusal, Result, refuse};

pub(in crate::passes) fn run(program: &mut Program, entry: &str, platform: Platform) -> Result<()> {
    let mut functions = Functions { old: program, new: Vec::new(), platform };
    functions.specialised(entry, None)?;
    program.functions = functions.new.into_iter().map(|specialised| specialised.function).collect();
    Ok(())
}

struct Specialised {
    original_name: String,
    /// `None` for the entry.
    given: Option<Vec<Type>>,
    function: Function,
}

pub(super) struct Functions<'p> {
    old: &'p Program,
    /// Each after those that it calls.
    new: Vec<Specialised>,
    platform: Platform,
}

fn adopt_types(function: &mut Function, given: &[Type]) -> Result<()> {
    for (parameter, given) in function.parameters.iter().zip(given) {
        let info = &mut function.values[parameter.value.index()];
        info.is_annotated = false;
        info.ty = match (&info.ty, given) {
            (Type::Scalar(_), Type::Scalar(_)) => continue,
            (_, Type::Scalar(_)) => given.clone(),
            (stated, Type::Array(given)) if !given.is_tile() => {
                let mut own = given.view();
                if let Some(stated) = stated.as_array().filter(|stated| stated.layout != TensorLayout::Nd) {
                    own.layout = stated.layout;
                }
                own.into()
            }
            _ => return refuse(format!("a task takes tensors and scalars, and `{}` is {given}", info.name)),
        };
    }
    Ok(())
}

impl Functions<'_> {
    fn specialised(&mut self, name: &str, given: Option<Vec<Type>>) -> Result<&Function> {
        if let Some(position) = self.new.iter().position(|known| known.original_name == name && known.given == given) {
            return Ok(&self.new[position].function);
        }
        let original = self.old.function(name).ok_or_else(|| Refusal::new(format!("there is no function `{name}`")))?;
        let mut function = original.clone();
        if let Some(given) = &given {
            adopt_types(&mut function, given)?;
        }
        let builder = IrBuilder::new(&mut function, self.platform);
        Simplifier { builder, original, functions: self, sums: FxHashMap::default() }.rewrite_body()?;
        dead_code::remove(&mut function);
        if self.new.iter().any(|known| known.original_name == name) {
            function.name =
                free_name(name, self.old.functions.iter().chain(self.new.iter().map(|known| &known.function)));
        }
        Ok(&self.new.push_mut(Specialised { original_name: name.into(), given, function }).function)
    }
}

pub(super) struct Simplifier<'f, 'p> {
    pub builder: IrBuilder<'f>,
    /// It has the types that annotations state.
    pub original: &'p Function,
    functions: &'f mut Functions<'p>,
    /// The integers that are sums of multiples of others.
    pub sums: FxHashMap<ValueId, Affine>,
}

impl Simplifier<'_, '_> {
    pub fn set_type(&mut self, value: ValueId, ty: Type) {
        let info = &mut self.builder.function.values[value.index()];
        (info.ty, info.is_annotated, info.is_loosely_typed) = (ty, false, false);
    }

    pub fn sum_of(&self, scalar: &Expr) -> Option<Affine> {
        self.builder.function.sum_of(scalar, &self.sums)
    }

    /// Makes a constant of `high - low`, after `high = low + 8`.
    fn fold_differences(&self, scalar: &Expr) -> Expr {
        let Expr::Binary(operator, sides) = scalar else { return scalar.clone() };
        if *operator == ScalarOp::Subtract
            && let Some(difference) = self.sum_of(scalar).and_then(|sum| sum.as_constant())
        {
            return difference.into();
        }
        Expr::binary(*operator, self.fold_differences(&sides[0]), self.fold_differences(&sides[1]))
    }

    fn call(&mut self, mut call: Call, results: Vec<ValueId>) -> Result<()> {
        let given = call.arguments.iter().map(|argument| self.builder.function.expr_type(argument)).collect();
        let callee = self.functions.specialised(&call.callee, Some(given))?;
        call.callee = callee.name.clone();
        let mut types = Vec::new();
        for (returned, value) in call.returned.iter_mut().zip(&callee.body.values) {
            let tensor = value.as_value().filter(|value| callee.array(*value).is_some());
            *returned = tensor.and_then(|tensor| callee.parameter_position(tensor));
            types.push(callee.expr_type(value));
        }
        for ((result, returned), ty) in results.iter().zip(&call.returned).zip(types) {
            self.set_type(*result, ty);
            self.builder.replace(&[*result], returned.map(|position| call.arguments[position].clone()));
        }
        call.predicate.take_if(|predicate| predicate.number().is_some_and(|truth| truth.is_true()));
        self.builder.add(Kind::Call(call), results);
        Ok(())
    }
}

impl<'f> Rewrite<'f> for Simplifier<'f, '_> {
    fn builder(&mut self) -> &mut IrBuilder<'f> {
        &mut self.builder
    }

    fn instruction(&mut self, mut instruction: Instruction) -> Result<()> {
        instruction.rewrite_operands(&mut |operand| *operand = self.fold_differences(operand));
        match instruction.kind {
            Kind::Op(_) => self.operation(instruction),
            Kind::Call(call) => self.call(call, instruction.results),
            Kind::If(branch) => self.branch(branch, &instruction.results),
            Kind::Loop(looped) => self.repetition(looped, &instruction.results),
            Kind::Scope(_) => self.keep(instruction),
        }
    }
}
