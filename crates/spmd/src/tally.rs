//! Gathers a thread's atomic additions in a table of its own, so that threads seldom meet at a counter.
//!
//! That needs a buffer which the launch only adds to: no result is used, nothing else may touch it, and
//! the kernel orders no memory. Nobody can then tell when an addition is made. Each place has one slot
//! in the table. Its sum is applied when another place takes the slot, or when the thread's run ends.

use std::mem;

use ferrocl_abi::target::Target;
use ferrocl_ir::{
    AtomicOp, Binary, Block, Builder, Cond, Function, Op, Order, Scope, Space, Terminator, Type,
    Value,
};
use ferrocl_opt::{Facts, for_each_index, for_each_set_bit, if_else, may_share_object, root};

use crate::scratch::Scratch;

const SLOTS: u64 = 1024;

/// A table in the scratch memory.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    /// Where its `i32` sums and its addresses start. A slot with a sum of 0 is free.
    sums: i64,
    places: i64,
    prefetches: bool,
}

/// The additions of a kernel that may wait in the table.
pub(crate) fn find_deferrable(func: &Function, facts: &Facts<'_>) -> Vec<Value> {
    const MAX_BUFFERS: usize = 8;
    let is_shared = |pointer: Value| {
        !matches!(func.ty(pointer).scalar.space(), Some(Space::Private | Space::Local))
    };
    let uses = func.use_counts();
    let (mut additions, mut others) = (Vec::new(), Vec::new());
    for (value, inst) in func.insts().map(|value| (value, &func[value])) {
        match inst.op {
            Op::Atomic(..) if !is_shared(inst.args[0]) => {}
            Op::Atomic(AtomicOp::Add | AtomicOp::Sub, Order::Relaxed, scope)
                if scope != Scope::System
                    && uses[value] == 0
                    && inst.ty == Type::I32
                    && func.ty(inst.args[0]) == Type::ptr(Space::Global) =>
            {
                additions.push(value);
            }
            Op::Load(_) | Op::Store(_) | Op::Zero(..) | Op::Atomic(_, Order::Relaxed, _) => {
                others.push(inst.args[0]);
            }
            Op::Copy(..) => others.extend(&inst.args),
            Op::Call(callee) if facts.isolated.is_some_and(|isolated| isolated[callee]) => {}
            Op::Barrier | Op::SubGroup(_) => {}
            op if op.is_pure() => {}
            _ => return Vec::new(),
        }
    }
    let mut buffers: Vec<Value> =
        additions.iter().map(|&it| root(func, func[it].args[0])).collect();
    buffers.sort_unstable();
    buffers.dedup();
    buffers.truncate(MAX_BUFFERS);
    buffers.retain(|&it| !others.iter().any(|&other| may_share_object(func, facts, it, other)));
    additions.retain(|&it| buffers.contains(&root(func, func[it].args[0])));
    additions
}

impl Tally {
    pub(crate) fn new(scratch: &mut Scratch, target: Target) -> Tally {
        let [sums, places] = [4, 8].map(|size| scratch.take(size * SLOTS, size) as i64);
        Tally { sums, places, prefetches: target.prefetches() }
    }

    /// The addresses of a slot's sum and place.
    fn slot(self, b: &mut Builder<'_>, number: Value) -> [Value; 2] {
        let scratch = b.func.params()[1];
        [(self.sums, 4), (self.places, 8)].map(|(start, size)| {
            let moved = b.index(scratch, number, size);
            b.offset(moved, start)
        })
    }

    pub(crate) fn add(self, b: &mut Builder<'_>, place: Value, amount: Value) -> Value {
        let address = b.bits(place, Type::I64);
        let word = b.binary_imm(Binary::ShrU, address, 2);
        let number = b.binary_imm(Binary::And, word, SLOTS as i64 - 1);
        let [sum_at, place_at] = self.slot(b, number);
        let (sum, owner) = (b.load(Type::I32, sum_at), b.load(b.ty(place), place_at));
        let is_own = b.cmp(Cond::Eq, owner, place);
        let evict = |b: &mut Builder<'_>| {
            let (is_used, nothing) = (b.cmp_imm(Cond::Ne, sum, 0), b.int(Type::I32, 0));
            if_else(b, is_used, false, |b| apply(b, owner, sum), |_| nothing);
            b.store(place_at, place);
            if self.prefetches {
                b.emit(Op::Prefetch, Type::VOID, &[place]);
            }
            nothing
        };
        let before = if_else(b, is_own, false, |_| sum, evict);
        let after = b.binary(Binary::Add, before, amount);
        b.store(sum_at, after);
        before
    }

    /// Makes a function that runs a row of work-groups start with an empty table, and end by emptying
    /// it, `lanes` sums at a time.
    pub(crate) fn surround(self, func: &mut Function, lanes: u16) {
        let ty = Type::I32.times(lanes);
        let each_vector = |b: &mut Builder<'_>, body: &dyn Fn(&mut Builder<'_>, Value, Value)| {
            for_each_index(b, SLOTS / u64::from(lanes), 0, |b, index| {
                let first = b.binary_imm(Binary::Mul, index, lanes.into());
                let [sums, _] = self.slot(b, first);
                body(b, first, sums);
            });
        };
        let [start, end] = [(); 2].map(|()| func.add_block());
        for block in func.blocks.values_mut().filter(|it| it.term == Terminator::Return(None)) {
            block.term = Terminator::Jump(end.into());
        }
        func[start].insts = mem::take(&mut func[Block::ENTRY].insts);
        func[start].term = mem::take(&mut func[Block::ENTRY].term);

        let b = &mut Builder::new(func, Block::ENTRY);
        each_vector(b, &|b, _, sums| {
            let zeros = b.int(ty, 0);
            b.store(sums, zeros);
        });
        b.jump(start, &[]);
        b.block = end;
        each_vector(b, &|b, first, sums| {
            let sums = b.load(ty, sums);
            let are_used = b.cmp_imm(Cond::Ne, sums, 0);
            let bits = b.emit(Op::MaskBits, Type::I32, &[are_used]);
            let empty = |b: &mut Builder<'_>| {
                for_each_set_bit(b, bits, |b, lane| {
                    let number = b.binary(Binary::Add, first, lane);
                    let [sum, place] = self.slot(b, number);
                    let place = b.load(Type::ptr(Space::Global), place);
                    let sum = b.load(Type::I32, sum);
                    apply(b, place, sum);
                });
                bits
            };
            let has_some = b.cmp_imm(Cond::Ne, bits, 0);
            if_else(b, has_some, false, empty, |_| bits);
        });
        b.terminate(Terminator::Return(None));
    }
}

fn apply(b: &mut Builder<'_>, place: Value, sum: Value) -> Value {
    b.emit(Op::Atomic(AtomicOp::Add, Order::Relaxed, Scope::Device), Type::I32, &[place, sum])
}
