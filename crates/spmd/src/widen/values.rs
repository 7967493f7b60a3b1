//! Widens instructions that only compute, and converts values between their forms.

use std::mem;

use ferrocl_ir::{Args, Binary, Cast, Op, Scalar, Slot, Type, Unary, Value};
use smallvec::smallvec;

use super::Widener;
use crate::shape::Shape;

impl Widener<'_> {
    pub(super) fn widen_inst(&mut self, value: Value) -> Args {
        let op = self.source[value].op;
        let is_per_item = matches!(op, Op::Atomic(..) | Op::Host(_) | Op::Call(_) | Op::Slot(_));
        if !(is_per_item && self.is_one_item && self.shapes.of(value) == Shape::Uniform) {
            return self.widen_for_lanes(value);
        }
        let lanes = (mem::replace(&mut self.width, 1), self.mask.take());
        let parts = self.widen_for_lanes(value);
        (self.width, self.mask) = lanes;
        parts
    }

    fn widen_for_lanes(&mut self, value: Value) -> Args {
        let inst = &self.source[value];
        let shape = self.shapes.of(value);
        let is_split = |ty: Type| self.part_count(ty) > 1;
        match inst.op {
            Op::Load(mem) => self.load(inst.ty, inst.args[0], mem),
            Op::Store(mem) => {
                self.store(inst.args[0], inst.args[1], mem);
                Args::new()
            }
            Op::Atomic(op, order, scope) => self.atomic(value, op, order, scope),
            Op::Host(_) => self.for_each_lane(inst.op, inst.ty, &inst.args),
            Op::Prefetch => self.prefetch(inst.args[0]),
            Op::SubGroup(op) => self.across_lanes(op, &inst.args),
            Op::Barrier => smallvec![self.b.emit(Op::Barrier, Type::VOID, &[])],
            Op::Call(callee) => self.call(callee, &inst.args),
            Op::Slot(slot) => smallvec![self.slot(slot)],
            Op::Build if is_split(inst.ty) => {
                inst.args.iter().map(|&arg| self.parts_as(arg, shape)[0]).collect()
            }
            Op::Splat if is_split(inst.ty) => {
                smallvec![self.parts_as(inst.args[0], shape)[0]; inst.ty.lanes.into()]
            }
            Op::Extract(lane) if is_split(self.source.ty(inst.args[0])) => {
                smallvec![self.parts_as(inst.args[0], shape)[usize::from(lane)]]
            }
            Op::Any => self.parts_as(inst.args[0], shape),
            Op::All => smallvec![self.all(inst.args[0])],
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Cmp(_) | Op::Select | Op::Cast(_) => {
                smallvec![self.compute(value)]
            }
            Op::Packed(..) | Op::Slice(_) | Op::Concat | Op::Permute => {
                smallvec![self.compute(value)]
            }
            Op::Build | Op::Splat | Op::Extract(_) | Op::Insert(_) | Op::Index(_) => {
                smallvec![self.compute(value)]
            }
            Op::Global(_) | Op::WorkItem(..) | Op::ImageField(_) | Op::InSpace(_) => {
                smallvec![self.compute(value)]
            }
            Op::Fence(..) | Op::Yield => smallvec![self.b.emit(inst.op, Type::VOID, &[])],
            op => unreachable!("{op:?} is not in scalarised IR"),
        }
    }

    /// Does an operation once, or for all lanes. None of its values has several parts.
    fn compute(&mut self, value: Value) -> Value {
        let inst = &self.source[value];
        match inst.op {
            op if matches!(self.shapes.of(value), Shape::Uniform | Shape::Affine(_)) => {
                let args: Args = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
                self.b.emit(op, inst.ty, &args)
            }
            op => {
                let args: Args = (inst.args.iter().enumerate())
                    .map(|(index, &arg)| match (op, index, self.shape(arg)) {
                        (Op::Select, 0, Shape::Uniform) => self.scalar(arg),
                        _ => self.vector(arg),
                    })
                    .collect();
                self.b.emit(op, inst.ty.times(self.width), &args)
            }
        }
    }

    fn all(&mut self, condition: Value) -> Value {
        if self.shape(condition) == Shape::Uniform {
            return self.scalar(condition);
        }
        let mut holds = self.vector(condition);
        if let Some(mask) = self.mask {
            let absent = self.b.unary(Unary::Not, mask);
            holds = self.b.binary(Binary::Or, holds, absent);
        }
        self.b.emit(Op::All, Type::BOOL, &[holds])
    }

    /// The first lane's copy of a slot.
    fn slot(&mut self, slot: Slot) -> Value {
        let layout = self.source.slots[slot];
        let size = layout.size.max(1).next_multiple_of(layout.align) * u64::from(self.width);
        let (base, memory) = match &mut self.frame {
            Some(frame) => (self.b.func.params()[2], &mut **frame),
            None => (self.b.func.params()[1], &mut *self.scratch),
        };
        let offset = *self.slots.entry(slot).or_insert_with(|| memory.take(size, layout.align));
        self.b.offset(base, offset as i64)
    }

    pub(super) fn mask_type(&self) -> Type {
        Type::BOOL.times(self.width)
    }

    /// How many values one of this type becomes.
    pub(super) fn part_count(&self, ty: Type) -> usize {
        if self.plan.lanes.kept.has(ty) { 1 } else { ty.lanes.into() }
    }

    /// The type of each of those.
    pub(super) fn part_type(&self, ty: Type, shape: Shape) -> Type {
        match shape {
            _ if self.plan.lanes.kept.has(ty) => ty,
            Shape::Uniform | Shape::Affine(_) => ty.lane(),
            Shape::Extended(..) | Shape::Varying => ty.times(self.width),
        }
    }

    /// The shape of a value of the source, seen from the current block.
    pub(super) fn shape(&self, value: Value) -> Shape {
        self.shapes.at(self.flow, value, self.block)
    }

    /// Whether the value is defined in a loop that the current block is not in.
    pub(super) fn is_after_loop_of(&self, value: Value) -> bool {
        let home = self.shapes.homes[value];
        home.is_some_and(|home| self.flow.left_loops(home, self.block).next().is_some())
    }

    /// The parts of a value, in the form for `wanted`: its own shape, or varying.
    pub(super) fn parts_as(&mut self, value: Value, wanted: Shape) -> Args {
        let (inst, shape) = (&self.source[value], self.shape(value));
        let parts = if self.source.is_floating(value) {
            smallvec![self.b.func.intern(inst.op, self.part_type(inst.ty, shape)); self.part_count(inst.ty)]
        } else if self.is_after_loop_of(value) {
            self.read_escaped(value, shape)
        } else {
            self.parts[value].clone()
        };
        self.convert(&parts, shape, wanted)
    }

    pub(super) fn convert(&mut self, parts: &[Value], from: Shape, to: Shape) -> Args {
        let spread = |&part: &Value| match (from, to) {
            (_, Shape::Uniform | Shape::Affine(_)) | (Shape::Extended(..) | Shape::Varying, _) => {
                part
            }
            (Shape::Uniform, _) => self.b.splat(part, self.width),
            (Shape::Affine(stride), _) => {
                let (first, scalar) = (self.b.splat(part, self.width), self.b.ty(part).scalar);
                let steps = self.steps(Scalar::int(scalar.bits()), stride);
                match scalar {
                    Scalar::Ptr(_) => self.b.index(first, steps, 1),
                    _ => self.b.binary(Binary::Add, first, steps),
                }
            }
        };
        parts.iter().map(spread).collect()
    }

    /// The constant vector `0, stride, 2 * stride, ...`.
    pub(super) fn steps(&mut self, ty: Scalar, stride: i64) -> Value {
        let lanes = 0..i64::from(self.width);
        let lanes: Args =
            lanes.map(|lane| self.b.int(ty.into(), lane.wrapping_mul(stride))).collect();
        self.b.build(&lanes)
    }

    /// A uniform value, or the first lane of an affine one.
    pub(super) fn scalar(&mut self, value: Value) -> Value {
        only(&self.parts_as(value, self.shape(value)))
    }

    /// All lanes of a value.
    pub(super) fn vector(&mut self, value: Value) -> Value {
        only(&self.parts_as(value, Shape::Varying))
    }

    /// The first lane of an affine or extended value, as it follows from the first live lane.
    pub(super) fn first_lane(&mut self, value: Value) -> Value {
        let (inst, Shape::Extended(stride, steps)) = (&self.source[value], self.shape(value))
        else {
            return self.scalar(value);
        };
        let args: Args = inst.args.iter().map(|&arg| self.first_lane(arg)).collect();
        let Some(mask) = self.mask.filter(|_| steps == 0) else {
            return self.b.emit(inst.op, inst.ty, &args);
        };
        let bits = self.b.emit(Op::MaskBits, Type::I32, &[mask]);
        let live = self.b.unary(Unary::Ctz, bits);
        let ahead = self.b.binary_imm(Binary::Mul, live, stride);
        let narrow = self.b.binary(Binary::Add, args[0], ahead);
        let wide = self.b.emit(inst.op, inst.ty, &[narrow]);
        let ahead = self.b.cast(Cast::SExt, ahead, Scalar::I64);
        self.b.binary(Binary::Sub, wide, ahead)
    }
}

fn only(parts: &[Value]) -> Value {
    assert!(parts.len() == 1, "a short vector is used as a number");
    parts[0]
}
