//! Checks the operands that the IR and the library accept though the language does not.

use ferrocl_abi::image::sampler;
use ferrocl_ir::{
    Binary, Builder, Cast, Cond, Function, ImageField, Inst, Op, Scalar, Space, Type, Unary, Value,
};
use ferrocl_opt::rewrite;

use super::support::Support;
use super::{Functions, is_library, when};
use crate::layout::Alarm;
use crate::plan::{Action, Site};
use crate::{Kind, Plan};

/// How the names of the library's image functions start. Each takes an image, how many dimensions
/// are sampled and whether there are layers; then three coordinates, and a sampler or a colour.
const IMAGE_FUNCTIONS: [(&str, Action); 3] =
    [("__read_pixel", Action::Read), ("__sample", Action::Read), ("__write_pixel", Action::Write)];

struct Checker<'a> {
    plan: &'a mut Plan,
    support: &'a Support,
}

pub(super) fn check(func: &mut Function, callees: &Functions, plan: &mut Plan, support: &Support) {
    let (kinds, mut checker) = (plan.kinds, Checker { plan, support });
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        let built_in = inst.op.callee().map(|id| &callees[id]).filter(|callee| is_library(callee));
        let name = built_in.map_or("", |callee| &callee.name);
        if let Some(&(_, action)) = IMAGE_FUNCTIONS.iter().find(|it| name.starts_with(it.0)) {
            checker.image(b, name, action, &inst.args);
            return None;
        }
        if name.starts_with("__copy_to_") && kinds.has(Kind::Copy) {
            checker.copy(b, &inst.args);
            return None;
        }
        b.func[b.block].insts.push(value);
        let computes = built_in.is_some()
            || matches!(inst.op, Op::Unary(Unary::Sqrt) | Op::Binary(_) | Op::Fma | Op::MulAdd);
        let mut test = |kind, alarm, action, find: fn(&mut Builder<'_>, Value) -> Option<Value>| {
            if let Some(faulty) = kinds.has(kind).then(|| find(b, value)).flatten() {
                checker.raise_if(b, faulty, alarm, action);
            }
        };
        test(Kind::Division, Alarm::Division, Action::Division, divides_by_zero);
        test(Kind::Overflow, Alarm::Overflow, Action::Arithmetic, overflows);
        test(Kind::Conversion, Alarm::Conversion, Action::Arithmetic, is_out_of_range);
        if computes {
            test(Kind::Nan, Alarm::Nan, Action::Arithmetic, makes_nan);
        }
        Some(value)
    });
}

fn divides_by_zero(b: &mut Builder<'_>, value: Value) -> Option<Value> {
    use Binary::{DivS, DivU, RemS, RemU};
    let (Op::Binary(DivS | DivU | RemS | RemU), &[_, divisor]) =
        (b.func[value].op, &b.func[value].args[..])
    else {
        return None;
    };
    let may_be_zero = b.func.as_const(divisor).is_none_or(|divisor| divisor == 0);
    may_be_zero.then(|| b.cmp_imm(Cond::Eq, divisor, 0))
}

fn overflows(b: &mut Builder<'_>, result: Value) -> Option<Value> {
    let Inst { op, ty, ref args, no_wrap, .. } = b.func[result];
    let (Op::Binary(op), &[x, y]) = (op, &args[..]) else { return None };
    let top = i64::from(ty.scalar.bits()) - 1;
    // Whether the signs differ within both pairs.
    let both_differ = |b: &mut Builder<'_>, pairs: [[Value; 2]; 2]| {
        let [first, second] = pairs.map(|[one, other]| b.binary(Binary::Xor, one, other));
        let both = b.binary(Binary::And, first, second);
        b.cmp_imm(Cond::LtS, both, 0)
    };
    Some(match op {
        Binary::Add if no_wrap => both_differ(b, [[x, result], [y, result]]),
        Binary::Sub if no_wrap => both_differ(b, [[x, result], [x, y]]),
        Binary::Mul if no_wrap => {
            let (high, sign) =
                (b.binary(Binary::MulHiS, x, y), b.binary_imm(Binary::ShrS, result, top));
            b.cmp(Cond::Ne, high, sign)
        }
        Binary::DivS | Binary::RemS if top >= 31 => {
            let (is_least, negates) =
                (b.cmp_imm(Cond::Eq, x, -1 << top), b.cmp_imm(Cond::Eq, y, -1));
            b.binary(Binary::And, is_least, negates)
        }
        _ => return None,
    })
}

fn is_out_of_range(b: &mut Builder<'_>, value: Value) -> Option<Value> {
    let Inst { op: Op::Cast(cast), ty, ref args, no_wrap: true, .. } = b.func[value] else {
        return None;
    };
    let (number, size) = (args[0], f64::from(ty.scalar.bits()).exp2());
    let bounds = if cast == Cast::FloatToSigned { [-size / 2.0, size / 2.0] } else { [0.0, size] };
    let number = b.cast(Cast::FloatResize, number, Scalar::F64);
    let whole = b.unary(Unary::Trunc, number);
    let [least, end] = bounds.map(|bound| b.float(b.ty(whole), bound));
    let (above, below) = (b.cmp(Cond::FLe, least, whole), b.cmp(Cond::FLt, whole, end));
    let fits = b.binary(Binary::And, above, below);
    Some(b.unary(Unary::Not, fits))
}

/// A function of no floats, such as `nan`, is meant to.
fn makes_nan(b: &mut Builder<'_>, result: Value) -> Option<Value> {
    let mut floats = b.func[result].args.to_vec();
    floats.retain(|&arg| b.ty(arg).scalar.is_float());
    if floats.is_empty() || !b.ty(result).scalar.is_float() {
        return None;
    }
    let mut is_new = b.cmp(Cond::FNe, result, result);
    for arg in floats {
        let mut is_nan = b.cmp(Cond::FNe, arg, arg);
        if b.ty(is_nan) != b.ty(is_new) {
            let any = any_lane(b, is_nan);
            is_nan = b.splat(any, b.ty(is_new).lanes);
        }
        let is_number = b.unary(Unary::Not, is_nan);
        is_new = b.binary(Binary::And, is_new, is_number);
    }
    Some(is_new)
}

fn any_lane(b: &mut Builder<'_>, mask: Value) -> Value {
    (1..b.ty(mask).lanes).fold(b.extract(mask, 0), |any, lane| {
        let lane = b.extract(mask, lane);
        b.binary(Binary::Or, any, lane)
    })
}

impl Checker<'_> {
    fn raise_if(&mut self, b: &mut Builder<'_>, faulty: Value, alarm: Alarm, action: Action) {
        let (site, faulty) = (self.plan.site(Site::at(b.loc, action)), any_lane(b, faulty));
        when(b, faulty, true, |b| {
            let facts = [Type::I32, Type::I64, Type::I64].map(|ty| b.int(ty, 0));
            self.support.raise(b, alarm, site, facts);
        });
    }

    /// Announces an asynchronous copy, with a hash of its arguments.
    fn copy(&mut self, b: &mut Builder<'_>, args: &[Value]) {
        const MIXER: i64 = 0x2545_f491_4f6c_dd1d;
        let hash = args.iter().fold(b.int(Type::I64, 1), |hash, &arg| {
            let arg = b.bits(arg, Type::I64);
            let sum = b.binary(Binary::Add, hash, arg);
            b.binary_imm(Binary::Mul, sum, MIXER)
        });
        let site = b.int(Type::I32, self.plan.site(Site::at(b.loc, Action::Call)).into());
        self.support.herald_copy.call(b, &[hash, site]);
    }

    fn image(&mut self, b: &mut Builder<'_>, name: &str, action: Action, args: &[Value]) {
        let [image, dimensions, _, place, ref rest @ ..] = *args else { return };
        let site = self.plan.site(Site::at(b.loc, action));
        let sampler = rest.first().copied().filter(|_| action == Action::Read);
        let has_integer_place = b.ty(place).scalar.is_int();
        let data = b.emit(Op::ImageField(ImageField::Data), Type::ptr(Space::Global), &[image]);
        let data = b.bits(data, Type::I64);
        if self.plan.kinds.has(Kind::Image) {
            let ty = b.emit(Op::ImageField(ImageField::ChannelType), Type::I32, &[image]);
            let [site, none] = [site, 0].map(|number| b.int(Type::I32, number.into()));
            let [colour, place] =
                [name.ends_with("_int"), has_integer_place].map(|is| b.int(Type::BOOL, is.into()));
            self.support
                .check_image
                .call(b, &[site, data, ty, sampler.unwrap_or(none), colour, place]);
        }
        if !self.plan.kinds.has(Kind::Bounds) {
            return;
        }
        let sizes = [ImageField::Width, ImageField::Height, ImageField::Depth]
            .map(|size| b.emit(Op::ImageField(size), Type::I32, &[image]));
        let coordinates = [0, 1, 2].map(|lane| b.extract(place, lane));
        let Some(sampler) = sampler else { return self.pixel(b, site, data, coordinates, sizes) };

        let addressing = sampler::ADDRESS_REPEAT | sampler::ADDRESS_MIRRORED_REPEAT;
        let addressing = b.binary_imm(Binary::And, sampler, addressing.into());
        let is_unguarded = b.cmp_imm(Cond::Eq, addressing, sampler::ADDRESS_NONE.into());
        when(b, is_unguarded, false, |b| {
            let coordinates = [0, 1, 2].map(|dim| {
                let own = match has_integer_place {
                    true => coordinates[dim],
                    false => nearest_pixel(b, coordinates[dim], sizes[dim], sampler),
                };
                // A layer is clamped, whatever the sampler.
                let (dim, zero) = (b.int(Type::I32, dim as i64), b.int(Type::I32, 0));
                let is_sampled = b.cmp(Cond::LtS, dim, dimensions);
                b.select(is_sampled, own, zero)
            });
            self.pixel(b, site, data, coordinates, sizes);
        });
    }

    /// The library itself keeps the access inside the image.
    fn pixel(
        &self,
        b: &mut Builder<'_>,
        site: u32,
        data: Value,
        place: [Value; 3],
        sizes: [Value; 3],
    ) {
        let mut is_outside = b.int(Type::BOOL, 0);
        for (coordinate, size) in place.into_iter().zip(sizes) {
            let is_past = b.cmp(Cond::LeU, size, coordinate);
            is_outside = b.binary(Binary::Or, is_outside, is_past);
        }
        when(b, is_outside, true, |b| {
            let [x, y] = [0, 1].map(|lane| b.cast(Cast::ZExt, place[lane], Scalar::I64));
            let y = b.binary_imm(Binary::Shl, y, 32);
            let both = b.binary(Binary::Or, x, y);
            self.support.raise(b, Alarm::Pixel, site, [place[2], both, data]);
        });
    }
}

fn nearest_pixel(b: &mut Builder<'_>, coordinate: Value, size: Value, sampler: Value) -> Value {
    let flag = b.binary_imm(Binary::And, sampler, sampler::NORMALIZED_COORDS.into());
    let (is_normalised, size) =
        (b.cmp_imm(Cond::Ne, flag, 0), b.cast(Cast::SignedToFloat, size, Scalar::F32));
    let scaled = b.binary(Binary::FMul, coordinate, size);
    let point = b.select(is_normalised, scaled, coordinate);
    let whole = b.unary(Unary::Floor, point);
    b.cast(Cast::FloatToSigned, whole, Scalar::I32)
}
