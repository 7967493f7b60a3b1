//! How each value varies across the work-items that run together.

use ferrocl_ir::{
    Binary, Block, Cast, Function, Op, Query, Scalar, Slot, Space, SubGroupOp, Table, Type, Value,
};

use crate::Lanes;
use crate::flow::{Flow, Schedule};

/// How a value varies across lanes. Strides wrap as the value's type does, and count bytes in a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    /// The same in every lane.
    Uniform,
    /// Lane `n` has the first lane's value plus `n` strides.
    Affine(i64),
    /// A 64-bit value that is affine unless a 32-bit one that it was extended from wraps between two
    /// lanes. Those lanes would be 4 GiB apart, so if the value is an address in a small object, it
    /// is affine among the lanes that use it. The second field counts the steps since the extension.
    Extended(i64, u8),
    /// Anything else.
    Varying,
}

impl Shape {
    /// Lanes farther apart than this gain nothing from being known, and would eat into the margin
    /// of small objects.
    const MAX_STRIDE: u64 = 1 << 18;
    const MAX_STEPS: u8 = 12;

    pub(crate) fn stride(self) -> Option<i64> {
        match self {
            Shape::Uniform => Some(0),
            Shape::Affine(stride) | Shape::Extended(stride, _) => Some(stride),
            Shape::Varying => None,
        }
    }

    /// The shape of `self + other * factor`, as a `ty`.
    fn plus(self, other: Shape, factor: i64, ty: Scalar) -> Shape {
        let (Some(a), Some(b)) = (self.stride(), other.stride()) else { return Shape::Varying };
        let stride = ty.signed(a.wrapping_add(b.wrapping_mul(factor)) as u64);
        let steps = |shape| if let Shape::Extended(_, steps) = shape { steps + 1 } else { 0 };
        match steps(self) + steps(other) {
            0 if stride == 0 => Shape::Uniform,
            0 => Shape::Affine(stride),
            steps @ ..=Self::MAX_STEPS if stride.unsigned_abs() <= Self::MAX_STRIDE => {
                Shape::Extended(stride, steps)
            }
            _ => Shape::Varying,
        }
    }

    /// The shape of a value that is passed on, apart from the instructions that made it.
    pub(crate) fn passed(self) -> Shape {
        if let Shape::Extended(..) = self { Shape::Varying } else { self }
    }
}

/// Among which work-items values are compared.
#[derive(Clone, Copy)]
pub(crate) enum Among<'a> {
    /// The lanes of a vector, given how far apart their copies of each slot are.
    Lanes(Lanes, &'a Table<Slot, u64>),
    /// The vectors of a work-group, in widened code, given the loads that may see what other vectors
    /// have written since the last barrier. Values are uniform or varying.
    Vectors(&'a Table<Value, bool>),
}

/// The shapes of a function's values, and the schedule that follows from them.
pub(crate) struct Shapes {
    shapes: Table<Value, Option<Shape>>,
    pub(crate) homes: Table<Value, Option<Block>>,
    pub(crate) schedule: Schedule,
}

impl Shapes {
    /// Starts from the hope that all is uniform, and gives up on values until nothing changes.
    pub(crate) fn new(func: &Function, flow: &Flow, among: Among<'_>, params: &[Shape]) -> Shapes {
        let mut this = Shapes {
            shapes: func.values.side(None),
            homes: func.homes(),
            schedule: Schedule::new(func, flow, func.blocks.side(false)),
        };
        for (&param, &shape) in func.params().iter().zip(params) {
            this.shapes[param] = Some(shape);
        }
        loop {
            while this.propagate(func, flow, among) {}
            let mut splits = this.schedule.splits.clone();
            for &block in flow.order.iter().filter(|&&block| func[block].term.edges().len() > 1) {
                let operand = func[block].term.operand();
                splits[block] |= operand.is_some_and(|c| this.at(flow, c, block) != Shape::Uniform);
            }
            if splits == this.schedule.splits {
                return this;
            }
            this.schedule = Schedule::new(func, flow, splits);
        }
    }

    /// The shape of a value where it is defined.
    pub(crate) fn of(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::Uniform)
    }

    /// The shape of a value as `user` sees it. After a loop that lanes leave at different times,
    /// each has the value of its own last pass.
    pub(crate) fn at(&self, flow: &Flow, value: Value, user: Block) -> Shape {
        let Some(home) = self.homes[value].filter(|&home| home != user) else {
            return self.of(value);
        };
        flow.left_loops(home, user).fold(self.of(value), |shape, index| {
            if self.schedule.uneven[index] { Shape::Varying } else { shape.passed() }
        })
    }

    /// One pass over the function. Says whether a block that it had passed must be seen again.
    fn propagate(&mut self, func: &Function, flow: &Flow, among: Among<'_>) -> bool {
        let mut again = false;
        for &block in &flow.order {
            for &inst in &func[block].insts {
                let shape = self.transfer(func, flow, among, block, inst);
                self.shapes[inst] = Some(shape);
            }
            for edge in func[block].term.edges() {
                for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                    let given = match self.at(flow, arg, block).passed() {
                        _ if self.schedule.merges[edge.to] => Shape::Varying,
                        shape if self.shapes[param].is_none_or(|known| known == shape) => shape,
                        _ => Shape::Varying,
                    };
                    let changed = self.shapes[param].replace(given) != Some(given);
                    again |= changed && flow.position[edge.to] <= flow.position[block];
                }
            }
        }
        again
    }

    fn transfer(
        &self,
        func: &Function,
        flow: &Flow,
        among: Among<'_>,
        block: Block,
        value: Value,
    ) -> Shape {
        let inst = &func[value];
        let arg = |index: usize| self.at(flow, inst.args[index], block);
        let all_uniform = (0..inst.args.len()).all(|index| arg(index) == Shape::Uniform);
        let plain = if all_uniform { Shape::Uniform } else { Shape::Varying };
        let has_own_result = matches!(inst.op, Op::Atomic(..) | Op::Call(_) | Op::Host(_));
        let (lanes, slot_strides) = match among {
            Among::Lanes(lanes, slot_strides) => (lanes, slot_strides),
            Among::Vectors(sees_others) => {
                let differs = match inst.op {
                    Op::WorkItem(query, _) => {
                        matches!(query, Query::LocalId | Query::GlobalId | Query::SubGroupId)
                    }
                    Op::Load(_) | Op::Gather(..) => {
                        sees_others[value] || func.ty(inst.args[0]) == Type::ptr(Space::Private)
                    }
                    _ => has_own_result,
                };
                return if differs { Shape::Varying } else { plain };
            }
        };

        let ty = inst.ty.scalar;
        let constant = |index: usize| func.as_signed(inst.args[index]);
        let times = |factor: i64| Shape::Uniform.plus(arg(0), factor, ty);
        match inst.op {
            _ if lanes.count() == 1 => Shape::Uniform,
            Op::WorkItem(Query::SubGroupLocalId, _) => Shape::Affine(1),
            // Lanes that are passes of a loop belong to one work-item.
            Op::WorkItem(..) | Op::Slot(_) if lanes.width == 1 => Shape::Uniform,
            _ if has_own_result && lanes.width == 1 => plain,
            _ if has_own_result => Shape::Varying,
            Op::WorkItem(Query::LocalId | Query::GlobalId, dim) if dim == lanes.dim => {
                Shape::Affine(1)
            }
            Op::SubGroup(SubGroupOp::Barrier | SubGroupOp::Ballot) => Shape::Uniform,
            Op::SubGroup(SubGroupOp::Reduce(_, cluster)) if u16::from(cluster) >= lanes.count() => {
                Shape::Uniform
            }
            Op::SubGroup(SubGroupOp::Shuffle) if [arg(0), arg(1)].contains(&Shape::Uniform) => {
                Shape::Uniform
            }
            Op::SubGroup(_) => Shape::Varying,
            Op::Slot(slot) => Shape::Affine(slot_strides[slot] as i64),
            Op::All => Shape::Uniform,
            _ if all_uniform || inst.ty.is_vector() => plain,
            Op::Index(scale) => arg(0).plus(arg(1), scale, ty),
            Op::Binary(Binary::Add) => arg(0).plus(arg(1), 1, ty),
            Op::Binary(Binary::Sub) => arg(0).plus(arg(1), -1, ty),
            Op::Binary(Binary::Mul) => constant(1).map_or(Shape::Varying, times),
            Op::Binary(Binary::Shl) => {
                constant(1).map_or(Shape::Varying, |n| times(1 << (n & i64::from(ty.bits() - 1))))
            }
            Op::Cast(Cast::Trunc) => Shape::Uniform.plus(arg(0).passed(), 1, ty),
            Op::Cast(Cast::Bits) if ty.space().is_some() || ty == Scalar::I64 => times(1),
            Op::Cast(Cast::SExt | Cast::ZExt) if func.ty(inst.args[0]) == Type::I32 => match arg(0)
            {
                Shape::Affine(stride) if stride.unsigned_abs() <= Shape::MAX_STRIDE => {
                    Shape::Extended(stride, 0)
                }
                _ => Shape::Varying,
            },
            Op::Select if arg(0) == Shape::Uniform && arg(1) == arg(2) => arg(1).passed(),
            _ => Shape::Varying,
        }
    }
}
