//! Which code each operation gets. The match is exhaustive, so a new operation does not compile until it has some.

use tilescope_ir::ops::{CoreQuery, ListCreate, Op, Query};
use tilescope_ir::{Expr, Instruction, Type, ValueId};

use super::emitter::{Emitter, Role};
use super::results::Outcome;
use super::values::Value;
use crate::refusal::{NOT_KNOWN, Result, refuse};

/// It lies on a thread's stack.
const MAX_LIST_LENGTH: i64 = 4096;

impl Emitter<'_> {
    pub(super) fn operation(&mut self, instruction: &Instruction, op: &Op) -> Result<()> {
        if let Op::Opaque(opaque) = op {
            return refuse(opaque.reason.as_deref().unwrap_or(NOT_KNOWN));
        }
        let effects = self.function.effects(instruction).unwrap_or_default();
        if instruction.results.is_empty() && !effects.has_side_effect() {
            return Ok(());
        }
        for access in &effects.accesses {
            self.wait_for(&self.view(access.value)?, access.changes());
        }
        let inferred = self.with_typing(|typing| op.definition().infer(typing))?;
        let outcome = Outcome { instruction, inferred };
        let value = self.code_for(op, &outcome)?;
        if let Some((result, value)) = instruction.result().zip(value) {
            let value = match self.converted(value, self.function.ty(result)) {
                Value::Scalar { term, is_float } => {
                    Value::Scalar { term: self.named(self.function.name_of(result), term), is_float }
                }
                other => other,
            };
            self.values.insert(result, value);
        }
        Ok(())
    }

    /// Gives its first result.
    fn code_for(&mut self, op: &Op, outcome: &Outcome) -> Result<Option<Value>> {
        let view = match op {
            Op::Unary(unary) => self.unary(unary, outcome)?,
            Op::Binary(binary) => self.binary(binary, outcome)?,
            Op::Ternary(ternary) => self.ternary(ternary, outcome)?,
            Op::Partial(partial) => self.partial(partial, outcome)?,
            Op::Cast(cast) => self.cast(cast, outcome)?,
            Op::Compare(compare) => self.compare(compare, outcome)?,
            Op::Select(select) => self.select(select, outcome)?,
            Op::Reduce(reduce) => self.reduce(reduce, outcome)?,
            Op::Quantize(quantize) => self.quantize(quantize, outcome)?,
            Op::Matmul(product) => self.product(product, outcome)?,

            Op::Alias(alias) => match self.value(alias.input)?.clone() {
                Value::View(view) => view,
                other => return Ok(Some(other)),
            },
            Op::Slice(slice) => self.slice(slice)?,
            Op::Reshape(reshape) => self.reshaped(self.view(reshape.input)?, outcome.array(0)?)?,
            Op::View(view) => self.seen_anew(view, outcome)?,
            Op::Reinterpret(view) => self.reinterpreted(view, outcome)?,
            Op::SetValidShape(narrowing) => self.with_set_valid(narrowing, outcome)?,
            Op::TransposeView(view) => self.view(view.input)?.transposed_if(true),

            Op::Load(load) => self.load(load, outcome)?,
            Op::Store(store) => self.store(store)?,
            Op::Assemble(assemble) => self.assemble(assemble, outcome)?,
            Op::Extract(extract) => self.extract(extract, outcome)?,
            Op::Move(moved) => self.copy(&self.view(moved.input)?.transposed_if(moved.transpose), outcome)?,
            Op::Transpose(transpose) => self.transpose(transpose, outcome)?,
            Op::Concat(concat) => self.concatenate(concat, outcome)?,
            Op::ExpandClone(expand) => self.expand(expand)?,
            Op::Read(read) => return self.read_element(read).map(Some),
            Op::Write(write) => self.write_element(write)?,

            Op::Create(create) => self.fill(create.init_value.as_ref(), outcome)?,
            Op::Full(full) => self.fill(Some(&full.value), outcome)?,
            Op::Arange(sequence) => self.sequence(sequence, outcome)?,
            Op::Triangle(triangle) => self.triangle(triangle, outcome)?,
            Op::Random(random) => self.random(random, outcome)?,
            Op::FillPad(fill) => self.fill_padding(fill, outcome)?,

            Op::GatherAlong(_)
            | Op::GatherFlat(_)
            | Op::GatherBlocks(_)
            | Op::GatherMask(_)
            | Op::GatherGlobal(_)
            | Op::PagedGather(_)
            | Op::ScatterAlong(_)
            | Op::ScatterFlat(_)
            | Op::ScatterMask(_)
            | Op::ScatterRows(_)
            | Op::ScatterGlobal(_) => self.indexed_copy(op, outcome)?,
            Op::GatherCompare(gather) => self.matching_positions(gather, outcome)?,
            Op::GatherRow(gather) => self.gather_row(gather)?,
            Op::Sort32(sort) => self.sort_blocks(sort, outcome)?,
            Op::MergeRuns(merge) => self.merge_runs(merge, outcome)?,
            Op::MergeLists(merge) => self.merge_lists(merge, outcome)?,

            Op::Let(named) => return Ok(Some(self.operand(&named.value)?)),
            Op::Dim(dim) => {
                let input = self.view(dim.input)?;
                let axis = dim.position(input.rank()).unwrap_or(0);
                return Ok(Some(self.scalar(if dim.valid { &input.valid } else { &input.shape }[axis].clone())));
            }
            Op::Query(query) => return self.query(query).map(Some),
            Op::ListCreate(list) => return self.new_list(list).map(Some),
            Op::ListGet(get) => {
                let (list, _, item) = self.list_item(get.array, &get.index)?;
                let term = self.declare("int64_t ", "item", &format!("{list}.{item}"));
                return Ok(Some(self.scalar(term)));
            }
            Op::ListSet(set) => return self.changed_list(set.array, &set.index, &set.value).map(Some),

            Op::Push(push) => return self.push(push).map(|()| None),
            Op::Pop(pop) => self.pop(pop, outcome)?,
            Op::Barrier(barrier) => return self.barrier(barrier).map(|()| None),
            Op::SetEvent(event) => return self.set_event(event).map(|()| None),
            Op::WaitEvent(event) => return self.wait_event(event).map(|()| None),
            Op::JoinShards(join) => self.join_shards(join, outcome)?,
            Op::Shard(_) => return refuse("`aiv_shard` has no place in a memory plan; compile an earlier snapshot"),

            Op::AllocateWindow(allocation) => return self.allocate_window(allocation).map(Some),
            Op::OpenWindow(window) => self.open_window(window, outcome)?,
            Op::RankQuery(query) => return self.rank_query(query).map(Some),
            Op::Notify(notify) => return self.notify(notify).map(|()| Some(self.scalar(Expr::ZERO))),
            Op::WaitSignal(wait) => return self.wait_signal(wait).map(|()| Some(self.scalar(Expr::ZERO))),
            Op::RemoteLoad(load) => self.remote_load(load, outcome)?,
            Op::RemoteStore(store) => return self.remote_store(store).map(|()| Some(self.scalar(Expr::ZERO))),
            Op::RemoteCopy(copy) => return self.remote_copy(copy).map(|()| Some(self.scalar(Expr::ZERO))),
            Op::Collective(collective) => self.collective(collective)?,
            Op::Hint(hint) => return Ok(Some(self.scalar(hint.value().into()))),
            Op::Allocate(_) | Op::ReserveBuffer(_) | Op::SetUpPipe(_) | Op::FreeSlot(_) | Op::Opaque(_) => {
                return Ok(Some(self.scalar(Expr::ZERO)));
            }
        };
        self.adopted(view, outcome).map(|view| Some(Value::View(view)))
    }

    fn query(&mut self, query: &Query) -> Result<Value> {
        let (field, in_entry) = match query.what {
            CoreQuery::BlockIndex => ("block", 0),
            CoreQuery::BlockCount => ("blocks", 1),
            CoreQuery::Lane => ("lane", 0),
            _ if let Some(constant) = query.constant(self.platform) => return Ok(self.scalar(constant.into())),
            _ => return refuse("the number of chips is not known"),
        };
        let term = if self.role == Role::Entry {
            in_entry.into()
        } else {
            self.declare("int64_t ", field, &format!("core->{field}"))
        };
        Ok(self.scalar(term))
    }

    fn new_list(&mut self, list: &ListCreate) -> Result<Value> {
        let length = self.term(&list.extent)?.known().filter(|length| (1..=MAX_LIST_LENGTH).contains(length));
        let Some(length) = length.filter(|_| !list.dtype.is_float()) else {
            return refuse("an array must hold a constant number of integers, up to 4,096");
        };
        self.list_lengths.insert(length);
        Ok(Value::List(self.variables.add(format!("((ts_list_{length}){{{{0}}}})"), false), length))
    }

    /// The list's code, its length, and the member that holds an item.
    fn list_item(&mut self, list: ValueId, index: &Expr) -> Result<(String, i64, String)> {
        let index = self.integer("index", index)?;
        let Value::List(list, length) = self.value(list)? else { return refuse("a `pl.Array` is needed here") };
        Ok((self.code(list), *length, format!("at[ts_index(HERE, {}, {length})]", self.code(&index))))
    }

    fn changed_list(&mut self, list: ValueId, index: &Expr, value: &Expr) -> Result<Value> {
        let (old, length, item) = self.list_item(list, index)?;
        let mut value = self.term(value)?;
        if let Type::List(_, data_type) = self.function.ty(list) {
            value = value.cast(*data_type);
        }
        let name = self.text.name("array");
        self.text.work(format!("ts_list_{length} {name} = {old}; {name}.{item} = {};", self.code(&value)));
        Ok(Value::List(self.variables.add(name, false), length))
    }
}
