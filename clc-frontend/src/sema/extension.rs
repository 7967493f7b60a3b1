//! The `__builtin_` functions of Clang that kernels use.

use ferrocl_ir::Op;

use super::bytes::Transfer;
use super::tree::{Kind, Node};
use super::types::Type;
use super::{Checked, Sema};
use crate::Options;
use crate::builtins::{self, Dialect, Number};
use crate::policy::Rule;
use crate::syntax::ast::{At, Expr, ExprKind, Name};
use crate::token::Operator;

#[derive(Clone, Copy)]
enum Extension {
    Constant(Number, u64),
    Expect,
    /// A promise or a hint, whose arguments are not evaluated.
    Hint,
    IsConstant,
    TypesMatch,
    Choose,
    OffsetOf,
    /// The OpenCL C function, the type that it is given, and the type of the result.
    Alias(&'static str, Number, Number),
    /// An OpenCL C function with all its overloads.
    Overloaded(&'static str),
    Transfer(Transfer),
    RotateRight(Number),
    SwapBytes(Number),
    FirstSet(Number),
    Parity(Number),
    Overflow(Operator),
    ShuffleVector,
    ConvertVector,
    AsType,
    AssumeAligned,
    Load,
    Store,
}

/// The functions of C that OpenCL C has too, and that take and give only their floating type.
const MATHS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc \
    exp exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb \
    nextafter pow remainder rint round sin sinh sqrt tan tanh tgamma trunc";

/// The answer of `__has_builtin`.
pub fn knows_extension(name: &str, options: &Options) -> bool {
    find(name).is_some() && !(options.is_nvidia() && is_later(name))
}

/// Whether NVIDIA's compiler lacks the function, or the library that it calls.
fn is_later(name: &str) -> bool {
    const INSTRUCTIONS: &str = "ceil copysign fabs floor fma fmax fmin rint round sqrt trunc";
    match find(name) {
        Some(Extension::Alias("rotate", ..) | Extension::RotateRight(_)) => true,
        Some(Extension::Alias(known, Number::Float | Number::Double, _)) => {
            !INSTRUCTIONS.split(' ').any(|instruction| instruction == known)
        }
        _ => name.ends_with("_inline"),
    }
}

fn find(name: &str) -> Option<Extension> {
    use Number::{Double, Float, Int, Long, UChar, UInt, ULong, UShort};
    Some(match name.strip_prefix("__builtin_")? {
        "inff" | "huge_valf" => Extension::Constant(Float, f32::INFINITY.to_bits().into()),
        "inf" | "huge_val" => Extension::Constant(Double, f64::INFINITY.to_bits()),
        "nanf" => Extension::Constant(Float, 0x7fc0_0000),
        "nan" => Extension::Constant(Double, 0x7ff8 << 48),
        "expect" => Extension::Expect,
        "assume" | "unreachable" | "prefetch" => Extension::Hint,
        "constant_p" => Extension::IsConstant,
        "types_compatible_p" => Extension::TypesMatch,
        "choose_expr" => Extension::Choose,
        "offsetof" => Extension::OffsetOf,
        "clz" => Extension::Alias("clz", UInt, Int),
        "clzl" | "clzll" => Extension::Alias("clz", ULong, Int),
        "ctz" => Extension::Alias("ctz", UInt, Int),
        "ctzl" | "ctzll" => Extension::Alias("ctz", ULong, Int),
        "popcount" => Extension::Alias("popcount", UInt, Int),
        "popcountl" | "popcountll" => Extension::Alias("popcount", ULong, Int),
        "bitreverse8" => Extension::Alias("bit_reverse", UChar, UChar),
        "bitreverse16" => Extension::Alias("bit_reverse", UShort, UShort),
        "bitreverse32" => Extension::Alias("bit_reverse", UInt, UInt),
        "bitreverse64" => Extension::Alias("bit_reverse", ULong, ULong),
        "ffs" => Extension::FirstSet(UInt),
        "ffsl" | "ffsll" => Extension::FirstSet(ULong),
        "parity" => Extension::Parity(UInt),
        "parityl" | "parityll" => Extension::Parity(ULong),
        "abs" => Extension::Alias("abs", Int, Int),
        "labs" | "llabs" => Extension::Alias("abs", Long, Long),
        "rotateleft8" => Extension::Alias("rotate", UChar, UChar),
        "rotateleft16" => Extension::Alias("rotate", UShort, UShort),
        "rotateleft32" => Extension::Alias("rotate", UInt, UInt),
        "rotateleft64" => Extension::Alias("rotate", ULong, ULong),
        "rotateright8" => Extension::RotateRight(UChar),
        "rotateright16" => Extension::RotateRight(UShort),
        "rotateright32" => Extension::RotateRight(UInt),
        "rotateright64" => Extension::RotateRight(ULong),

        "isnan" => Extension::Overloaded("isnan"),
        "isinf" => Extension::Overloaded("isinf"),
        "isfinite" => Extension::Overloaded("isfinite"),
        "isnormal" => Extension::Overloaded("isnormal"),
        "signbit" => Extension::Overloaded("signbit"),
        "memcpy" | "memcpy_inline" => Extension::Transfer(Transfer::Copy),
        "memmove" => Extension::Transfer(Transfer::Move),
        "memset" | "memset_inline" => Extension::Transfer(Transfer::Set),
        "bswap16" => Extension::SwapBytes(UShort),
        "bswap32" => Extension::SwapBytes(UInt),
        "bswap64" => Extension::SwapBytes(ULong),
        "add_overflow" => Extension::Overflow(Operator::Add),
        "sub_overflow" => Extension::Overflow(Operator::Sub),
        "mul_overflow" => Extension::Overflow(Operator::Mul),
        "shufflevector" => Extension::ShuffleVector,
        "convertvector" => Extension::ConvertVector,
        "astype" => Extension::AsType,
        "assume_aligned" => Extension::AssumeAligned,
        "nontemporal_load" => Extension::Load,
        "nontemporal_store" => Extension::Store,
        name => MATHS.split(' ').find_map(|known| match name.strip_prefix(known)? {
            "" => Some(Extension::Alias(known, Double, Double)),
            "f" => Some(Extension::Alias(known, Float, Float)),
            _ => None,
        })?,
    })
}

impl<'a> Sema<'a, '_> {
    /// Checks a call, if `name` is one of these functions.
    pub(super) fn extension(
        &mut self,
        name: Name,
        args: &[&Expr<'a>],
    ) -> Option<Checked<Node<'a>>> {
        let extension = find(self.text(name.symbol))?;
        if is_later(self.text(name.symbol)) {
            let text = format!("`{}` is not known", self.text(name.symbol));
            self.broken(Rule::LaterExtension, name.at, text);
        }
        Some(self.call_extension(extension, args, name.at))
    }

    #[inline(never)]
    fn call_extension(
        &mut self,
        extension: Extension,
        args: &[&Expr<'a>],
        at: At,
    ) -> Checked<Node<'a>> {
        Ok(match (extension, args) {
            (Extension::Constant(number, bits), _) => {
                self.constant(at, Type::number(number, 1), bits)
            }
            (Extension::Expect, [value, expected]) => {
                let (value, expected) = (self.value(value)?, self.value(expected)?);
                let value = self.coerce(value, Type::LONG, at)?;
                self.binary(Operator::Comma, expected, value, at)?
            }
            (Extension::Hint, _) => {
                args.iter().try_for_each(|arg| self.value(arg).map(drop))?;
                self.frame.hides_flow = true;
                self.node(at, Type::VOID, Kind::Statements(&[], None))
            }
            (Extension::IsConstant, [value]) => {
                let is_constant = self.value(value)?.is_constant();
                self.constant(at, Type::INT, is_constant.into())
            }
            (Extension::TypesMatch, [a, b]) => {
                let matches = self.type_of(a)?.matches(self.type_of(b)?);
                self.constant(at, Type::INT, matches.into())
            }
            (Extension::Choose, [test, yes, no]) => match self.integer_constant(test)? {
                0 => self.expr(no)?,
                _ => self.expr(yes)?,
            },
            (Extension::OffsetOf, [ty, path]) => {
                let ty = self.type_of(ty)?;
                let origin = self.deref(self.constant(at, self.pointer_to(ty), 0), at)?;
                let member = self.follow(origin, path)?;
                let address = self.address(member)?;
                self.reinterpret(address, Type::SIZE)
            }
            (Extension::Alias(name, param, result), _) => {
                let mut values = Vec::new();
                for arg in args {
                    let value = self.value(arg)?;
                    values.push(self.coerce(value, Type::number(param, 1), at)?);
                }
                let call = self.stand_in(name, &values, at)?;
                self.convert(call, result)
            }
            (Extension::Overloaded(name), _) => {
                let values = self.arguments(args)?;
                self.stand_in(name, &values, at)?
            }
            (Extension::Transfer(transfer), [_, _, _]) => {
                let values = self.arguments(args)?;
                self.transfer(transfer, [values[0], values[1], values[2]], at)?
            }
            (Extension::RotateRight(number), [value, count]) => {
                let (value, count, ty) =
                    (self.value(value)?, self.value(count)?, Type::number(number, 1));
                let left =
                    self.binary(Operator::Sub, self.constant(at, Type::INT, 0), count, at)?;
                let values = [self.coerce(value, ty, at)?, self.coerce(left, ty, at)?];
                self.stand_in("rotate", &values, at)?
            }
            (Extension::SwapBytes(number), [value]) => {
                let value = self.value(value)?;
                self.swap_bytes(value, number, at)?
            }
            (Extension::FirstSet(number), [value]) => {
                let value = self.value(value)?;
                let value = self.coerce(value, Type::number(number, 1), at)?;
                self.sharing([value], |sema, [value]| {
                    let zeros = sema.stand_in("ctz", &[value], at)?;
                    let [zero, one] = [0, 1].map(|bits| sema.constant(at, Type::INT, bits));
                    let place =
                        sema.binary(Operator::Add, sema.convert(zeros, Number::Int), one, at)?;
                    Ok(sema.op(at, Type::INT, Op::Select, &[sema.is_nonzero(value), place, zero]))
                })?
            }
            (Extension::Parity(number), [value]) => {
                let value = self.value(value)?;
                let value = self.coerce(value, Type::number(number, 1), at)?;
                let (ones, one) =
                    (self.stand_in("popcount", &[value], at)?, self.constant(at, Type::INT, 1));
                self.binary(Operator::BitAnd, self.convert(ones, Number::Int), one, at)?
            }
            (Extension::Overflow(op), [_, _, _]) => {
                let values = self.arguments(args)?;
                self.overflow(op, [values[0], values[1], values[2]], at)?
            }
            (Extension::ShuffleVector, [a, b, indices @ ..]) => {
                let vectors = [self.value(a)?, self.value(b)?];
                self.shuffle_vectors(vectors, indices, at)?
            }
            (Extension::ConvertVector, [value, ty]) => {
                let (value, ty) = (self.value(value)?, self.type_of(ty)?);
                match ty.shape() {
                    Some((number, lanes @ 2..)) if value.ty.lanes() == lanes => {
                        self.convert(value, number)
                    }
                    _ => return self.error(at, format!("cannot convert `{}` to `{ty}`", value.ty)),
                }
            }
            (Extension::AsType, [value, ty]) => {
                let (value, ty) = (self.value(value)?, self.type_of(ty)?);
                self.folded = Some((Rule::BitsInInitialiser, at));
                self.same_bits(value, self.unqualified(ty), at)?
            }
            (Extension::AssumeAligned, [pointer, _] | [pointer, _, _]) => {
                let pointer = self.value(pointer)?;
                let space = self.deref(pointer, at)?.ty.space();
                self.retyped(pointer, self.pointer_to(self.in_space(Type::VOID, space)))
            }
            (Extension::Load, [pointer]) => {
                let pointer = self.value(pointer)?;
                let place = self.deref(pointer, at)?;
                self.load(place)?
            }
            (Extension::Store, [value, pointer]) => {
                let (value, pointer) = (self.value(value)?, self.value(pointer)?);
                let place = self.deref(pointer, at)?;
                let stored = self.assign(place, value, at)?;
                self.cast(stored, Type::VOID, at)?
            }
            _ => return self.wrong_count(at),
        })
    }

    /// Calls a built-in function, whatever version it came with and whatever hides its name.
    pub(super) fn stand_in(&mut self, name: &str, args: &[Node<'a>], at: At) -> Checked<Node<'a>> {
        let types: Vec<_> = args.iter().map(|arg| arg.ty.for_builtin()).collect();
        let features = self.input.options.features.with("cl_khr_extended_bit_ops");
        match builtins::resolve(name, &types, Dialect { version: 300, features, ..self.dialect() })
        {
            Ok(overload) => self.apply_builtin(overload, args, at),
            Err(mismatch) => self.error(at, mismatch.to_string()),
        }
    }

    pub(super) fn wrong_count<T>(&mut self, at: At) -> Checked<T> {
        self.error(at, format!("wrong number of arguments for `{}`", self.spelling(at)))
    }

    /// The place that `a.b[2]` leads to within `origin`.
    fn follow(&mut self, origin: Node<'a>, path: &Expr<'a>) -> Checked<Node<'a>> {
        self.nested(path.at, |sema| match path.kind {
            ExprKind::Name(symbol) => sema.member(origin, Name { symbol, at: path.at }),
            ExprKind::Member(before, _) | ExprKind::Index(before, _) => {
                let base = sema.follow(origin, before)?;
                sema.postfix(base, path)
            }
            _ => sema.error(path.at, "expected the name of a member"),
        })
    }
}
