//! Calls of the program's functions and of built-ins.

use ferrocl_abi::features::Features;
use smallvec::SmallVec;

use super::convert::is_null;

use super::space::{SpaceQuery, encloses};
use super::tree::{Kind, Node};
use super::types::{self, Opaque, Prototype, Qualifiers, Ty, Type};
use super::{Checked, Entity, Reported, Sema, enqueue};
use crate::builtins::{self, Dialect, Number, Overload, Pointee};
use crate::policy::Rule;
use crate::syntax::ast::{At, Expr, ExprKind, Name};
use crate::warning::Warning;
use crate::{Options, Standard};

pub type Values<'a> = SmallVec<[Node<'a>; 4]>;

impl<'a> Sema<'a, '_> {
    pub(super) fn dialect(&self) -> Dialect {
        Dialect::of(self.input.options)
    }

    pub(super) fn call(&mut self, callee: &Expr<'a>, args: &[&Expr<'a>]) -> Checked<Node<'a>> {
        let &Expr { kind: ExprKind::Name(symbol), at } = callee.without_parens() else {
            let callee = self.expr(callee)?;
            let values = self.arguments(args)?;
            return self.call_block(callee, &values);
        };
        let name = Name { symbol, at };
        let entity = self.names.find(symbol);
        if entity.is_none()
            && let Some(result) = self.extension(name, args)
        {
            return result;
        }
        let values = self.arguments(args)?;
        match entity {
            None => self.call_builtin(name, &values),
            Some(Entity::Function) => self.call_declared(name, &values),
            Some(Entity::Broken) => Err(Reported),
            Some(Entity::Constant(value)) if matches!(value.kind, Kind::Block(..)) => {
                let block = self.expr(callee)?;
                self.call_block(block, &values)
            }
            Some(_) => self.error(at, format!("`{}` is not a function here", self.text(symbol))),
        }
    }

    pub(super) fn arguments(&mut self, args: &[&Expr<'a>]) -> Checked<Values<'a>> {
        let values: SmallVec<[_; 4]> = args.iter().map(|arg| self.value(arg)).collect();
        values.into_iter().collect()
    }

    #[inline(never)]
    fn call_declared(&mut self, name: Name, args: &[Node<'a>]) -> Checked<Node<'a>> {
        let (text, at) = (self.text(name.symbol), name.at);
        let declared = self.functions.get(&name.symbol).map_or(&[][..], Vec::as_slice);
        let mut ranked: SmallVec<[(u32, usize); 4]> = (declared.iter())
            .filter_map(|known| Some((self.distance(known.index, args)?, known.index)))
            .collect();
        ranked.sort_unstable();
        let only = match declared {
            [only] if !only.attributes.overloadable => Some(only.index),
            _ => None,
        };
        // Overloads join the built-in ones, and a mere prototype of a built-in stands for it.
        let is_defined = self.defined.contains(&name.symbol);
        let is_exact = matches!(ranked[..], [(0, _), ..]);
        // NVIDIA's header declares them all, so there a plain function is just one more.
        let hides = only.is_some() && !ranked.is_empty() && !self.input.options.is_nvidia();
        if !(is_defined && (is_exact || hides))
            && builtins::is_builtin(text, self.dialect())
            && let Ok(overload) = self.resolve(text, args)
            && (!is_defined || only.is_none() || ranked.is_empty() || is_as_is(args, &overload))
            && (!is_exact || is_as_is(args, &overload))
        {
            if ranked.is_empty() {
                self.check_overload(text, &overload, args, at);
            }
            return self.apply_builtin(overload, args, at);
        }
        let index = match (only, &ranked[..]) {
            (Some(index), _) => index,
            (None, [a, b, ..]) if a.0 == b.0 => {
                return self.error(at, format!("this call of `{text}` fits several overloads"));
            }
            (None, [best, ..]) => best.1,
            (None, []) => {
                let types: Vec<String> = args.iter().map(|arg| arg.ty.to_string()).collect();
                return self
                    .error(at, format!("no overload of `{text}` takes ({})", types.join(", ")));
            }
        };
        let prototype = self.program.functions[index].prototype;
        let converted = self.pass(text, prototype, args, at)?;
        Ok(self.node(at, prototype.result, Kind::Call(index, self.slice(&converted))))
    }

    /// Converts the arguments of a call of what the source names `text`.
    pub(super) fn pass(
        &mut self,
        text: &str,
        prototype: &Prototype<'a>,
        args: &[Node<'a>],
        at: At,
    ) -> Checked<Values<'a>> {
        let (wanted, given) = (prototype.params.len(), args.len());
        if wanted != given {
            return self
                .error(at, format!("`{text}` takes {wanted} argument(s), but is given {given}"));
        }
        if !prototype.result.is_void() {
            self.size_of(prototype.result, at)?;
        }
        args.iter().zip(prototype.params).map(|(arg, ty)| self.assignable(arg, ty)).collect()
    }

    /// How far the arguments are from what a function takes, if they can be converted at all.
    fn distance(&self, function: usize, args: &[Node<'a>]) -> Option<u32> {
        let params = self.program.functions[function].prototype.params;
        let each = args.iter().zip(params).map(|(arg, param)| distance(arg, param));
        each.sum::<Option<u32>>().filter(|_| args.len() == params.len())
    }

    #[inline(never)]
    fn call_builtin(&mut self, name: Name, args: &[Node<'a>]) -> Checked<Node<'a>> {
        let text = self.text(name.symbol);
        if let Some(query) = SpaceQuery::find(text) {
            return self.space_query(query, args, name.at);
        }
        if let Some(call) = enqueue::find(text) {
            return self.block_call(call, args, name.at);
        }
        // NVIDIA has functions where Clang has macros, so a narrow integer is promoted.
        if let ("as_int" | "as_uint" | "as_float", [value]) = (text, args)
            && self.input.options.is_nvidia()
            && value.ty.is_integer()
            && value.ty.size() < Some(4)
        {
            return self.call_builtin(name, &[self.promote(value)]);
        }
        match self.resolve(text, args) {
            Ok(overload) => {
                self.check_overload(text, &overload, args, name.at);
                // Clang can use `as_float(0x7f800000)` as a constant.
                if let ([value], builtins::Ty::Number(number, lanes)) = (args, overload.result)
                    && text.starts_with("as_")
                    && value.is_constant()
                    && value.ty.ir().as_int() == Type::number(number, lanes).ir().as_int()
                    && value.ty.ir().scalar.bits() > 1
                {
                    self.folded = Some((Rule::BitsInInitialiser, name.at));
                    return Ok(self.reinterpret(value, Type::number(number, lanes)));
                }
                self.apply_builtin(overload, args, name.at)
            }
            Err(mismatch) if builtins::is_builtin(text, self.dialect()) => {
                self.error(name.at, mismatch.to_string())
            }
            Err(_) => self.unavailable(name),
        }
    }

    /// The error for a call of a name that means nothing in this dialect.
    #[cold]
    fn unavailable<T>(&mut self, name: Name) -> Checked<T> {
        let (text, options) = (self.text(name.symbol), self.input.options);
        let exists = |standard, features| {
            builtins::is_builtin(
                text,
                Dialect::of(&Options { standard, features, ..options.clone() }),
            )
        };
        let later = [(Standard::Cl30, "CL3.0"), (Standard::Cl31, "CL3.1")].into_iter().find(
            |&(standard, _)| {
                options.features.has_language(standard.number())
                    && exists(standard, options.features)
            },
        );
        let problem = match later {
            Some((_, option)) => format!("needs a later version; build with -cl-std={option}"),
            None if exists(Standard::Cl31, Features::ALL) => {
                "needs a feature that this device does not have".to_owned()
            }
            None => return self.unknown(name, "undeclared function"),
        };
        self.error(name.at, format!("`{text}` {problem}"))
    }

    fn resolve(&self, name: &str, args: &[Node<'a>]) -> Result<Overload, builtins::Mismatch> {
        let types: SmallVec<[_; 4]> = args.iter().map(|arg| arg.ty.for_builtin()).collect();
        // NVIDIA's compiler has these in every version.
        let is_timeless = self.input.options.is_nvidia()
            && matches!(
                name,
                "work_group_barrier"
                    | "get_enqueued_local_size"
                    | "get_global_linear_id"
                    | "get_local_linear_id"
            );
        let dialect = self.dialect();
        builtins::resolve(
            name,
            &types,
            if is_timeless { Dialect { version: 200, ..dialect } } else { dialect },
        )
    }

    pub(super) fn apply_builtin(
        &mut self,
        overload: Overload,
        args: &[Node<'a>],
        at: At,
    ) -> Checked<Node<'a>> {
        let mut converted = Values::new();
        for (&arg, &param) in args.iter().zip(&overload.params) {
            let ty = self.builtin_type(param);
            converted.push(match arg.ty.pointee().zip(ty.pointee()) {
                _ if arg.ty.for_builtin() == param => arg,
                Some((given, wanted)) if given.is_aggregate() => {
                    self.moved_to_space(arg, wanted.space())
                }
                Some(_) => self.assignable(arg, ty)?,
                None => self.coerce(arg, ty, arg.at)?,
            });
        }
        self.check_packet(args);
        let ty = self.builtin_type(overload.result);
        self.refuse_half(ty, at)?;
        self.program.overloads.push(overload);
        let index = self.program.overloads.len() - 1;
        Ok(self.node(at, ty, Kind::Builtin(index, self.slice(&converted))))
    }

    /// Warns if a pipe's function is given a pointer to something other than the pipe's packets.
    fn check_packet(&mut self, args: &[Node<'a>]) {
        if let [pipe, .., pointer] = args
            && let types::Kind::Pipe(packet, _) = pipe.ty.kind
            && pointer.ty.pointee().is_some_and(|to| !to.is_void() && !to.matches(packet))
        {
            let text = format!("`{}` is used with a pipe of `{packet}`", pointer.ty);
            self.warn(Warning::IncompatiblePointers, pointer.at, text);
        }
    }

    fn builtin_type(&self, ty: builtins::Ty) -> Ty<'a> {
        let kind = match ty {
            builtins::Ty::Number(number, lanes) => return Type::number(number, lanes),
            builtins::Ty::Pointer(builtins::Pointer { space, pointee, is_const, is_volatile }) => {
                let target = Type::new(match pointee {
                    Pointee::Number(number, lanes) => types::Kind::Number(number, lanes),
                    Pointee::Atomic(number) => types::Kind::Atomic(number),
                    Pointee::Event => types::Kind::Event,
                    Pointee::ClkEvent => types::Kind::Opaque(Opaque::ClkEvent),
                    Pointee::Void | Pointee::Other => types::Kind::Void,
                });
                let space = Some(space);
                let qualifiers = Qualifiers { is_const, is_volatile, is_restrict: false, space };
                types::Kind::Pointer(self.alloc(Type { qualifiers, ..target }))
            }
            builtins::Ty::Image(kind, access) => types::Kind::Image(kind, access, false),
            builtins::Ty::DepthImage(kind, access) => types::Kind::Image(kind, access, true),
            builtins::Ty::ReserveId => types::Kind::Opaque(Opaque::ReserveId),
            builtins::Ty::Queue => types::Kind::Opaque(Opaque::Queue),
            builtins::Ty::ClkEvent => types::Kind::Opaque(Opaque::ClkEvent),
            builtins::Ty::NdRange => types::Kind::Opaque(Opaque::NdRange),
            builtins::Ty::Sampler => types::Kind::Sampler,
            builtins::Ty::Event => types::Kind::Event,
            // A pipe is only ever passed as it is.
            builtins::Ty::Void | builtins::Ty::Other | builtins::Ty::Pipe(..) => return Type::VOID,
        };
        self.alloc(Type::new(kind))
    }
}

/// Whether the overload takes the arguments with no conversion of a number.
fn is_as_is(args: &[Node<'_>], overload: &Overload) -> bool {
    let mut pairs = args.iter().zip(&overload.params);
    pairs.all(|(arg, &param)| arg.ty.pointee().is_some() || arg.ty.for_builtin() == param)
}

/// Ranks a conversion as Clang does: exact, more qualified, promoted, converted, widened, unrelated.
fn distance(arg: Node<'_>, param: Ty<'_>) -> Option<u32> {
    use types::Kind::{Event, Number as Numeric, Pointer, Sampler};
    Some(match (arg.ty.kind, param.kind) {
        _ if arg.ty.matches(param) => 0,
        (Numeric(Number::Float, 1), Numeric(Number::Double, 1))
        | (Numeric(Number::Half, 1), Numeric(Number::Float, 1)) => 1 << 4,
        (Numeric(from, 1), Numeric(Number::Int, 1)) if !from.is_float() && from.bits() < 32 => {
            1 << 4
        }
        (Numeric(_, 1), Numeric(_, 1)) | (Pointer(_), Numeric(Number::Bool, 1)) => 1 << 8,
        (Numeric(from, 1), Numeric(to, _)) => (1 << 12) + u32::from(from != to),
        (_, Pointer(_) | Event) if is_null(arg) => 1 << 8,
        (_, Sampler) if arg.ty.is_integer() => 1 << 8,
        (Pointer(from), Pointer(to)) if encloses(to.space(), from.space()) => {
            let rank = match from.qualifiers.is_const && !to.qualifiers.is_const {
                false if from.matches(to) => u32::from(
                    from.qualifiers.is_const != to.qualifiers.is_const
                        || from.qualifiers.is_volatile != to.qualifiers.is_volatile,
                ),
                false if to.is_void() => 1 << 8,
                _ => 1 << 16,
            };
            rank + 2 * u32::from(from.space() != to.space())
        }
        _ => return None,
    })
}
