//! The image formats of a device, by the names that profile files give them.

use super::file::Fault;
use super::value::Value;

/// The API's channel orders and channel types, each in the order of their numbers.
const ORDERS: (u32, &str) = (
    0x10b0,
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx \
    sRGBA sBGRA ABGR",
);
const TYPES: (u32, &str) = (
    0x10d0,
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 \
    UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 \
    UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2",
);

/// A channel order and a channel type, as the API numbers them.
pub type FormatCodes = [u32; 2];

/// The names of a format's order and type, unless either is a vendor's own.
pub fn format_names([order, channel]: FormatCodes) -> Option<[&'static str; 2]> {
    let name = |(first, names): (u32, &'static str), code: u32| {
        names.split(' ').nth(code.checked_sub(first)? as usize)
    };
    Some([name(ORDERS, order)?, name(TYPES, channel)?])
}

/// Reads a table that lists the types for each order.
pub(super) fn read(table: Value<'_>) -> Result<Vec<FormatCodes>, Fault> {
    let code = |(first, names): (u32, &str), name: &str| {
        names.split(' ').zip(first..).find(|(known, _)| *known == name).map(|(_, code)| code)
    };
    let mut formats = Vec::new();
    for types in table.entries()? {
        let order = code(ORDERS, types.key).ok_or_else(|| {
            types.fault(format!("`{}` is no channel order, such as RGBA", types.key))
        })?;
        for item in types.items()? {
            let channel = code(TYPES, item.text()?);
            formats.push([
                order,
                channel.ok_or_else(|| item.must_be("types such as \"UNORM_INT8\""))?,
            ]);
        }
    }
    Ok(formats)
}
