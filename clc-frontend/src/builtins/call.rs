//! A call that is being lowered.

use std::ops::{Deref, DerefMut};

use ferrocl_ir::{Binary, Builder, Cast, Cond, Op, Promise, Scalar, Type, Value, eval};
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

    /// Tells the checks what the language asks of some values, and gives the first.
    pub fn promise(&mut self, promise: Promise, args: &[Value]) -> Value {
        let ty = self.ty(args[0]);
        self.emit(Op::Promise(promise), ty, args)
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

    /// Emits a call on `half`s as the same call on `float`s, whose result is then rounded. Any
    /// other call is emitted as it is.
    pub fn in_float(&mut self, emit: Emit) -> Value {
        if self.element() != Number::Half {
            return emit(self);
        }
        let wider = |ty| match ty {
            Ty::Number(Number::Half, lanes) => Ty::Number(Number::Float, lanes),
            _ => ty,
        };
        let params: SmallVec<[Ty; 4]> = self.params.iter().copied().map(wider).collect();
        let args: SmallVec<[Value; 4]> =
            self.args.iter().map(|&arg| self.unless_half(arg)).collect();
        let Builder { block, loc, .. } = self.builder;
        let value = emit(&mut Call {
            builder: Builder { func: self.builder.func, block, loc },
            imports: self.imports,
            name: self.name,
            params: &params,
            result: wider(self.result),
            args: &args,
        });
        self.builder.cast(Cast::FloatResize, value, self.result.ir().scalar)
    }

    /// A value as it is, or as `float`s if it is made of `half`s. A constant stays one.
    pub fn unless_half(&mut self, a: Value) -> Value {
        let ty = self.ty(a);
        match self.func.as_const(a) {
            _ if ty.scalar != Scalar::F16 => a,
            Some(bits) => self.float(ty.of(Scalar::F32), eval::float(Scalar::F16, bits)),
            None => self.cast(Cast::FloatResize, a, Scalar::F32),
        }
    }

    /// Calls the library's `__{function}_{element}` for each lane. That of `float` serves `half`.
    pub fn map(&mut self, function: &str, result: Type, args: &[Value]) -> Value {
        let element = if self.element() == Number::Half { Number::Float } else { self.element() };
        let args: SmallVec<[Value; 4]> = args.iter().map(|&arg| self.unless_half(arg)).collect();
        let wide = if result.scalar == Scalar::F16 { result.of(Scalar::F32) } else { result };
        let value = self.map_symbol(&format!("__{function}_{}", element.name()), wide, &args);
        self.cast(Cast::FloatResize, value, result.scalar)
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

    /// The bits of `b` where `mask` is set, and those of `a` elsewhere.
    pub fn merge_bits(&mut self, a: Value, b: Value, mask: Value) -> Value {
        let different = self.binary(Binary::Xor, a, b);
        let flips = self.binary(Binary::And, different, mask);
        self.binary(Binary::Xor, a, flips)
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
