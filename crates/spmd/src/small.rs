//! What bytes and shorts change in the cost model: a register holds more of them, and shuffles move them
//! where wider numbers would take a gather.

use ferrocl_abi::target::Target;
use ferrocl_ir::{Block, Function, Op, Scalar, Type, Value};
use ferrocl_opt::{Facts, Range, Ranges, constant_offset};

use crate::shape::Shape;
use crate::survey::Survey;

/// The greatest stride in bytes that shuffles serve.
const CLOSE: u64 = 8;

/// Whether single bytes or shorts are moved, as opposed to words of them.
fn is_small(ty: Type) -> bool {
    matches!(ty.scalar, Scalar::I8 | Scalar::I16) && matches!(ty.lanes, 1 | 3)
}

/// The type that a load or store moves.
fn moved(func: &Function, inst: Value) -> Option<Type> {
    matches!(func[inst].op, Op::Load(_) | Op::Store(_))
        .then(|| func.ty(*func[inst].args.get(1).unwrap_or(&inst)))
}

/// The bounds of a function's values, if it has any use for the rest of this file.
pub(crate) fn ranges_if_small(func: &Function) -> Option<Ranges> {
    let has_small = func.insts().filter_map(|inst| moved(func, inst)).any(is_small);
    has_small.then(|| Ranges::through_params(func, &Facts::default()))
}

impl Survey {
    /// Whether most of the work in these blocks fits lanes of 16 bits, and so needs many to fill a
    /// register.
    pub(crate) fn is_mostly_small(&self, blocks: &[Block]) -> bool {
        let (func, Some(ranges)) = (&self.source.func, &self.ranges) else { return false };
        let vote = |inst: Value| {
            let (ty, range) = (func.ty(inst), ranges.of(func, inst));
            let fits = range.within(Range::signed(Scalar::I16))
                || range.within(Range::unsigned(Scalar::I16));
            match (func[inst].op, moved(func, inst)) {
                (_, Some(_)) if self.shapes.of(func[inst].args[0]) == Shape::Uniform => 0,
                (_, Some(ty)) if is_small(ty) => 2,
                (_, Some(ty)) => -(ty.bytes().div_ceil(4) as i32),
                (Op::Index(_) | Op::Cast(_) | Op::Build | Op::Extract(_), _) => 0,
                _ if self.shapes.of(inst) != Shape::Varying || ty.scalar == Scalar::Bool => 0,
                _ if ty.scalar.is_int() && fits => 1,
                _ => -1,
            }
        };
        let warm = blocks.iter().filter(|&&block| !func[block].cold);
        warm.flat_map(|&block| &func[block].insts).map(|&inst| vote(inst)).sum::<i32>() > 0
    }

    /// What an access whose lanes are apart costs, if shuffles do it.
    pub(crate) fn shuffling(&self, block: Block, access: Value, target: Target) -> Option<f32> {
        let func = &self.source.func;
        let (ty, pointer) =
            (moved(func, access).filter(|_| target.picks_bytes())?, func[access].args[0]);
        match (func[access].op, self.shape(pointer, block).stride()) {
            (Op::Load(_), Some(stride)) if is_small(ty) && stride.unsigned_abs() <= CLOSE => {
                Some(ty.bytes() as f32 * (1.0 + stride.unsigned_abs() as f32 / 2.0))
            }
            (Op::Load(_), None) if ty == Type::I8 => {
                self.table_size(block, pointer).map(|size| 2.0 + size / 16.0)
            }
            (Op::Store(_), Some(stride)) if ty.lanes == 3 || is_small(ty) => {
                (self.stored_together(block, access) == stride).then_some(1.5 * ty.bytes() as f32)
            }
            _ => None,
        }
    }

    /// The bytes of the small table that all lanes look into.
    fn table_size(&self, block: Block, pointer: Value) -> Option<f32> {
        let func = &self.source.func;
        let entry = &func[constant_offset(func, pointer).0];
        let (Op::Index(1), &[table, index]) = (entry.op, &entry.args[..]) else { return None };
        let range = self.ranges.as_ref()?.of(func, index);
        let is_table =
            self.shape(table, block) == Shape::Uniform && range.within(Range::unsigned(Scalar::I8));
        is_table.then_some(range.max as f32)
    }

    /// The bytes that a store and its like write at one base, with no other access between them.
    fn stored_together(&self, block: Block, store: Value) -> i64 {
        const NEAR: usize = 256;
        let (func, insts) = (&self.source.func, &self.source.func[block].insts);
        let kind = |inst: Value| {
            let is_store = matches!(func[inst].op, Op::Store(_));
            is_store.then(|| (constant_offset(func, func[inst].args[0]).0, moved(func, inst)))
        };
        let Some(at) = insts.iter().take(4 * NEAR).position(|&inst| inst == store) else {
            return 0;
        };
        let count = |side: &mut dyn Iterator<Item = &Value>| {
            let accesses = side.take(NEAR).filter(|&&inst| !func[inst].op.is_pure());
            accesses.take_while(|&&inst| kind(inst) == kind(store)).count() as i64
        };
        let size = moved(func, store).map_or(0, |ty| ty.bytes() as i64);
        size * (count(&mut insts[..at].iter().rev()) + count(&mut insts[at..].iter()))
    }
}
