//! The formats of pixels.

use smallvec::SmallVec;

/// Which channels a pixel has, in the order of memory. The values are OpenCL C's `CLK_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    /// Red.
    R = 0x10B0,
    /// Alpha.
    A = 0x10B1,
    /// Red and green.
    Rg = 0x10B2,
    /// Red, green, blue and alpha.
    Rgba = 0x10B5,
    /// Blue, green, red and alpha.
    Bgra = 0x10B6,
    /// Alpha, red, green and blue.
    Argb = 0x10B7,
    /// One value for all four.
    Intensity = 0x10B8,
    /// One value for red, green and blue.
    Luminance = 0x10B9,
    /// A depth.
    Depth = 0x10BD,
    /// Red, green and blue on the sRGB curve, and a linear alpha.
    Srgba = 0x10C1,
    /// The same, with blue first.
    Sbgra = 0x10C2,
}

/// What one channel holds. The values are OpenCL C's `CLK_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    /// -1 to 1, in 8 bits.
    Snorm8 = 0x10D0,
    /// -1 to 1, in 16 bits.
    Snorm16 = 0x10D1,
    /// 0 to 1, in 8 bits.
    Unorm8 = 0x10D2,
    /// 0 to 1, in 16 bits.
    Unorm16 = 0x10D3,
    /// A `char`.
    Int8 = 0x10D7,
    /// A `short`.
    Int16 = 0x10D8,
    /// An `int`.
    Int32 = 0x10D9,
    /// A `uchar`.
    Uint8 = 0x10DA,
    /// A `ushort`.
    Uint16 = 0x10DB,
    /// A `uint`.
    Uint32 = 0x10DC,
    /// A `half`.
    Half = 0x10DD,
    /// A `float`.
    Float = 0x10DE,
}

/// A format that kernels can read and write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Its channels.
    pub order: ChannelOrder,
    /// What each holds.
    pub channel: ChannelType,
}

impl Format {
    /// Every supported format.
    pub fn all() -> impl Iterator<Item = Format> {
        use ChannelOrder::{A, Argb, Bgra, Depth, Intensity, Luminance, R, Rg, Rgba, Sbgra, Srgba};
        use ChannelType::{Float, Half, Int8, Int16, Int32, Snorm8, Snorm16};
        use ChannelType::{Uint8, Uint16, Uint32, Unorm8, Unorm16};
        const REAL: &[ChannelType] = &[Snorm8, Snorm16, Unorm8, Unorm16, Half, Float];
        const INTEGER: &[ChannelType] = &[Int8, Int16, Int32, Uint8, Uint16, Uint32];
        const BYTE: &[ChannelType] = &[Snorm8, Unorm8, Int8, Uint8];
        const TABLE: [(&[ChannelOrder], &[ChannelType]); 5] = [
            (&[Rgba, R, Rg, A, Intensity, Luminance], REAL),
            (&[Rgba, R, Rg, A], INTEGER),
            (&[Bgra, Argb], BYTE),
            (&[Depth], &[Unorm16, Float]),
            (&[Srgba, Sbgra], &[Unorm8]),
        ];
        TABLE.into_iter().flat_map(|(orders, channels)| {
            orders
                .iter()
                .flat_map(|&order| channels.iter().map(move |&channel| Format { order, channel }))
        })
    }

    /// Whether an image of this format may be made of the pixels of one of `other`.
    pub fn can_view(self, other: Format) -> bool {
        use ChannelOrder::{Bgra, Depth, R, Rgba, Sbgra, Srgba};
        let orders = (self.order, other.order);
        self.channel == other.channel
            && (self.order == other.order
                || matches!(orders, (Srgba, Rgba) | (Rgba, Srgba) | (Sbgra, Bgra) | (Bgra, Sbgra))
                || matches!(orders, (Depth, R) | (R, Depth)))
    }

    /// Bytes in a pixel.
    pub fn pixel_size(self) -> usize {
        self.order.components().len() * self.channel.size()
    }

    /// The pixel that `write_image` would store for a colour, which holds the bits of four floats,
    /// or of four integers if the channels are integers.
    pub fn encode(self, colour: [u32; 4]) -> SmallVec<[u8; 16]> {
        let is_curved = matches!(self.order, ChannelOrder::Srgba | ChannelOrder::Sbgra);
        let bytes = |&index: &usize| {
            let bits = colour[index];
            let value = if is_curved && index < 3 { srgb(bits) } else { self.channel.encode(bits) };
            value.to_le_bytes().into_iter().take(self.channel.size())
        };
        self.order.components().iter().flat_map(bytes).collect()
    }
}

impl ChannelOrder {
    /// Which of red, green, blue and alpha each channel stores.
    fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance | Self::Depth => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Rgba | Self::Srgba => &[0, 1, 2, 3],
            Self::Bgra | Self::Sbgra => &[2, 1, 0, 3],
            Self::Argb => &[3, 0, 1, 2],
        }
    }
}

// These conversions use only integers, as the caller's rounding mode and traps are not ours.
impl ChannelType {
    fn size(self) -> usize {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Int8 | Self::Uint8 => 1,
            Self::Snorm16 | Self::Unorm16 | Self::Int16 | Self::Uint16 | Self::Half => 2,
            Self::Int32 | Self::Uint32 | Self::Float => 4,
        }
    }

    fn encode(self, bits: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - 8 * self.size());
        let signed_max = unsigned_max >> 1;
        let is_negative = bits >> 31 == 1;
        match self {
            Self::Unorm8 | Self::Unorm16 if is_negative => 0,
            Self::Unorm8 | Self::Unorm16 => scale(bits, unsigned_max),
            Self::Snorm8 | Self::Snorm16 if is_negative => scale(bits, signed_max).wrapping_neg(),
            Self::Snorm8 | Self::Snorm16 => scale(bits, signed_max),
            Self::Int8 | Self::Int16 | Self::Int32 => {
                (bits as i32).clamp(!signed_max as i32, signed_max as i32) as u32
            }
            Self::Uint8 | Self::Uint16 | Self::Uint32 => bits.min(unsigned_max),
            Self::Half => half::f16::from_f32_const(f32::from_bits(bits)).to_bits().into(),
            Self::Float => bits,
        }
    }
}

const INFINITY: u32 = f32::INFINITY.to_bits();

/// A float's magnitude as its bits, its biased exponent, and its significand with the leading 1.
fn unpack(bits: u32) -> (u32, u32, u64) {
    let magnitude = bits << 1 >> 1;
    (magnitude, magnitude >> 23, u64::from(magnitude & 0x7f_ffff | 0x80_0000))
}

/// The nearest integer to `max` times a float's magnitude, which is cut off at 1. NaN gives 0.
fn scale(bits: u32, max: u32) -> u32 {
    match unpack(bits) {
        (magnitude, ..) if magnitude > INFINITY => 0,
        (_, 127.., _) => max,
        (_, exponent, significand) => {
            shift_to_nearest(significand * u64::from(max), 150 - exponent)
        }
    }
}

/// The nearest of the 256 sRGB levels to a linear value. NaN gives 0.
fn srgb(bits: u32) -> u32 {
    /// The bits of the linear values that lie halfway between levels.
    const STEPS: [u32; 255] = {
        let (mut steps, mut level) = ([0; 255], 0);
        while level < steps.len() {
            steps[level] = (linear((level as f64 + 0.5) / 255.0) as f32).to_bits();
            level += 1;
        }
        steps
    };
    if bits > INFINITY { 0 } else { STEPS.partition_point(|&step| step <= bits) as u32 }
}

/// Undoes the sRGB curve. The power 2.4 is a square times its fifth root, by Newton's method.
const fn linear(curved: f64) -> f64 {
    if curved <= 0.04045 {
        return curved / 12.92;
    }
    let base = (curved + 0.055) / 1.055;
    let (square, mut root, mut round) = (base * base, 1.0, 0);
    while round < 16 {
        root = (4.0 * root + square / (root * root * root * root)) / 5.0;
        round += 1;
    }
    square * root
}

/// Divides a number of at most 48 bits by a power of two, rounding ties to even.
fn shift_to_nearest(value: u64, shift: u32) -> u32 {
    let shift = shift.min(50);
    ((value + (1 << (shift - 1)) - 1 + (value >> shift & 1)) >> shift) as u32
}

#[cfg(test)]
mod tests {
    use super::ChannelType::{Half, Int8, Snorm8, Uint16, Unorm8};

    #[test]
    fn srgb_levels_follow_the_curve() {
        for step in 0..=1000 {
            let value = step as f32 / 1000.0;
            let curved = match f64::from(value) {
                low if low < 0.003_130_8 => 12.92 * low,
                high => 1.055 * high.powf(1.0 / 2.4) - 0.055,
            };
            assert_eq!(super::srgb(value.to_bits()), (255.0 * curved).round() as u32, "{value}");
        }
        assert_eq!([-1.0, f32::NAN, 9.0].map(|x| super::srgb(f32::to_bits(x))), [0, 0, 255]);
    }

    #[test]
    fn channels_round_to_nearest_and_saturate() {
        for (channel, value, expected) in [
            (Unorm8, 0.5, 128),
            (Unorm8, 1e-30, 0),
            (Unorm8, 7.0, 255),
            (Unorm8, -1.0, 0),
            (Unorm8, f32::NAN, 0),
            (Snorm8, -2.0, -127i32 as u32),
            (Snorm8, 0.25, 32),
            (Half, -1.5, 0xbe00),
            (Half, 65519.0, 0x7bff),
            (Half, 65520.0, 0x7c00),
            (Half, 2049.0, 0x6800),
            (Half, 6e-8, 1),
            (Half, 0.0, 0),
        ] {
            assert_eq!(channel.encode(f32::to_bits(value)), expected, "{channel:?} {value}");
        }
        assert_eq!(Int8.encode(-300i32 as u32), -128i32 as u32);
        assert_eq!(Uint16.encode(70_000), 65_535);
    }
}
