//! Checks the calls of the library's image functions.

use ferrocl_abi::image::sampler;
use ferrocl_ir::{
    Binary, Builder, Cast, Cond, ImageField, Inst, Op, Scalar, Space, Type, Unary, Value,
};
use ferrocl_opt::if_else;

use super::Checker;
use crate::Kind;
use crate::instrument::when;
use crate::layout::Alarm;
use crate::plan::{Action, Site};

const SIDES: [ImageField; 3] = [ImageField::Width, ImageField::Height, ImageField::Depth];

/// Half a pixel, less the least weight of a GPU's filter.
const REACH: f64 = 0.5 - 1.0 / 256.0;

impl Checker<'_> {
    /// Emits a call that samples floats. The marks of a pixel count only if a linear filter gives it
    /// some weight. Those pixels are the nearest to the corners of a box around the point.
    pub(super) fn blend(&self, b: &mut Builder<'_>, call: Value) -> Value {
        b.func[b.block].insts.push(call);
        let Inst { op, ty, mut args, .. } = b.func[call].clone();
        let sampler = args.pop().expect("the last argument is the sampler");
        let filter = b.binary_imm(Binary::And, sampler, sampler::FILTER_LINEAR.into());
        let is_linear = b.cmp_imm(Cond::Ne, filter, 0);
        let dimensions = b.func.as_const(args[1]).unwrap_or(0).min(3) as usize;
        let like_corners = |b: &mut Builder<'_>| {
            args.push(b.binary_imm(Binary::And, sampler, !i64::from(sampler::FILTER_LINEAR)));
            let mut corners = vec![args[3]];
            for (dim, side) in (0..).zip(SIDES).take(dimensions) {
                let size = b.emit(Op::ImageField(side), Type::I32, &[args[0]]);
                let (reach, unit) = (b.float(Type::F32, REACH), pixels_per_unit(b, size, sampler));
                let reach = b.binary(Binary::FDiv, reach, unit);
                let pairs = corners.into_iter().map(|point| {
                    let own = b.extract(point, dim);
                    [Binary::FSub, Binary::FAdd].map(|step| {
                        let moved = b.binary(step, own, reach);
                        b.insert(point, dim, moved)
                    })
                });
                corners = pairs.flatten().collect();
            }
            let sum = corners.into_iter().fold(b.int(ty, 0), |sum, corner| {
                args[3] = corner;
                let nearest = b.emit(op, ty, &args);
                b.binary(Binary::FAdd, sum, nearest)
            });
            self.support.marked_like.call(b, &[call, sum])
        };
        if_else(b, is_linear, false, like_corners, |_| call)
    }

    pub(super) fn image(
        &mut self,
        b: &mut Builder<'_>,
        name: &str,
        action: Action,
        args: &[Value],
    ) {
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
        let sizes = SIDES.map(|size| b.emit(Op::ImageField(size), Type::I32, &[image]));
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

fn pixels_per_unit(b: &mut Builder<'_>, size: Value, sampler: Value) -> Value {
    let flag = b.binary_imm(Binary::And, sampler, sampler::NORMALIZED_COORDS.into());
    let (is_normalised, one) = (b.cmp_imm(Cond::Ne, flag, 0), b.float(Type::F32, 1.0));
    let size = b.cast(Cast::SignedToFloat, size, Scalar::F32);
    b.select(is_normalised, size, one)
}

fn nearest_pixel(b: &mut Builder<'_>, coordinate: Value, size: Value, sampler: Value) -> Value {
    let unit = pixels_per_unit(b, size, sampler);
    let point = b.binary(Binary::FMul, coordinate, unit);
    let whole = b.unary(Unary::Floor, point);
    b.cast(Cast::FloatToSigned, whole, Scalar::I32)
}
