//! Image functions.
//!
//! The library sees every image as three-dimensional, with an array's layer as the third
//! coordinate. Signed and unsigned colours share its functions, as the format tells them apart.
//! A colour of `half`s, and a depth, are converted from and to a colour of `float`s.

use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_ir::{Cast, ImageField, Op, Promise, Scalar, Space, Type, Value};
use smallvec::smallvec;

use super::call::{Call, Emit};
use super::overload::{Builtin, Signature};
use super::{Dialect, Number, Pointee, Pointer, Ty};

pub(super) fn find(name: &str, dialect: Dialect) -> Option<Builtin> {
    let query = |emit: Emit| Builtin::computed(query_signature, emit);
    Some(match name {
        "read_imagef" | "read_imageh" | "read_imagei" | "read_imageui" => {
            Builtin::computed(read_signature, read)
        }
        "write_imagef" | "write_imageh" | "write_imagei" | "write_imageui" => {
            Builtin::computed(write_signature, write).admitting(|name, _, features| {
                name != "write_imageh" || features.has("cl_khr_fp16")
            })
        }
        "get_image_width" => query(|c| field(c, ImageField::Width)),
        "get_image_height" => query(|c| field(c, ImageField::Height)),
        "get_image_depth" => query(|c| field(c, ImageField::Depth)),
        "get_image_channel_order" => query(|c| field(c, ImageField::ChannelOrder)),
        "get_image_channel_data_type" => query(|c| field(c, ImageField::ChannelType)),
        "get_image_array_size" => query(|c| {
            let layers = field(c, ImageField::Depth);
            c.cast(Cast::ZExt, layers, Scalar::I64)
        }),
        "get_image_dim" => query(|c| {
            let sizes = [ImageField::Width, ImageField::Height, ImageField::Depth];
            let sizes = sizes.map(|size| field(c, size));
            let sizes = c.build(&sizes);
            c.with_lanes(sizes, c.result.ir().lanes)
        }),
        _ if !dialect.library => return None,
        "__ir_image_data" => query(|c| c.op(Op::ImageField(ImageField::Data))),
        "__ir_image_row_pitch" => query(|c| c.op(Op::ImageField(ImageField::RowPitch))),
        "__ir_image_slice_pitch" => query(|c| c.op(Op::ImageField(ImageField::SlicePitch))),
        _ => return None,
    })
}

/// The dimensions that a kind of image is sampled in, and whether a layer follows them.
fn shape(kind: ImageKind) -> (u16, bool) {
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => (1, false),
        ImageKind::D1Array => (1, true),
        ImageKind::D2 => (2, false),
        ImageKind::D2Array => (2, true),
        ImageKind::D3 => (3, false),
    }
}

fn coordinate_type(kind: ImageKind, number: Number) -> Ty {
    let (dimensions, layered) = shape(kind);
    Ty::Number(number, (dimensions + u16::from(layered)).next_power_of_two())
}

fn kind_and_access(image: Ty) -> Option<(ImageKind, Access)> {
    match image {
        Ty::Image(kind, access) | Ty::DepthImage(kind, access) => Some((kind, access)),
        _ => None,
    }
}

/// The type of the colour that a function of this name reads from or writes to `image`.
fn colour_type(name: &str, image: Ty) -> Option<Ty> {
    Some(match (name.split_once("image")?.1, image) {
        ("f", Ty::DepthImage(..)) => Ty::Number(Number::Float, 1),
        (_, Ty::DepthImage(..)) => return None,
        ("f", _) => Ty::Number(Number::Float, 4),
        ("h", _) => Ty::Number(Number::Half, 4),
        ("i", _) => Ty::Number(Number::Int, 4),
        _ => Ty::Number(Number::UInt, 4),
    })
}

fn query_signature(name: &str, args: &[Ty]) -> Option<Signature> {
    let &[image] = args else { return None };
    let (kind, _) = kind_and_access(image)?;
    let result = match (name.split_once("image_")?.1, shape(kind)) {
        ("width" | "channel_order" | "channel_data_type", _) => Ty::INT,
        ("height", (2.., _)) | ("depth", (3, _)) => Ty::INT,
        ("dim", (dimensions @ 2.., _)) => Ty::Number(Number::Int, dimensions.next_power_of_two()),
        ("array_size", (_, true)) | ("row_pitch" | "slice_pitch", _) => Ty::SIZE,
        ("data", _) => Ty::Pointer(Pointer::new(Space::Global, Pointee::Number(Number::UChar, 1))),
        _ => return None,
    };
    Some((result, smallvec![image]))
}

fn read_signature(name: &str, args: &[Ty]) -> Option<Signature> {
    let (&image, others) = args.split_first()?;
    let params = match (kind_and_access(image)?, others) {
        ((kind, Access::Read | Access::ReadWrite), [_]) => {
            smallvec![image, coordinate_type(kind, Number::Int)]
        }
        ((ImageKind::D1Buffer, _), _) => return None,
        ((kind, Access::Read), [_, Ty::Number(given, _)]) => {
            let number = if given.is_float() { Number::Float } else { Number::Int };
            smallvec![image, Ty::Sampler, coordinate_type(kind, number)]
        }
        _ => return None,
    };
    Some((colour_type(name, image)?, params))
}

fn write_signature(name: &str, args: &[Ty]) -> Option<Signature> {
    let image = *args.first()?;
    let (kind, Access::Write | Access::ReadWrite) = kind_and_access(image)? else { return None };
    let colour = colour_type(name, image)?;
    Some((Ty::Void, smallvec![image, coordinate_type(kind, Number::Int), colour]))
}

fn field(c: &mut Call, field: ImageField) -> Value {
    let [image] = c.take();
    c.emit(Op::ImageField(field), Type::I32, &[image])
}

/// The library's arguments for a place in the image: the image, its number of dimensions, whether
/// it has layers, and three coordinates.
fn place(c: &mut Call, coordinates: Value) -> Vec<Value> {
    let (kind, _) = kind_and_access(c.params[0]).expect("the signatures take an image first");
    let (dimensions, layered) = shape(kind);
    let given = c.lanes_of(coordinates);
    let used = usize::from(dimensions);
    let mut xyz = [c.int_like(given[0], 0); 3];
    xyz[..used].copy_from_slice(&given[..used]);
    if layered {
        xyz[2] = given[used];
    }
    if colours(c) == Number::Int {
        let is_signed = !c.name.ends_with("ui");
        let is_signed = c.int(Type::BOOL, is_signed.into());
        c.promise(Promise::Signed, &[c.args[0], is_signed]);
    }
    let dimensions = c.int(Type::I32, dimensions.into());
    vec![c.args[0], dimensions, c.int(Type::BOOL, layered.into()), c.build(&xyz)]
}

/// The element type of the library's colours.
fn colours(c: &Call) -> Number {
    if c.name.ends_with('i') { Number::Int } else { Number::Float }
}

fn read(c: &mut Call) -> Value {
    let coordinates = c.args[c.args.len() - 1];
    let mut args = place(c, coordinates);
    let function = match *c.args {
        [_, sampler, _] => {
            args.push(sampler);
            if c.ty(coordinates).scalar.is_float() { "sample" } else { "sample_at_pixel" }
        }
        _ => "read_pixel",
    };
    let (number, ty) = (colours(c), c.result.ir());
    let symbol = format!("__{function}_{}", number.name());
    let colour = c.library(&symbol, Type::new(number.scalar(), 4), &args);
    let wanted = c.with_lanes(colour, ty.lanes);
    c.cast(Cast::FloatResize, wanted, ty.scalar)
}

fn write(c: &mut Call) -> Value {
    let [_, coordinates, colour] = c.take();
    let mut args = place(c, coordinates);
    let colour = c.unless_half(colour);
    args.push(c.with_lanes(colour, 4));
    c.library(&format!("__write_pixel_{}", colours(c).name()), Type::VOID, &args)
}
