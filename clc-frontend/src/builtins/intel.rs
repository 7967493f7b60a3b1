//! The shuffles and the block reads and writes of `cl_intel_subgroups` and its companions.

use ferrocl_abi::features::Features;
use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_ir::{Binary, Cond, Query, Scalar, Space, Type, Value};

use super::call::{Call, Emit};
use super::overload::Slot::Gen;
use super::overload::{Builtin, Form, NUMBERS, Signature, UINT};
use super::sub_group::{from_around, from_named, own_id, relative, width};
use super::types::strip_lanes;
use super::work_item::ask;
use super::{Number, Pointee, Pointer, Ty};

pub(super) const CORE: &str = "cl_intel_subgroups";
const CHAR: &str = "cl_intel_subgroups_char";
const SHORT: &str = "cl_intel_subgroups_short";
const LONG: &str = "cl_intel_subgroups_long";
const LOCAL: &str = "cl_intel_subgroup_local_block_io";

/// The types that the collective functions with Intel's prefix are for.
pub(super) const NARROW: &[Number] = NUMBERS.split_at(4).0;

pub(super) fn find(name: &str) -> Option<Builtin> {
    const ONE_SOURCE: &[Form] = &[&[Gen, Gen, UINT]];
    const TWO_SOURCES: &[Form] = &[&[Gen, Gen, Gen, UINT]];
    let any = |forms, emit: Emit| Builtin::generic(NUMBERS, forms, emit);
    let builtin = match name.strip_prefix("intel_sub_group_")? {
        "shuffle" => any(ONE_SOURCE, from_named),
        "shuffle_xor" => any(ONE_SOURCE, |c| relative(c, Binary::Xor)),
        "shuffle_down" => any(TWO_SOURCES, |c| across(c, Binary::Add, c.args[0], c.args[1])),
        "shuffle_up" => any(TWO_SOURCES, |c| across(c, Binary::Sub, c.args[1], c.args[0])),
        "broadcast" => Builtin::generic(NARROW, ONE_SOURCE, from_named).widths(&[1]),
        _ => {
            Block::parse(name)?;
            return Some(Builtin::computed(signature, transfer).needs(CORE).admitting(has_block));
        }
    };
    Some(builtin.needs(CORE).admitting(has_narrow))
}

/// Whether a device has the extension that adds the first parameter's type, if one does.
pub(super) fn has_narrow(_: &str, params: &[Ty], features: Features) -> bool {
    match params[0].shape() {
        Some((Number::Char | Number::UChar, _)) => features.has(CHAR),
        Some((Number::Short | Number::UShort, _)) => features.has(SHORT),
        _ => true,
    }
}

/// Shuffles by a distance. An id that leaves the sub-group goes on in the values of `beyond`.
fn across(c: &mut Call, step: Binary, within: Value, beyond: Value) -> Value {
    let (own, width, distance) = (own_id(c), width(c), c.args[2]);
    let source = c.binary(step, own, distance);
    let near = from_around(c, within, source);
    if within == beyond {
        return near;
    }
    let (far, is_near) = (from_around(c, beyond, source), c.cmp(Cond::LtU, source, width));
    c.select(is_near, near, far)
}

/// What the name of a block read or write says.
struct Block {
    writes: bool,
    element: Number,
    lanes: u16,
}

impl Block {
    fn parse(name: &str) -> Option<Block> {
        const SUFFIXES: [(&str, Number); 5] = [
            ("_uc", Number::UChar),
            ("_us", Number::UShort),
            ("_ui", Number::UInt),
            ("_ul", Number::ULong),
            ("", Number::UInt),
        ];
        let name = name.strip_prefix("intel_sub_group_block_")?;
        let writes = name.starts_with("write");
        let rest = name.strip_prefix(if writes { "write" } else { "read" })?;
        let (element, rest) = (SUFFIXES.iter())
            .find_map(|&(suffix, element)| Some((element, rest.strip_prefix(suffix)?)))?;
        let (lanes @ (1 | 2 | 4 | 8 | 16), "") = strip_lanes(rest) else { return None };
        (lanes < 16 || element.bits() < 32).then_some(Block { writes, element, lanes })
    }
}

fn signature(name: &str, args: &[Ty]) -> Option<Signature> {
    let Block { writes, element, lanes } = Block::parse(name)?;
    let place: &[Ty] = match *args.first()? {
        Ty::Pointer(given) if !matches!(given.space, Space::Private | Space::Constant) => {
            &[Ty::Pointer(Pointer { pointee: Pointee::Number(element, 1), ..given })]
        }
        image @ Ty::Image(ImageKind::D2, access)
            if access != if writes { Access::Read } else { Access::Write } =>
        {
            &[image, Ty::Number(Number::Int, 2)]
        }
        _ => return None,
    };
    let data = Ty::Number(element, lanes);
    let params = place.iter().copied().chain(writes.then_some(data));
    Some((if writes { Ty::Void } else { data }, params.collect()))
}

fn has_block(name: &str, params: &[Ty], features: Features) -> bool {
    let is_local = matches!(params[0], Ty::Pointer(pointer) if pointer.space == Space::Local);
    let extension = match Block::parse(name).map(|block| block.element) {
        Some(Number::UChar) => CHAR,
        Some(Number::UShort) => SHORT,
        Some(Number::ULong) => LONG,
        _ => CORE,
    };
    features.has(extension) && (!is_local || features.has(LOCAL))
}

/// Component `n` of all work-items lies in one run: the `n`th in a buffer, or in the `n`th row.
fn transfer(c: &mut Call) -> Value {
    let Block { writes, element, lanes } =
        Block::parse(c.name).expect("the name was parsed when the call was resolved");
    let data = c.args[c.args.len() - 1];
    let components = (0..lanes).map(|lane| {
        let written = writes.then(|| c.extract(data, lane));
        match c.params[0] {
            Ty::Pointer(_) => in_buffer(c, element.scalar(), lane, written),
            _ => in_image(c, element.scalar(), lane, written),
        }
    });
    let components: Vec<Value> = components.collect();
    if writes { c.nothing() } else { c.build(&components) }
}

fn in_buffer(c: &mut Call, element: Scalar, run: u16, written: Option<Value>) -> Value {
    let ([start], size) = (c.take(), element.bytes() as i64);
    let (own, width) = (ask(c, Query::SubGroupLocalId, 0), ask(c, Query::SubGroupWidth, 0));
    let skipped = c.binary_imm(Binary::Mul, width, run.into());
    let index = c.binary(Binary::Add, skipped, own);
    let place = c.index(start, index, size);
    let Some(value) = written else { return c.load(element.into(), place) };
    c.store(place, value);
    value
}

fn in_image(c: &mut Call, element: Scalar, row: u16, written: Option<Value>) -> Value {
    let ([image, corner], own) = (c.take(), own_id(c));
    let (left, top) = (c.extract(corner, 0), c.extract(corner, 1));
    let skipped = c.binary_imm(Binary::Mul, own, element.bytes() as i64);
    let (x, y) = (c.binary(Binary::Add, left, skipped), c.binary_imm(Binary::Add, top, row.into()));
    match written {
        None => {
            c.library(&format!("__read_bytes_{}", element.bytes()), element.into(), &[image, x, y])
        }
        Some(value) => c.library(
            &format!("__write_bytes_{}", element.bytes()),
            Type::VOID,
            &[image, x, y, value],
        ),
    }
}
