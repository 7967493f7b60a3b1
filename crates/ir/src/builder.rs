//! Appends instructions to a function.

use crate::{
    Args, Binary, Block, Cast, Cond, Edge, Function, Loc, Mem, Op, Scalar, Terminator, Type, Unary,
    Value,
};

/// A place in a function where instructions are appended.
pub struct Builder<'a> {
    /// The function being built.
    pub func: &'a mut Function,
    /// The block being filled.
    pub block: Block,
    /// The location that new instructions get.
    pub loc: Loc,
}

impl<'a> Builder<'a> {
    /// Appends to the end of `block`.
    pub fn new(func: &'a mut Function, block: Block) -> Builder<'a> {
        Builder { func, block, loc: Loc::default() }
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    /// Appends any instruction.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.func.add_value(op, ty, args, self.loc);
        self.func[self.block].insts.push(value);
        value
    }

    /// An integer, `bool` or pointer constant.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.func.constant(ty, value as u64)
    }

    /// A floating-point constant: the nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.func.constant(ty, crate::eval::round(ty.scalar, value))
    }

    /// An operation on one number.
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(a), &[a])
    }

    /// An operation on two numbers.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// An operation on an integer and a constant.
    pub fn binary_imm(&mut self, op: Binary, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    /// A comparison.
    pub fn cmp(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.emit(Op::Cmp(cond), self.ty(a).of(Scalar::Bool), &[a, b])
    }

    /// A comparison of an integer with a constant.
    pub fn cmp_imm(&mut self, cond: Cond, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.cmp(cond, a, b)
    }

    /// A choice between two values.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Converts each lane, unless it has that type already.
    pub fn cast(&mut self, cast: Cast, a: Value, to: Scalar) -> Value {
        let from = self.ty(a);
        if from.scalar == to { a } else { self.emit(Op::Cast(cast), from.of(to), &[a]) }
    }

    /// Converts between integer widths.
    pub fn resize(&mut self, a: Value, to: Scalar, signed: bool) -> Value {
        let narrower = to.bits() < self.ty(a).scalar.bits();
        let extend = if signed { Cast::SExt } else { Cast::ZExt };
        self.cast(if narrower { Cast::Trunc } else { extend }, a, to)
    }

    /// The same bytes as another type.
    pub fn bits(&mut self, a: Value, to: Type) -> Value {
        if self.ty(a) == to { a } else { self.emit(Op::Cast(Cast::Bits), to, &[a]) }
    }

    /// A scalar in each of `lanes` lanes; the scalar itself for one lane.
    pub fn splat(&mut self, a: Value, lanes: u16) -> Value {
        let ty = self.ty(a).times(lanes);
        match self.func[a].op {
            _ if lanes == 1 => a,
            op @ (Op::Const(_) | Op::Undef) => self.func.intern(op, ty),
            _ => self.emit(Op::Splat, ty, &[a]),
        }
    }

    /// A vector of these scalars; the scalar itself if there is one.
    pub fn build(&mut self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.emit(Op::Build, self.ty(lanes[0]).times(lanes.len() as u16), lanes),
        }
    }

    /// One lane of a vector; a scalar itself.
    pub fn extract(&mut self, a: Value, lane: u16) -> Value {
        let ty = self.ty(a);
        match self.func[a].op {
            _ if ty.lanes == 1 => a,
            op @ (Op::Const(_) | Op::Undef) => self.func.intern(op, ty.lane()),
            Op::Splat => self.func[a].args[0],
            Op::Build => self.func[a].args[usize::from(lane)],
            _ => self.emit(Op::Extract(lane), ty.lane(), &[a]),
        }
    }

    /// A vector with one lane replaced.
    pub fn insert(&mut self, vector: Value, lane: u16, scalar: Value) -> Value {
        self.emit(Op::Insert(lane), self.ty(vector), &[vector, scalar])
    }

    /// `pointer + index * scale`, for an `i64` index.
    pub fn index(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        self.emit(Op::Index(scale), self.ty(pointer), &[pointer, index])
    }

    /// A pointer moved by a constant number of bytes.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(self.ty(pointer).of(Scalar::I64), bytes);
        self.index(pointer, bytes, 1)
    }

    /// An ordinary load, aligned as one lane is.
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.emit(Op::Load(Mem::aligned(ty.scalar.bytes() as u16)), ty, &[pointer])
    }

    /// An ordinary store, aligned as one lane is.
    pub fn store(&mut self, pointer: Value, value: Value) {
        let mem = Mem::aligned(self.ty(value).scalar.bytes() as u16);
        self.emit(Op::Store(mem), Type::VOID, &[pointer, value]);
    }

    /// Ends the block.
    pub fn terminate(&mut self, term: Terminator) {
        self.func[self.block].term = term;
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge { to, args: Args::from_slice(args) }));
    }

    /// Ends the block with a branch to blocks that have no parameters.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.terminate(Terminator::Branch(condition, [if_true.into(), if_false.into()]));
    }
}
