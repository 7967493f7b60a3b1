//! The `__builtin_` functions of Clang that kernels use.

use super::tree::{Kind, Node};
use super::types::Type;
use super::{Checked, Sema};
use crate::builtins::Number;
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
}

/// The answer of `__has_builtin`.
pub fn knows_extension(name: &str) -> bool {
    find(name).is_some()
}

fn find(name: &str) -> Option<Extension> {
    use Number::{Double, Float, Int, UInt, ULong};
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
        "fabsf" => Extension::Alias("fabs", Float, Float),
        "fabs" => Extension::Alias("fabs", Double, Double),
        "sqrtf" => Extension::Alias("sqrt", Float, Float),
        "sqrt" => Extension::Alias("sqrt", Double, Double),
        "fmaf" => Extension::Alias("fma", Float, Float),
        "fma" => Extension::Alias("fma", Double, Double),
        _ => return None,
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
                let types: Vec<_> = values.iter().map(|value| value.ty.for_builtin()).collect();
                let latest = crate::builtins::Dialect { version: 300, ..self.dialect() };
                let Ok(overload) = crate::builtins::resolve(name, &types, latest) else {
                    return self.wrong_count(at);
                };
                let call = self.apply_builtin(overload, &values, at)?;
                self.convert(call, result)
            }
            _ => return self.wrong_count(at),
        })
    }

    fn wrong_count<T>(&mut self, at: At) -> Checked<T> {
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
