//! Checks the operands that the IR and the library accept though the language does not.

use ferrocl_abi::image::sampler;
use ferrocl_ir::{
    Binary, Builder, Cast, Cond, Function, ImageField, Inline, Inst, Op, Promise, Scalar, Space,
    SubGroupOp, Type, Unary, Value,
};
use ferrocl_opt::{if_else, rewrite};
use rustc_hash::FxHashSet;

use super::support::Support;
use super::{Functions, Purpose, births, hash, is_library, when};
use crate::layout::Alarm;
use crate::plan::{Action, Birth, Site};
use crate::{Kind, Plan};

/// How the names of the library's image functions start. Each takes an image, how many dimensions
/// are sampled and whether there are layers; then three coordinates, and a sampler or a colour.
const IMAGE_FUNCTIONS: [(&str, Action); 3] =
    [("__read_pixel", Action::Read), ("__sample", Action::Read), ("__write_pixel", Action::Write)];

struct Checker<'a> {
    plan: &'a mut Plan,
    support: &'a Support,
    /// What has been promised for the next call: the event of a copy, and the sign of a pixel.
    event: Option<Value>,
    is_signed: Option<Value>,
}

pub(super) fn check(
    func: &mut Function,
    callees: &Functions,
    purpose: Purpose,
    plan: &mut Plan,
    support: &Support,
) {
    let (kinds, mut checker) =
        (plan.kinds, Checker { plan, support, event: None, is_signed: None });
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        if let Op::Promise(promise) = inst.op {
            return Some(checker.promise(b, promise, &inst.args));
        }
        let built_in = inst.op.callee().and_then(|id| callees.get(id)).filter(|it| is_library(it));
        let name = built_in.map_or("", |callee| &callee.name);
        if let Some(&(_, action)) = IMAGE_FUNCTIONS.iter().find(|it| name.starts_with(it.0)) {
            checker.image(b, name, action, &inst.args);
            let may_blend_marks = name == "__sample_float" && purpose.marked_arguments != 0;
            return may_blend_marks.then(|| checker.blend(b, value));
        }
        if name.starts_with("__copy_to_") {
            if kinds.has(Kind::Copy) {
                checker.copy(b, &inst.args);
            }
            if inst.loc.line != 0 {
                b.func[value].loc = checker.plan.for_copy(inst.loc);
            }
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
        if computes {
            test(Kind::Nan, Alarm::Nan, Action::Arithmetic, makes_nan);
        }
        Some(value)
    });
}

/// Drops the checks of subscripts that folding has settled, or that their block has made already. Until
/// now each was a single instruction, so as not to keep loops from being unrolled.
pub(super) fn settle_subscripts(functions: &mut Functions) {
    let Some(helper) = functions.ids().find(|&id| functions[id].name == "__check_index") else {
        return;
    };
    functions[helper].inline = Inline::Always;
    for func in functions.values_mut() {
        for block in func.blocks.ids() {
            let (mut insts, mut seen) =
                (std::mem::take(&mut func[block].insts), FxHashSet::default());
            insts.retain(|&inst| match (func[inst].op, &func[inst].args[..]) {
                (Op::Call(callee), &[index, count, _]) if callee == helper => {
                    let known = func.as_const(index).zip(func.as_const(count));
                    known.is_none_or(|(index, count)| index >= count) && seen.insert((index, count))
                }
                _ => true,
            });
            func[block].insts = insts;
        }
    }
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

fn is_out_of_range(b: &mut Builder<'_>, number: Value, is_signed: bool, bits: u64) -> Value {
    let size = (1u128 << bits.min(64)) as f64;
    let bounds = if is_signed { [-size / 2.0, size / 2.0] } else { [0.0, size] };
    let number = b.cast(Cast::FloatResize, number, Scalar::F64);
    let whole = b.unary(Unary::Trunc, number);
    let [least, end] = bounds.map(|bound| b.float(b.ty(whole), bound));
    let (above, below) = (b.cmp(Cond::FLe, least, whole), b.cmp(Cond::FLt, whole, end));
    let fits = b.binary(Binary::And, above, below);
    b.unary(Unary::Not, fits)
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

/// A bit for each work-item of the sub-group that is active.
fn active(b: &mut Builder<'_>) -> Value {
    let is_here = b.int(Type::BOOL, 1);
    b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::I32, &[is_here])
}

fn is_active(b: &mut Builder<'_>, id: Value) -> Value {
    let active = active(b);
    let shifted = b.binary(Binary::ShrU, active, id);
    let bit = b.binary_imm(Binary::And, shifted, 1);
    let (is_set, fits) = (b.cmp_imm(Cond::Ne, bit, 0), b.cmp_imm(Cond::LtU, id, 32));
    b.binary(Binary::And, is_set, fits)
}

impl Checker<'_> {
    fn raise_if(&mut self, b: &mut Builder<'_>, faulty: Value, alarm: Alarm, action: Action) {
        let (site, faulty) = (self.plan.site(Site::at(b.loc, action)), any_lane(b, faulty));
        when(b, faulty, true, |b| {
            let facts = [Type::I32, Type::I64, Type::I64].map(|ty| b.int(ty, 0));
            self.support.raise(b, alarm, site, facts);
        });
    }

    /// Emits the check of a promise, and gives its result.
    fn promise(&mut self, b: &mut Builder<'_>, promise: Promise, args: &[Value]) -> Value {
        let kinds = self.plan.kinds;
        match (promise, args) {
            (Promise::Below, &[index, count]) if kinds.has(Kind::Bounds) => {
                let site = self.site(b, Action::Subscript);
                self.support.check_index.call(b, &[index, count, site]);
            }
            (Promise::FitsSigned | Promise::FitsUnsigned, &[number, bits])
                if kinds.has(Kind::Conversion)
                    && let Some(bits) = b.func.as_const(bits) =>
            {
                let faulty = is_out_of_range(b, number, promise == Promise::FitsSigned, bits);
                self.raise_if(b, faulty, Alarm::Conversion, Action::Arithmetic);
            }
            (Promise::Together, &[size]) if kinds.has(Kind::Barrier) => self.roll_call(b, size),
            (Promise::Unreturned, &[result, ref size @ ..]) if kinds.has(Kind::Unwritten) => {
                let is_variable = !size.is_empty() && !b.func.params().contains(&result);
                let birth = if is_variable { Birth::Retired } else { Birth::Function };
                let birth = birth(self.plan.bare(b.loc));
                match size.first().and_then(|&size| b.func.as_const(size)) {
                    Some(size) => _ = births::unset_bytes(b, self.plan, birth, result, size),
                    None => {
                        return births::unset(b, self.plan, birth, b.ty(result)).unwrap_or(result);
                    }
                }
            }
            (Promise::Present, &[value, source]) if kinds.has(Kind::Unwritten) => {
                return self.exchange(b, value, source);
            }
            (Promise::Signed, &[_, is_signed]) => self.is_signed = Some(is_signed),
            (Promise::Awaited, &[given]) if kinds.has(Kind::Copy) => {
                let own = b.int(Type::I64, 1 << (self.plan.copies.len() % 64));
                let site = self.plan.site(Site::at(b.loc, Action::Call));
                self.plan.copies.push(site);
                let is_new = b.cmp_imm(Cond::Eq, given, 0);
                return *self.event.insert(b.select(is_new, own, given));
            }
            (Promise::Events, &[count, list]) if kinds.has(Kind::Copy) => self.wait(b, count, list),
            _ => {}
        }
        args[0]
    }

    /// The same value, which counts as unwritten unless its source is there.
    fn exchange(&mut self, b: &mut Builder<'_>, value: Value, source: Value) -> Value {
        let (ty, birth) = (b.ty(value), Birth::Exchange(self.plan.bare(b.loc)));
        let Some(zeros) = births::unset(b, self.plan, birth, ty.as_int()) else { return value };
        let bits = b.bits(value, ty.as_int());
        let marked = b.binary(Binary::Xor, bits, zeros);
        let marked = b.bits(marked, ty);
        let is_present = if b.ty(source) == Type::BOOL { source } else { is_active(b, source) };
        b.select(is_present, value, marked)
    }

    /// Emits a call that samples floats. A linear filter may give a pixel no weight, so only the
    /// nearest one's marks count.
    fn blend(&self, b: &mut Builder<'_>, call: Value) -> Value {
        b.func[b.block].insts.push(call);
        let Inst { op, ty, mut args, .. } = b.func[call].clone();
        let sampler = args.pop().expect("the last argument is the sampler");
        let filter = b.binary_imm(Binary::And, sampler, sampler::FILTER_LINEAR.into());
        let is_linear = b.cmp_imm(Cond::Ne, filter, 0);
        let like_nearest = |b: &mut Builder<'_>| {
            args.push(b.binary_imm(Binary::And, sampler, !i64::from(sampler::FILTER_LINEAR)));
            let nearest = b.emit(op, ty, &args);
            self.support.marked_like.call(b, &[call, nearest])
        };
        if_else(b, is_linear, false, like_nearest, |_| call)
    }

    fn roll_call(&mut self, b: &mut Builder<'_>, size: Value) {
        let active = active(b);
        let count = b.unary(Unary::Popcount, active);
        let (site, lacks) =
            (self.plan.site(Site::at(b.loc, Action::Call)), b.cmp(Cond::LtU, count, size));
        when(b, lacks, true, |b| {
            let [count, size] = [count, size].map(|it| b.cast(Cast::ZExt, it, Scalar::I64));
            let none = b.int(Type::I32, 0);
            self.support.raise(b, Alarm::SubGroup, site, [none, count, size]);
        });
    }

    fn site(&mut self, b: &mut Builder<'_>, action: Action) -> Value {
        b.int(Type::I32, self.plan.site(Site::at(b.loc, action)).into())
    }

    fn copy(&mut self, b: &mut Builder<'_>, args: &[Value]) {
        let none = b.int(Type::I64, 0);
        let event = self.event.take().unwrap_or(none);
        self.announce(b, args, [event, none]);
    }

    fn wait(&mut self, b: &mut Builder<'_>, count: Value, list: Value) {
        let (count, none) = (b.cast(Cast::SExt, count, Scalar::I64), b.int(Type::I64, 0));
        let [head, body, end] = [(); 3].map(|()| b.func.add_block());
        let [index, events] = [(); 2].map(|()| b.func.add_param(head, Type::I64));
        b.jump(head, &[none, none]);
        b.block = head;
        let has_more = b.cmp(Cond::LtS, index, count);
        b.branch(has_more, body, end);
        b.block = body;
        let place = b.index(list, index, 8);
        let (event, next) = (b.load(Type::I64, place), b.binary_imm(Binary::Add, index, 1));
        let more = b.binary(Binary::Or, events, event);
        b.jump(head, &[next, more]);
        b.block = end;
        let (has_any, are_zeros) = (b.cmp_imm(Cond::Ne, index, 0), b.cmp_imm(Cond::Eq, events, 0));
        let is_idle = b.binary(Binary::And, has_any, are_zeros);
        self.raise_if(b, is_idle, Alarm::Wait, Action::Call);
        self.announce(b, &[events], [none, events]);
    }

    /// Announces a copy or a wait, with a hash of its arguments, and the events that begin and end.
    fn announce(&mut self, b: &mut Builder<'_>, args: &[Value], [begun, ended]: [Value; 2]) {
        let (hash, site) = (hash(b, args), self.site(b, Action::Call));
        self.support.herald_copy.call(b, &[hash, site, begun, ended]);
    }

    fn image(&mut self, b: &mut Builder<'_>, name: &str, action: Action, args: &[Value]) {
        let [image, dimensions, _, place, ref rest @ ..] = *args else { return };
        let site = self.plan.site(Site::at(b.loc, action));
        let sampler = rest.first().copied().filter(|_| action == Action::Read);
        let has_integer_place = b.ty(place).scalar.is_int();
        let data = b.emit(Op::ImageField(ImageField::Data), Type::ptr(Space::Global), &[image]);
        let data = b.bits(data, Type::I64);
        let is_signed = self.is_signed.take();
        if self.plan.kinds.has(Kind::Image) {
            let ty = b.emit(Op::ImageField(ImageField::ChannelType), Type::I32, &[image]);
            let [site, none] = [site, 0].map(|number| b.int(Type::I32, number.into()));
            let [colour, place] =
                [name.ends_with("_int"), has_integer_place].map(|is| b.int(Type::BOOL, is.into()));
            let is_signed = is_signed.and_then(|is| b.func.as_const(is));
            let sign = b.int(Type::I32, is_signed.map_or(0, |is| if is != 0 { -1 } else { 1 }));
            let args = [site, data, ty, sampler.unwrap_or(none), colour, place, sign];
            self.support.check_image.call(b, &args);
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
