//! Widens the operations of a sub-group, which work across the lanes of its vector.

use ferrocl_ir::{Args, Binary, Cond, Op, Order, Scalar, Scope, SubGroupOp, Type, Value};
use ferrocl_opt::LaneBuffer;
use smallvec::smallvec;

use super::Widener;
use crate::shape::Shape;

impl Widener<'_> {
    pub(super) fn across_lanes(&mut self, op: SubGroupOp, args: &[Value]) -> Args {
        match op {
            // The lanes are in step already, but no access may move past here.
            SubGroupOp::Barrier => {
                self.b.emit(Op::Fence(Order::AcquireRelease, Scope::SubGroup), Type::VOID, &[]);
                Args::new()
            }
            SubGroupOp::Ballot => {
                let votes = self.vector(args[0]);
                let votes = self.mask.map_or(votes, |mask| self.b.binary(Binary::And, mask, votes));
                smallvec![self.b.emit(Op::MaskBits, Type::I32, &[votes])]
            }
            SubGroupOp::Shuffle if self.shape(args[0]) == Shape::Uniform => {
                self.parts_as(args[0], Shape::Uniform)
            }
            SubGroupOp::Shuffle => {
                self.each_part(args[0], |this, part| this.shuffle(part, args[1]))
            }
            SubGroupOp::Reduce(op, cluster) => {
                self.each_part(args[0], |this, part| this.reduce(op, cluster.into(), part))
            }
            SubGroupOp::Scan(op) => self.each_part(args[0], |this, part| this.scan(op, part)),
            SubGroupOp::ScanBefore(op) => self.each_part(args[0], |this, part| {
                let scanned = this.scan(op, part);
                this.exclusive(op, scanned)
            }),
        }
    }

    fn each_part(
        &mut self,
        value: Value,
        mut apply: impl FnMut(&mut Self, Value) -> Value,
    ) -> Args {
        self.parts_as(value, Shape::Varying).into_iter().map(|part| apply(self, part)).collect()
    }

    fn shuffle(&mut self, vector: Value, id: Value) -> Value {
        let last = i64::from(self.width) - 1;
        if let Some(lane) = self.source.as_signed(id) {
            return self.b.extract(vector, (lane & last) as u16);
        }
        if self.shape(id) != Shape::Uniform {
            let indices = self.vector(id);
            return self.b.emit(Op::Permute, self.b.ty(vector), &[vector, indices]);
        }
        let lane = self.scalar(id);
        let lane = self.b.binary_imm(Binary::And, lane, last);
        let lane = self.b.resize(lane, Scalar::I64, false);
        LaneBuffer::holding(&mut self.b, vector).get(&mut self.b, lane)
    }

    /// The farthest lanes meet first, after which half of the registers may not be needed.
    pub(super) fn reduce(&mut self, op: Binary, cluster: u16, vector: Value) -> Value {
        let mut sum = self.of_live_lanes(op, vector);
        for step in (0..cluster.min(self.width).ilog2()).rev() {
            let partners = self.rearranged(sum, |lane| lane ^ 1 << step);
            sum = self.b.binary(op, partners, sum);
        }
        if cluster < self.width { sum } else { self.b.extract(sum, 0) }
    }

    pub(super) fn scan(&mut self, op: Binary, vector: Value) -> Value {
        let mut sum = self.of_live_lanes(op, vector);
        for distance in (0..self.width.ilog2()).map(|step| 1 << step) {
            let (earlier, reaches) = (self.shift_up(sum, distance), self.lanes_from(distance));
            let both = self.b.binary(op, earlier, sum);
            sum = self.b.select(reaches, both, sum);
        }
        sum
    }

    /// Takes each lane's own part out of a scan.
    pub(super) fn exclusive(&mut self, op: Binary, scanned: Value) -> Value {
        let (shifted, identity) = (self.shift_up(scanned, 1), self.identity(op, scanned));
        let has_neighbour = self.lanes_from(1);
        self.b.select(has_neighbour, shifted, identity)
    }

    fn of_live_lanes(&mut self, op: Binary, vector: Value) -> Value {
        let identity = self.identity(op, vector);
        self.mask.map_or(vector, |mask| self.b.select(mask, vector, identity))
    }

    fn identity(&mut self, op: Binary, like: Value) -> Value {
        let ty = self.b.ty(like);
        self.b.func.constant(ty, op.identity(ty.scalar).expect("the verifier has seen to it"))
    }

    /// Each lane gets the one so many before it; the first ones get any.
    fn shift_up(&mut self, vector: Value, distance: u16) -> Value {
        self.rearranged(vector, |lane| lane.checked_sub(distance).unwrap_or(lane))
    }

    fn lanes_from(&mut self, first: u16) -> Value {
        let signs = self.per_lane_constant(|lane| -i64::from(lane >= first));
        self.b.cmp_imm(Cond::LtS, signs, 0)
    }

    fn rearranged(&mut self, vector: Value, source: impl Fn(u16) -> u16) -> Value {
        let indices = self.per_lane_constant(|lane| source(lane).into());
        self.b.emit(Op::Permute, self.b.ty(vector), &[vector, indices])
    }

    fn per_lane_constant(&mut self, value: impl Fn(u16) -> i64) -> Value {
        let lanes: Args = (0..self.width).map(|lane| self.b.int(Type::I32, value(lane))).collect();
        self.b.build(&lanes)
    }
}
