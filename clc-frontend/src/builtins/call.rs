//! A call that is being lowered.

use std::ops::{Deref, DerefMut};

use ferrocl_ir::{Binary, Builder, Cond, Op, Type, Value};
use smallvec::SmallVec;

use super::{Imports, Number, Ty};

/// Emits a call's IR. The value means nothing if the call is `void`.
pub(super) type Emit = fn(&mut Call<'_>) -> Value;

/// A resolved call, and a builder at its place.
pub(super) struct Call<'a> {
    pub builder: Builder<'a>,
    pub imports: &'a mut Imports<'a>,
    pub name: &'a str,
    pub params: &'a [Ty],
    pub result: Ty,
    pub args: &'a [Value],
}

impl<'a> Deref for Call<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Call<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl Call<'_> {
    /// The first `N` arguments.
    pub fn take<const N: usize>(&self) -> [Value; N] {
        std::array::from_fn(|index| self.args[index])
    }

    /// The element type of the first parameter, or of what it points to.
    pub fn element(&self) -> Number {
        self.params[0].shape().map_or(Number::Int, |(number, _)| number)
    }

    /// Whichever of the two suits the sign of [`Self::element`].
    pub fn by_sign<T>(&self, signed: T, unsigned: T) -> T {
        if self.element().is_signed() { signed } else { unsigned }
    }

    /// The call as one instruction on all its arguments.
    pub fn op(&mut self, op: Op) -> Value {
        self.builder.emit(op, self.result.ir(), self.args)
    }

    /// The value of a `void` call.
    pub fn nothing(&mut self) -> Value {
        self.func.undef(Type::VOID)
    }

    /// Calls a function of the library.
    pub fn library(&mut self, symbol: &str, result: Type, args: &[Value]) -> Value {
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let callee = (self.imports)(symbol, &params, result);
        self.emit(Op::Call(callee), result, args)
    }

    /// Calls the library's `__{function}_{element}` for each lane.
    pub fn map(&mut self, function: &str, result: Type, args: &[Value]) -> Value {
        let symbol = format!("__{function}_{}", self.element().name());
        self.map_symbol(&symbol, result, args)
    }

    /// Calls a function of the library for each lane.
    pub fn map_symbol(&mut self, symbol: &str, result: Type, args: &[Value]) -> Value {
        let params: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.ty(arg).lane()).collect();
        let callee = (self.imports)(symbol, &params, result.lane());
        let op = if result.is_vector() { Op::Map(callee) } else { Op::Call(callee) };
        self.emit(op, result, args)
    }

    /// A floating-point constant of the type of `like`.
    pub fn float_like(&mut self, like: Value, value: f64) -> Value {
        let ty = self.ty(like);
        self.float(ty, value)
    }

    /// An integer constant of the type of `like`.
    pub fn int_like(&mut self, like: Value, value: i64) -> Value {
        let ty = self.ty(like);
        self.int(ty, value)
    }

    /// An operation on a floating-point number and a constant.
    pub fn binary_float(&mut self, op: Binary, a: Value, b: f64) -> Value {
        let b = self.float_like(a, b);
        self.binary(op, a, b)
    }

    /// `a * b + c`, fused where that is fast.
    pub fn mul_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        let ty = self.ty(a);
        self.emit(Op::MulAdd, ty, &[a, b, c])
    }

    /// The bits of a number, as integers of the same shape.
    pub fn int_bits(&mut self, a: Value) -> Value {
        let ty = self.ty(a).as_int();
        self.bits(a, ty)
    }

    /// Whether the highest bit is set.
    pub fn sign_bit(&mut self, a: Value) -> Value {
        let bits = self.int_bits(a);
        self.cmp_imm(Cond::LtS, bits, 0)
    }

    /// The scalars that make up a value.
    pub fn lanes_of(&mut self, a: Value) -> SmallVec<[Value; 4]> {
        (0..self.ty(a).lanes).map(|lane| self.extract(a, lane)).collect()
    }

    /// The first `lanes` lanes of a value, with zeros where it has none.
    pub fn with_lanes(&mut self, a: Value, lanes: u16) -> Value {
        let ty = self.ty(a);
        if ty.lanes == lanes {
            return a;
        }
        let mut scalars = self.lanes_of(a);
        scalars.resize(lanes.into(), self.int(ty.lane(), 0));
        self.build(&scalars)
    }
}
