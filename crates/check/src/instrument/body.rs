//! Rewrites one function, carrying each pointer's *origin* along with it.
//!
//! An origin is an object and an offset in it. It follows the pointer through arithmetic, choices,
//! edges and calls, so an overrun is seen even where it lands in another object. A pointer that has
//! been in memory or in an integer has lost its origin, and gets that of the object at its address.

use std::mem;

use ferrocl_ir::{
    Args, Binary, Block, Builder, Cast, FuncId, Function, Mem, Op, Scalar, SlotData, Space,
    SubGroupOp, Table, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

use super::access::Accesses;
use super::barrier::Barriers;
use super::clock::Clock;
use super::marks::Marks;
use super::objects::{Identity, Survey, inherits, is_near};
use super::support::Support;
use super::{births, checks_memory, checks_races, converge, is_pointer};
use crate::layout::{
    ADDRESS_BITS, FIRST_ARGUMENT, Field, MIDDLE, NULL, OBJECT_WORDS, ObjectId, TRUSTED,
};
use crate::plan::Source;
use crate::{Kind, Plan};

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) identity: Identity,
    /// The object's id as an `i32`, and the offset as an `i64`.
    pub(super) object: Value,
    pub(super) offset: Value,
    /// Whether the pointer is an argument of the kernel or the address of a variable.
    pub(super) is_anchor: bool,
}

/// The state of the rewrite of a function.
pub(super) struct Body<'a> {
    pub(super) id: FuncId,
    pub(super) survey: &'a Survey,
    pub(super) plan: &'a mut Plan,
    pub(super) support: &'a Support,
    /// For shadows that are plainly in local memory, if there are any.
    pub(super) local_support: Option<&'a Support>,
    pub(super) table: Value,
    pub(super) state: Value,
    pub(super) clock: Clock,
    pub(super) marks: Marks,
    pub(super) accesses: Accesses,
    pub(super) use_counts: Table<Value, u32>,
    directory: Option<Value>,
    origins: FxHashMap<Value, Origin>,
    /// What the entry block has loaded from the table.
    fields: FxHashMap<(ObjectId, Field), Value>,
}

/// A function gets more parameters: the origins of its pointers, unless it is the kernel; then the
/// table and the state; then, again unless it is the kernel, the directory, the stamps and the marks.
pub(super) fn rewrite(
    func: &mut Function,
    id: FuncId,
    survey: &Survey,
    plan: &mut Plan,
    support: &Support,
    local_support: Option<&Support>,
) {
    let (accesses, use_counts) = (Accesses::new(func), func.use_counts());
    let (is_kernel, own_params) = (id == survey.kernel, func.params().to_vec());
    let follows_pointers = checks_memory(plan.kinds);
    let receive_marks = Marks::receivers(func, id, survey, plan);
    let counts_arrivals = is_kernel
        && plan.kinds.has(Kind::Barrier)
        && func.insts().any(|inst| func[inst].op == Op::Barrier)
        && !converge::is_sure(func, survey.passes_herald);
    // The entry block is kept for what all the rest may use.
    let start = func.add_block();
    func[start].insts = mem::take(&mut func[Block::ENTRY].insts);
    func[start].term = mem::take(&mut func[Block::ENTRY].term);
    Builder::new(func, Block::ENTRY).jump(start, &[]);

    let mut origins = FxHashMap::default();
    let mut receivers = func.blocks.side(Vec::new());
    for block in func.blocks.ids().filter(|_| follows_pointers).skip(usize::from(is_kernel)) {
        for (position, param) in func[block].params.clone().into_iter().enumerate() {
            if is_pointer(func.ty(param)) {
                let identity = survey.identity(id, param);
                let [object, offset] = [Type::I32, Type::I64].map(|ty| func.add_param(block, ty));
                origins.insert(param, Origin { identity, object, offset, is_anchor: false });
                receivers[block].push(position);
            }
        }
    }
    let [table, state] =
        [Space::Constant, Space::Local].map(|space| func.add_param(Block::ENTRY, Type::ptr(space)));
    let mut b = Builder::new(func, Block::ENTRY);
    let directory = open_directory(&mut b, survey.directory.len() as u64, is_kernel);
    let clock = Clock::new(&mut b, table, survey, plan, is_kernel);
    let marks = Marks::new(&mut b, receive_marks, id, survey, plan);
    let has_local_marks =
        plan.objects.iter().any(|it| it.space == Space::Local && it.marks.is_some());
    let has_acquirers = checks_races(plan.kinds) && survey.releases;
    if is_kernel && (has_local_marks || has_acquirers || survey.copy_herald.is_some()) {
        support.start_group.call(&mut b, &[table, state]);
    }
    let mut barriers = counts_arrivals.then(|| Barriers::new(&mut b, state));
    let fields = FxHashMap::default();
    let mut body = Body {
        id,
        survey,
        plan,
        support,
        local_support,
        table,
        state,
        clock,
        marks,
        accesses,
        use_counts,
        directory,
        origins,
        fields,
    };
    if is_kernel {
        body.receive_arguments(&mut b, &own_params);
        body.note_wait(&mut b);
    }

    ferrocl_opt::rewrite(func, |b, value| match b.func[value].op {
        _ if b.block == Block::ENTRY => None,
        Op::Barrier => {
            body.clock.pass_barrier(b, value);
            match &mut barriers {
                Some(barriers) => barriers.check(b, value, body.plan, support),
                None => b.func[b.block].insts.push(value),
            }
            // Only a wait for copies has no flags.
            if b.func[value].args.is_empty() {
                body.end_copies(b, true);
                body.note_wait(b);
            }
            Some(value)
        }
        Op::SubGroup(SubGroupOp::Barrier) => {
            body.clock.pass_sub_group_barrier(b);
            None
        }
        Op::Call(callee) if Some(callee) == survey.passes_herald => {
            let passes = b.func[value].args[0];
            barriers.iter_mut().for_each(|barriers| barriers.add_passes(b, passes));
            Some(value)
        }
        Op::Call(callee) if Some(callee) == survey.packets_herald => {
            let args = [&[table], &b.func[value].args[..]].concat();
            Some(support.note_packets.call(b, &args))
        }
        Op::Call(callee) if Some(callee) == survey.life_herald => {
            body.note_life(b, value);
            Some(value)
        }
        Op::Call(callee) if Some(callee) == survey.copy_herald => {
            let args = [&[state], &b.func[value].args[..]].concat();
            Some(support.note_copy.call(b, &args))
        }
        _ => follows_pointers.then(|| body.instruction(b, value)),
    });
    for block in func.blocks.ids() {
        let mut term = mem::take(&mut func[block].term);
        let mut b = Builder::new(func, block);
        body.pass_origins(&mut b, &mut term, &receivers);
        body.pass_marks(&mut b, &mut term);
        if is_kernel && matches!(term, Terminator::Return(_)) {
            body.end_copies(&mut b, false);
        }
        b.terminate(term);
    }
    body.clock.finish(func);
    if let Some(barriers) = barriers {
        barriers.finish(func);
    }
}

fn open_directory(b: &mut Builder<'_>, entries: u64, is_kernel: bool) -> Option<Value> {
    let ty = Type::ptr(Space::Private);
    (entries > 0).then(|| {
        if !is_kernel {
            return b.func.add_param(Block::ENTRY, ty);
        }
        let slot = b.func.slots.push(SlotData { size: 8 * entries, align: 8 });
        let directory = b.emit(Op::Slot(slot), ty, &[]);
        b.emit(Op::Zero(8 * entries, Mem::aligned(8)), Type::VOID, &[directory]);
        directory
    })
}

impl Body<'_> {
    fn receive_arguments(&mut self, b: &mut Builder<'_>, params: &[Value]) {
        for &param in params {
            if is_pointer(b.ty(param)) {
                self.anchor(b, param);
            }
        }
        // A work-item may be handed the address of a local variable that it never names itself.
        for &id in &self.survey.directory {
            if let Source::Variable(global) = self.plan.object(id).source {
                let pointer = b.emit(Op::Global(global), Type::ptr(Space::Local), &[]);
                self.list(b, id, pointer);
            }
        }
    }

    /// Checks the group's asynchronous copies, after a wait for them or at the kernel's end.
    fn end_copies(&self, b: &mut Builder<'_>, is_wait: bool) {
        if self.survey.copy_herald.is_some() {
            let is_wait = b.int(Type::I32, is_wait.into());
            self.support.end_copies.call(b, &[self.state, is_wait]);
        }
    }

    /// Emits an instruction with its checks, and gives its result.
    fn instruction(&mut self, b: &mut Builder<'_>, value: Value) -> Value {
        let inst = b.func[value].clone();
        if b.func[value].op.callee().is_some_and(|callee| self.survey.is_checked(callee)) {
            let mut more = self.origins_of(b, &inst.args);
            more.extend([self.table, self.state].into_iter().chain(self.directory));
            more.extend(self.clock.time(b));
            more.extend(self.marks_for_call(b, &inst));
            b.func[value].args.extend(more);
        }
        let result = match births::read_by(b.func, value) {
            Some(candidate) => self.give_birth(b, value, candidate),
            None => {
                let result = self.guard(b, value);
                self.follow_marks(b, value, &inst, result);
                result
            }
        };
        if !is_pointer(b.ty(value)) {
            return result;
        }
        let identity = self.survey.identity(self.id, value);
        let (object, offset) = match inst.op {
            Op::Slot(_) | Op::Global(_) => {
                self.anchor(b, value);
                return result;
            }
            Op::Select => {
                let [x, y] = [1, 2].map(|operand| self.origin(b, inst.args[operand]));
                (
                    b.select(inst.args[0], x.object, y.object),
                    b.select(inst.args[0], x.offset, y.offset),
                )
            }
            Op::Index(scale) => {
                let base = self.origin(b, inst.args[0]);
                let step = b.binary_imm(Binary::Mul, inst.args[1], scale);
                (base.object, b.binary(Binary::Add, base.offset, step))
            }
            _ if inherits(b.func, value) => {
                let base = self.origin(b, inst.args[0]);
                (base.object, base.offset)
            }
            _ if self.survey.is_searched_for(b.func, self.id, value) => self.search(b, result),
            _ => (b.int(Type::I32, TRUSTED.into()), b.int(Type::I64, MIDDLE as i64)),
        };
        self.origins.insert(result, Origin { identity, object, offset, is_anchor: false });
        result
    }

    /// Gives an argument or a variable its origin, and its line in the directory.
    fn anchor(&mut self, b: &mut Builder<'_>, pointer: Value) {
        let identity = self.survey.identity(self.id, pointer);
        let Identity::Fixed(id) = identity else { unreachable!("an anchor has one object") };
        let (object, own) = (b.int(Type::I32, id.into()), self.plan.object(id));
        let mut origin = Origin { identity, object, offset: b.int(Type::I64, 0), is_anchor: true };
        let own_source = own.source;
        match (own_source, own.space) {
            (Source::Nothing, _) => origin.offset = b.int(Type::I64, MIDDLE as i64),
            (Source::Argument(_), Space::Global | Space::Constant) => {
                origin.offset = self.field(b, origin, Field::Entry);
            }
            _ => {}
        }
        self.origins.insert(pointer, origin);
        if !matches!(own_source, Source::Variable(_)) {
            self.list(b, id, pointer);
        }
    }

    /// Writes an object's line in the directory, if it has one.
    fn list(&self, b: &mut Builder<'_>, id: ObjectId, pointer: Value) {
        if let Some(directory) = self.directory
            && let Some(line) = self.survey.directory.iter().position(|&listed| listed == id)
        {
            let (at, address) = (b.offset(directory, 8 * line as i64), b.bits(pointer, Type::I64));
            let entry = b.binary_imm(Binary::Or, address, i64::from(id) << ADDRESS_BITS);
            b.store(at, entry);
        }
    }

    fn search(&mut self, b: &mut Builder<'_>, pointer: Value) -> (Value, Value) {
        let address = b.bits(pointer, Type::I64);
        let place = match self.directory.filter(|_| is_near(b.func, pointer)) {
            Some(directory) => {
                let count = b.int(Type::I32, self.survey.directory.len() as i64);
                self.support.find_near.call(b, &[self.table, directory, count, address])
            }
            None => self.support.find.call(b, &[self.table, address]),
        };
        let object = b.binary_imm(Binary::ShrU, place, ADDRESS_BITS.into());
        let offset = b.binary_imm(Binary::And, place, (1 << ADDRESS_BITS) - 1);
        (b.cast(Cast::Trunc, object, Scalar::I32), offset)
    }

    /// The origin of a pointer that has been defined. An undefined one is outside every object.
    pub(super) fn origin(&self, b: &mut Builder<'_>, pointer: Value) -> Origin {
        self.origins.get(&pointer).copied().unwrap_or_else(|| {
            let offset = b.func.as_signed(pointer).unwrap_or(i64::MIN);
            let (object, offset) = (b.int(Type::I32, NULL.into()), b.int(Type::I64, offset));
            Origin { identity: Identity::Fixed(NULL), object, offset, is_anchor: false }
        })
    }

    /// The object and the offset of each pointer among the values.
    fn origins_of(&self, b: &mut Builder<'_>, values: &[Value]) -> Args {
        let mut origins = Args::new();
        for &value in values {
            if is_pointer(b.ty(value)) {
                let origin = self.origin(b, value);
                origins.extend([origin.object, origin.offset]);
            }
        }
        origins
    }

    /// Extends the edges into blocks that have pointers at these positions of their parameters.
    fn pass_origins(
        &self,
        b: &mut Builder<'_>,
        term: &mut Terminator,
        receivers: &Table<Block, Vec<usize>>,
    ) {
        for edge in term.edges_mut() {
            let positions = receivers.get(edge.to).into_iter().flatten();
            let pointers: Args = positions.map(|&position| edge.args[position]).collect();
            edge.args.extend(self.origins_of(b, &pointers));
        }
    }

    /// A word of the table's entry for a pointer's object.
    pub(super) fn field(&mut self, b: &mut Builder<'_>, origin: Origin, field: Field) -> Value {
        let word = |id: ObjectId| field.word(id) as i64;
        let Identity::Fixed(id) = origin.identity else {
            let object = b.cast(Cast::ZExt, origin.object, Scalar::I64);
            let entry = b.index(self.table, object, 8 * OBJECT_WORDS as i64);
            let at = b.offset(entry, 8 * word(0));
            return b.load(Type::I64, at);
        };
        let object = self.plan.object(id);
        let known = match field {
            Field::Writable if object.space == Space::Constant => None,
            Field::Readable | Field::Writable => object.size,
            Field::IsLocal => Some((object.space == Space::Local).into()),
            Field::IsMortal => Some(object.end.is_some().into()),
            Field::Marks if object.space == Space::Private => object.marks,
            Field::MarkKey => Some(object.mark_code()[0]),
            Field::MarkMask => Some(object.mark_code()[1]),
            Field::Skew if !object.is_buffer_argument() => Some(0),
            _ if id < FIRST_ARGUMENT => Some(0),
            _ => None,
        };
        if let Some(known) = known {
            return b.int(Type::I64, known as i64);
        }
        *self.fields.entry((id, field)).or_insert_with(|| {
            let mut entry = Builder::new(b.func, Block::ENTRY);
            let at = entry.offset(self.table, 8 * word(id));
            entry.load(Type::I64, at)
        })
    }
}
