//! Families of overloads, and the choice among them.
//!
//! The candidate whose conversions cost least in total wins. That is Clang's choice wherever Clang
//! has one. Clang asks more: that the winner be no worse than any other in any argument. Where it
//! is, [`Builtin::rivals`] gives the candidates that a cast would have to choose among.

use std::cmp::Ordering;

use ferrocl_abi::features::Features;
use ferrocl_ir::Space;
use smallvec::SmallVec;

use super::call::Emit;
use super::{Number, Pointee, Pointer, Ty};

/// The types of an overload's parameters.
pub type Params = SmallVec<[Ty; 4]>;

/// A result and parameters.
pub(super) type Signature = (Ty, Params);

/// A result and then the parameters, in terms of a generic type.
pub(super) type Form = &'static [Slot];

pub(super) const INTEGERS: &[Number] = Number::ELEMENTS.split_at(8).0;
pub(super) const FLOATS: &[Number] = &[Number::Double, Number::Float, Number::Half];
pub(super) const NUMBERS: &[Number] = &[
    Number::Char,
    Number::UChar,
    Number::Short,
    Number::UShort,
    Number::Int,
    Number::UInt,
    Number::Long,
    Number::ULong,
    Number::Double,
    Number::Float,
    Number::Half,
];

/// `gentype f(gentype)`
pub(super) const UNARY: &[Form] = &[&[Slot::Gen; 2]];
/// `gentype f(gentype, gentype)`
pub(super) const BINARY: &[Form] = &[&[Slot::Gen; 3]];
/// `gentype f(gentype, gentype, gentype)`
pub(super) const TERNARY: &[Form] = &[&[Slot::Gen; 4]];

/// A type in a [`Form`]. A scalar argument widens to any vector, so the specification's overloads
/// such as `fmin(floatn, float)` need no forms of their own.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// The generic type.
    Gen,
    /// Its element type.
    Element,
    /// As many lanes of this type.
    Each(Number),
    /// As many lanes of the signed integer of the element's size.
    Signed,
    /// As many lanes of the unsigned integer of the element's size.
    Unsigned,
    /// As many lanes of the integer of twice the element's size.
    Doubled,
    /// The result of a comparison: `int` for a scalar, else `Signed`.
    Truth,
    /// The element type, in as many lanes as the first argument has.
    LikeFirst,
    /// A pointer into one of these spaces. A pointer to `void` takes any, and a generic one takes
    /// private, global and local pointers.
    To(&'static Slot, &'static [Space]),
    /// A pointer to the atomic version of the element type.
    Atomic,
    Fixed(Ty),
}

pub(super) const VOID: Slot = Slot::Fixed(Ty::Void);
pub(super) const BOOL: Slot = Slot::Fixed(Ty::BOOL);
pub(super) const INT: Slot = Slot::Fixed(Ty::INT);
pub(super) const UINT: Slot = Slot::Fixed(Ty::UINT);
pub(super) const SIZE: Slot = Slot::Fixed(Ty::SIZE);

pub(super) const WRITABLE: &[Space] =
    &[Space::Global, Space::Local, Space::Private, Space::Generic];
pub(super) const READABLE: &[Space] =
    &[Space::Global, Space::Local, Space::Private, Space::Generic, Space::Constant];

/// All the overloads of one name.
pub(super) struct Builtin {
    candidates: Candidates,
    /// The numbers of lanes that the generic type may have, as bits.
    widths: u32,
    /// The type of the result, where the name gives it.
    result: Option<Ty>,
    /// The first version of the language that has it.
    since: u32,
    /// The feature that it needs.
    needs: Option<&'static str>,
    /// Whether a device has the overload with this name and these parameters.
    admits: Admits,
    /// What the device has.
    features: Features,
    pub emit: Emit,
}

type Admits = fn(&str, &[Ty], Features) -> bool;

enum Candidates {
    /// Each form, for each of these element types.
    Generic(&'static [Number], &'static [Form]),
    /// The one candidate for a name and arguments.
    Computed(fn(&str, &[Ty]) -> Option<Signature>),
}

impl Builtin {
    pub fn generic(elements: &'static [Number], forms: &'static [Form], emit: Emit) -> Builtin {
        Builtin::new(Candidates::Generic(elements, forms), emit)
    }

    /// Overloads whose forms have no generic type.
    pub fn fixed(forms: &'static [Form], emit: Emit) -> Builtin {
        Builtin::generic(&[Number::Int], forms, emit).widths(&[1])
    }

    pub fn computed(candidate: fn(&str, &[Ty]) -> Option<Signature>, emit: Emit) -> Builtin {
        Builtin::new(Candidates::Computed(candidate), emit)
    }

    fn new(candidates: Candidates, emit: Emit) -> Builtin {
        Builtin {
            candidates,
            widths: 0,
            result: None,
            since: 0,
            needs: None,
            admits: |_, _, _| true,
            features: Features::ALL,
            emit,
        }
        .widths(&[1, 2, 3, 4, 8, 16])
    }

    pub fn widths(self, widths: &[u16]) -> Builtin {
        Builtin { widths: widths.iter().map(|lanes| 1 << lanes).sum(), ..self }
    }

    pub fn returning(self, result: Ty) -> Builtin {
        Builtin { result: Some(result), ..self }
    }

    pub fn since(self, since: u32) -> Builtin {
        Builtin { since, ..self }
    }

    /// Only for devices with this extension or language feature.
    pub fn needs(self, feature: &'static str) -> Builtin {
        Builtin { needs: Some(feature), ..self }
    }

    /// For overloads that need more features than others.
    pub fn admitting(self, admits: Admits) -> Builtin {
        Builtin { admits, ..self }
    }

    /// The overloads that this version of the language has on such a device, if it has the name.
    pub fn seen_in(self, version: u32, features: Features) -> Option<Builtin> {
        let is_seen = version >= self.since && self.needs.is_none_or(|f| features.has(f));
        is_seen.then_some(Builtin { features, ..self })
    }

    /// The best overload for these arguments.
    pub fn choose(&self, name: &str, args: &[Ty]) -> Option<Signature> {
        self.cheapest(name, args).filter(|(result, params)| {
            let has_result = !matches!(*result, Ty::Number(number, _) if !self.has(number));
            has_result && (self.admits)(name, params, self.features)
        })
    }

    fn has(&self, number: Number) -> bool {
        match number {
            Number::Half => self.features.has("cl_khr_fp16"),
            Number::Double => self.features.has("cl_khr_fp64"),
            _ => true,
        }
    }

    fn cheapest(&self, name: &str, args: &[Ty]) -> Option<Signature> {
        if let Candidates::Computed(candidate) = self.candidates {
            return candidate(name, args).filter(|(_, params)| cost(args, params).is_some());
        }
        let mut best: Option<(u32, Signature)> = None;
        let mut tied = false;
        self.each_viable(args, |cost, signature| match &best {
            Some((least, _)) if *least <= cost => tied |= *least == cost,
            _ => (best, tied) = (Some((cost, signature)), false),
        });
        // Nothing says what an unrelated pointer was meant to point to.
        best.filter(|&(cost, _)| !tied || cost < UNRELATED).map(|(_, signature)| signature)
    }

    /// The parameters of the overloads that no other beats, if there are several.
    pub fn rivals(&self, args: &[Ty]) -> Vec<Params> {
        let beats = |a: &Params, b: &Params| {
            let ranks = || (0..args.len()).map(|n| [a, b].map(|it| rank(args[n], it[n])));
            // A pointer to the wrong type outweighs all else.
            let is_decided = ranks().any(|[x, y]| (x == WRONG_POINTER) != (y == WRONG_POINTER));
            let weight = |rank| if is_decided { rank / WRONG_POINTER } else { rank };
            let orders = || ranks().map(|[x, y]| weight(x).cmp(&weight(y)));
            orders().all(Ordering::is_le) && orders().any(Ordering::is_lt)
        };
        let mut unbeaten: Vec<Params> = Vec::new();
        self.each_viable(args, |_, (_, params)| {
            if !unbeaten.iter().any(|other| *other == params || beats(other, &params)) {
                unbeaten.retain(|other| !beats(&params, other));
                unbeaten.push(params);
            }
        });
        if unbeaten.len() > 1 { unbeaten } else { Vec::new() }
    }

    /// Visits each generic candidate that the arguments can be converted for, with the cost.
    fn each_viable(&self, args: &[Ty], mut visit: impl FnMut(u32, Signature)) {
        let Candidates::Generic(elements, forms) = self.candidates else { return };
        for lanes in self.likely_widths(args) {
            for form in forms.iter().filter(|form| form.len() == args.len() + 1) {
                for &element in elements {
                    let fill = |slot: &Slot, arg| slot.fill(element, lanes, arg, args);
                    let params = form[1..].iter().zip(args).map(|(slot, &arg)| fill(slot, arg));
                    let params: Params = params.collect();
                    if let Some(cost) = cost(args, &params).filter(|_| self.has(element)) {
                        visit(
                            cost,
                            (self.result.unwrap_or_else(|| fill(&form[0], Ty::Void)), params),
                        );
                    }
                }
            }
        }
    }

    /// The widths worth trying: the narrowest, and those among the arguments.
    fn likely_widths(&self, args: &[Ty]) -> impl Iterator<Item = u16> {
        let narrowest = 1 << self.widths.trailing_zeros();
        let seen = args.iter().filter_map(|arg| arg.shape());
        let likely = seen.fold(narrowest, |all, (_, lanes)| all | 1 << lanes) & self.widths;
        (1..=16).filter(move |lanes| likely >> lanes & 1 != 0)
    }
}

impl Slot {
    /// The type for the generic type `element` times `lanes`, where `arg` of `args` is passed.
    fn fill(&self, element: Number, lanes: u16, arg: Ty, args: &[Ty]) -> Ty {
        let integer = |bits, signed| Ty::Number(Number::integer(bits, signed), lanes);
        match *self {
            Slot::Gen => Ty::Number(element, lanes),
            Slot::Element => Ty::Number(element, 1),
            Slot::Each(number) => Ty::Number(number, lanes),
            Slot::Truth if lanes == 1 => Ty::INT,
            Slot::Signed | Slot::Truth => integer(element.bits(), true),
            Slot::Unsigned => integer(element.bits(), false),
            Slot::Doubled => integer(2 * element.bits(), element.is_signed()),
            Slot::LikeFirst => match args[0] {
                Ty::Number(_, lanes @ (2 | 4 | 8 | 16)) => Ty::Number(element, lanes),
                _ => Ty::Void,
            },
            Slot::To(target, spaces) => match target.fill(element, lanes, arg, args) {
                Ty::Number(number, lanes) => pointer(arg, Pointee::Number(number, lanes), spaces),
                Ty::Event => pointer(arg, Pointee::Event, spaces),
                Ty::ClkEvent => pointer(arg, Pointee::ClkEvent, spaces),
                _ => pointer(arg, Pointee::Void, spaces),
            },
            Slot::Atomic => pointer(arg, Pointee::Atomic(element), WRITABLE),
            Slot::Fixed(ty) => ty,
        }
    }
}

/// A pointer to `pointee` with the qualifiers of `arg`, and its space too if that is allowed.
fn pointer(arg: Ty, pointee: Pointee, spaces: &[Space]) -> Ty {
    Ty::Pointer(match arg {
        Ty::Pointer(given) if spaces.contains(&given.space) => Pointer { pointee, ..given },
        Ty::Pointer(given) => Pointer { space: spaces[0], pointee, ..given },
        _ => Pointer::new(spaces[0], pointee),
    })
}

// The ranks of conversions. The gaps leave room to order those of one rank.
const PROMOTION: u32 = 16;
const CONVERSION: u32 = 32;
const WIDENING: u32 = 64;
const RELATED: u32 = 1 << 10;
const UNRELATED: u32 = 1 << 14;

fn cost(args: &[Ty], params: &[Ty]) -> Option<u32> {
    let each = args.iter().zip(params).map(|(&arg, &param)| conversion_cost(arg, param));
    each.sum::<Option<u32>>().filter(|_| args.len() == params.len())
}

fn conversion_cost(from: Ty, to: Ty) -> Option<u32> {
    match (from, to) {
        (Ty::Void | Ty::Other, _) => None,
        _ if from == to => Some(0),
        (Ty::Number(from, 1), Ty::Number(to, lanes)) => {
            Some(scalar_cost(from, to) + if lanes > 1 { WIDENING } else { 0 })
        }
        // A null constant stands for any of these, and for an empty list of events.
        (
            Ty::Number(from, 1),
            Ty::Sampler
            | Ty::Event
            | Ty::ReserveId
            | Ty::Queue
            | Ty::ClkEvent
            | Ty::Pointer(Pointer { pointee: Pointee::ClkEvent, .. }),
        ) if !from.is_float() => Some(CONVERSION),
        (Ty::Pointer(a), Ty::Pointer(b)) => {
            let space = match (a.space, b.space) {
                _ if a.space == b.space => 0,
                (Space::Private | Space::Global | Space::Local, Space::Generic) => CONVERSION,
                _ => return None,
            };
            // C only warns of a pointer to the wrong type.
            let pointee = match from.shape().zip(to.shape()) {
                _ if a.pointee == b.pointee || b.pointee == Pointee::Void => 1,
                Some(((a, _), (b, _))) if a == b => RELATED,
                _ => UNRELATED,
            };
            Some(space + pointee)
        }
        _ => None,
    }
}

const WRONG_POINTER: u8 = 4;

/// Clang's rank of a conversion that is possible: exact, promoted, converted, widened, unrelated.
fn rank(from: Ty, to: Ty) -> u8 {
    match (from, to) {
        _ if from == to => 0,
        (Ty::Number(_, 1), Ty::Number(_, 2..)) => 3,
        (Ty::Number(Number::Half, _), _) => 2,
        (Ty::Number(from, _), Ty::Number(to, _)) if scalar_cost(from, to) == PROMOTION => 1,
        (Ty::Pointer(a), Ty::Pointer(b)) if a.pointee == b.pointee => 0,
        (Ty::Pointer(a), Ty::Pointer(b)) if ![a.pointee, b.pointee].contains(&Pointee::Void) => {
            WRONG_POINTER
        }
        _ => 2,
    }
}

fn scalar_cost(from: Number, to: Number) -> u32 {
    match to {
        _ if from == to => 0,
        Number::Int if !from.is_float() && from.bits() < 32 => PROMOTION,
        Number::Float if from == Number::Half => PROMOTION,
        Number::Double if from == Number::Float => PROMOTION,
        // `Number` lists the types in the order of the usual arithmetic conversions.
        _ if (from as u8) < to as u8 => CONVERSION,
        _ => CONVERSION + 1 + u32::from(from.is_float() && !to.is_float()),
    }
}

#[cfg(test)]
mod tests {
    use ferrocl_ir::Space;

    use crate::Options;
    use crate::builtins::types::strip_lanes;
    use crate::builtins::{Dialect, Number, Pointee, Pointer, Ty, resolve};

    /// Resolves a call written as `name type type ...`, where `type*` is a global pointer, and
    /// `type@` one to the atomic type.
    fn result_of(call: &str) -> Option<String> {
        result_in(Dialect::of(&Options::default()), call)
    }

    fn result_in(dialect: Dialect, call: &str) -> Option<String> {
        let mut words = call.split(' ');
        let name = words.next()?;
        let global = |pointee| Ty::Pointer(Pointer::new(Space::Global, pointee));
        let args = words.map(|word| {
            let (number, rest) = Number::strip(word).unwrap();
            match strip_lanes(rest) {
                (lanes, "*") => global(Pointee::Number(number, lanes)),
                (_, "@") => global(Pointee::Atomic(number)),
                (lanes, _) => Ty::Number(number, lanes),
            }
        });
        let overload = resolve(name, &args.collect::<Vec<_>>(), dialect).ok()?;
        Some(overload.result.to_string())
    }

    #[test]
    fn chooses_as_c_would() {
        for (call, result) in [
            ("pow float int", "float"),
            ("pow float double", "double"),
            ("fmax float4 double", "float4"),
            ("clamp uchar int int", "int"),
            ("clamp uchar4 int int", "uchar4"),
            ("pow half int", "half"),
            ("fmax half float", "float"),
            ("sqrt char", "double"),
            ("dot uchar4 char4", "int"),
            ("max int uint", "uint"),
            ("max int float", "float"),
            ("abs char3", "uchar3"),
            ("isnan double", "int"),
            ("isnan double2", "long2"),
            ("step float float8", "float8"),
            ("upsample short2 ushort2", "int2"),
            ("shuffle float4 uint8", "float8"),
            ("convert_uchar4_sat_rte float4", "uchar4"),
            ("as_float3 int4", "float3"),
            ("vload3 int short*", "short3"),
            ("vload_half4 int ushort*", "float4"),
            ("atomic_add uint* int", "uint"),
            ("atomic_xchg float* int", "float"),
        ] {
            assert_eq!(result_of(call).as_deref(), Some(result), "{call}");
        }
    }

    #[test]
    fn follows_the_device() {
        let all = Dialect::of(&Options::parse("-cl-std=CL3.0").unwrap());
        for (missing, call, result) in [
            ("cl_khr_fp64", "sqrt int", Some("float")),
            ("cl_khr_fp64", "convert_double int", None),
            ("cl_khr_fp16", "nan ushort", Some("float")),
            ("cl_khr_extended_bit_ops", "bit_reverse int", None),
            ("cl_khr_integer_dot_product", "dot char4 char4", None),
            ("cl_khr_int64_base_atomics", "atom_inc long*", None),
            ("__opencl_c_atomic_order_seq_cst", "atomic_load int@", None),
            ("__opencl_c_atomic_scope_device", "atomic_load_explicit int@ int", None),
            ("__opencl_c_ext_fp32_global_atomic_add", "atomic_fetch_sub float@ float", None),
        ] {
            let lesser = Dialect { features: all.features.without(missing), ..all };
            assert_eq!(result_in(lesser, call).as_deref(), result, "{call}");
            assert_ne!(result_in(all, call).as_deref(), result, "{call}");
        }
    }

    #[test]
    fn refuses_what_fits_no_overload() {
        for call in [
            "sin int4",
            "sin float float",
            "fmax float4 float2",
            "dot float8 float8",
            "convert_int4 float2",
            "convert_float_sat int",
            "as_int short",
            "atomic_inc float*",
            "ctz int",
        ] {
            assert_eq!(result_of(call), None, "{call}");
        }
    }
}
