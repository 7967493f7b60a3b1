//! Checks the operands that the IR and the library accept though the language does not: a divisor
//! of zero, and a pixel outside its image.

use ferrocl_ir::{
    Binary, Builder, Cast, Cond, Function, ImageField, Op, Scalar, Space, Type, Value,
};
use ferrocl_opt::rewrite;

use super::support::Support;
use super::{Functions, when};
use crate::layout::Alarm;
use crate::plan::{Action, Site};
use crate::{Kind, Plan};

/// The library's functions that take an image first, and its three coordinates fourth.
const PIXEL_FUNCTIONS: [(&str, Action); 2] =
    [("__read_pixel", Action::Read), ("__write_pixel", Action::Write)];

pub(super) fn check(func: &mut Function, callees: &Functions, plan: &mut Plan, support: &Support) {
    rewrite(func, |b, value| {
        let inst = b.func[value].clone();
        match inst.op {
            Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU)
                if plan.kinds.has(Kind::Division)
                    && b.func.as_const(inst.args[1]).is_none_or(|divisor| divisor == 0) =>
            {
                divisor(b, inst.args[1], plan.site(Site::at(inst.loc, Action::Division)), support);
            }
            Op::Call(callee) if plan.kinds.has(Kind::Bounds) => {
                let name = &callees[callee].name;
                let (_, action) = PIXEL_FUNCTIONS.iter().find(|(own, _)| name.starts_with(own))?;
                if let [image, _, _, place, ..] = inst.args[..]
                    && (b.ty(image), b.ty(place)) == (Type::ptr(Space::Image), Type::I32.times(3))
                {
                    pixel(b, image, place, plan.site(Site::at(inst.loc, *action)), support);
                }
            }
            _ => {}
        }
        None
    });
}

fn divisor(b: &mut Builder<'_>, divisor: Value, site: u32, support: &Support) {
    let mut has_zero = b.int(Type::BOOL, 0);
    for lane in 0..b.ty(divisor).lanes {
        let lane = b.extract(divisor, lane);
        let is_zero = b.cmp_imm(Cond::Eq, lane, 0);
        has_zero = b.binary(Binary::Or, has_zero, is_zero);
    }
    when(b, has_zero, true, |b| {
        let facts = [Type::I32, Type::I64, Type::I64].map(|ty| b.int(ty, 0));
        support.raise(b, Alarm::Division, site, facts);
    });
}

/// The library itself keeps the access inside the image.
fn pixel(b: &mut Builder<'_>, image: Value, place: Value, site: u32, support: &Support) {
    let coordinates = [0, 1, 2].map(|lane| b.extract(place, lane));
    let sizes = [ImageField::Width, ImageField::Height, ImageField::Depth];
    let mut is_outside = b.int(Type::BOOL, 0);
    for (coordinate, size) in coordinates.into_iter().zip(sizes) {
        let size = b.emit(Op::ImageField(size), Type::I32, &[image]);
        let is_past = b.cmp(Cond::LeU, size, coordinate);
        is_outside = b.binary(Binary::Or, is_outside, is_past);
    }
    when(b, is_outside, true, |b| {
        let [x, y] = [0, 1].map(|lane| b.cast(Cast::ZExt, coordinates[lane], Scalar::I64));
        let y = b.binary_imm(Binary::Shl, y, 32);
        let both = b.binary(Binary::Or, x, y);
        let data = b.emit(Op::ImageField(ImageField::Data), Type::ptr(Space::Global), &[image]);
        let data = b.bits(data, Type::I64);
        support.raise(b, Alarm::Pixel, site, [coordinates[2], both, data]);
    });
}
