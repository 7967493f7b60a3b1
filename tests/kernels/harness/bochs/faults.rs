//! Works around the faults of bochs 2.7 that our code meets.
//!
//! - It takes a gather or scatter for invalid if the indices are in one of the registers from 16 on.
//!   A copy of the instruction is run, with the indices in a lower one.
//! - It doubles the one-byte displacement of a `vpinsrb` with EVEX. That instruction is made invalid, and
//!   a copy is run that has four bytes of displacement.
//! - Its `vcvtps2ph` rounds ties away from zero. That instruction is made invalid, and the real CPU
//!   does its work.
//! - Its `vcvttpd2uqq` takes all from 2^63 on to be out of range. That instruction becomes a
//!   `vcvtpd2uqq` that rounds toward zero.

use std::arch::x86_64::{__m128, __m128i, _mm_cvtps_ph};
use std::{array, mem};

use super::machine::{PAGE, Page, VECTORS};

const EVEX: u8 = 0x62;
const VEX: u8 = 0xc4;
const TO_HALVES: u8 = 0x1d;

/// Where the state has the 64 bytes of a vector register.
fn places(register: usize) -> [usize; 64] {
    array::from_fn(|at| {
        VECTORS
            + match (register, at) {
                (16.., _) => 1664 + 64 * (register - 16) + at,
                (_, ..16) => 160 + 16 * register + at,
                (_, ..32) => 576 + 16 * register + at - 16,
                _ => 1152 + 32 * register + at - 32,
            }
    })
}

/// Marks all vector registers as saved.
fn restore_all(state: &mut Page) {
    state[VECTORS + 512] |= 0xe6;
}

/// A bit of a register's number in a prefix, where they are inverted.
fn bit(byte: u8, at: u8) -> usize {
    usize::from(!byte >> at & 1)
}

/// Replaces the instructions that bochs gets wrong. Data is all but certain to hold no such bytes.
pub fn patch(bytes: &mut [u8]) {
    for at in 0..bytes.len() {
        if let Some(found) = Conversion::of(&bytes[at..]) {
            bytes[at + found.length - 3] = 0xff;
        } else if is_near_insertion(&bytes[at..]) {
            bytes[at + 4] = 0xff;
        } else if let [EVEX, p0, 0xfd, p2, opcode @ 0x78, 0xc0..=0xff, ..] = &mut bytes[at..]
            && (*p0 & 15, *p2 & 0x18) == (1, 8)
        {
            (*p2, *opcode) = (*p2 | 0x70, 0x79);
        }
    }
}

/// Whether it is such a `vpinsrb`.
fn is_near_insertion(bytes: &[u8]) -> bool {
    matches!(*bytes, [EVEX, p0, p1, 0 | 8, 0x20, 0x40..=0x7f, ..] if (p0 & 15, p1 & 0x87) == (3, 5))
}

/// An instruction that bochs has refused.
pub struct Detour {
    /// The copy, and an invalid instruction after it.
    pub code: Page,
    /// The bytes of the original, and of the copy.
    pub lengths: [u64; 2],
    upper: usize,
    lower: usize,
}

impl Detour {
    pub fn of(bytes: &[u8]) -> Option<Detour> {
        if is_near_insertion(bytes) {
            Detour::of_insertion(bytes)
        } else {
            Detour::of_gather(bytes)
        }
    }

    fn of_insertion(bytes: &[u8]) -> Option<Detour> {
        let (head, rest) = bytes.split_at_checked(6 + usize::from(bytes[5] & 7 == 4))?;
        let &[displacement, lane, ..] = rest else { return None };
        let far = i32::from(displacement as i8).to_le_bytes();
        let mut code = [0; PAGE];
        code[..head.len() + 7].copy_from_slice(&[head, &far, &[lane, 0x0f, 0x0b]].concat());
        code[5] ^= 0xc0;
        let length = head.len() as u64 + 2;
        Some(Detour { code, lengths: [length, length + 3], upper: 0, lower: 0 })
    }

    fn of_gather(bytes: &[u8]) -> Option<Detour> {
        let &[EVEX, p0, _, p2, 0x90..=0x93 | 0xa0..=0xa3, modrm, sib, ..] = bytes else {
            return None;
        };
        let data = 16 * bit(p0, 4) + 8 * bit(p0, 7) + usize::from(modrm >> 3 & 7);
        let upper = 16 * bit(p2, 3) + 8 * bit(p0, 6) + usize::from(sib >> 3 & 7);
        if upper < 16 || p0 & 7 != 2 || (data == upper && bytes[4] < 0xa0) {
            return None;
        }
        let (length, step) = ([7, 8, 11][usize::from(modrm >> 6)], u8::from(data == upper - 16));
        let mut code = [0; PAGE];
        code[..length + 2].copy_from_slice(&[&bytes[..length], &[0x0f, 0x0b]].concat());
        (code[3], code[6]) = (p2 | 8, sib ^ step << 3);
        // A scatter may store its own indices.
        code[1] |= u8::from(data == upper) << 4;
        Some(Detour {
            code,
            lengths: [length as u64; 2],
            upper,
            lower: (upper - 16) ^ usize::from(step),
        })
    }

    /// Exchanges the two registers.
    pub fn swap(&self, state: &mut Page) {
        let pairs = places(self.lower).into_iter().zip(places(self.upper));
        pairs.for_each(|(low, high)| state.swap(low, high));
        restore_all(state);
    }
}

/// A `vcvtps2ph` from register to register, to the nearest, with no mask.
pub struct Conversion {
    pub length: usize,
    from: usize,
    to: usize,
    blocks: usize,
}

impl Conversion {
    /// The most bytes that one has.
    pub const LONGEST: usize = 7;

    pub fn of(bytes: &[u8]) -> Option<Conversion> {
        let (length, p0, size, modrm) = match *bytes {
            [VEX, p0, p1 @ (0x79 | 0x7d), TO_HALVES, modrm @ 0xc0..=0xff, 0, ..]
                if p0 & 31 == 3 =>
            {
                (6, p0 | 0x50, p1 >> 2 & 1, modrm)
            }
            [EVEX, p0, 0x7d, p2 @ (0x08 | 0x28 | 0x48), TO_HALVES, modrm @ 0xc0..=0xff, 0, ..]
                if p0 & 15 == 3 =>
            {
                (7, p0, p2 >> 5, modrm)
            }
            _ => return None,
        };
        let from = 16 * bit(p0, 4) + 8 * bit(p0, 7) + usize::from(modrm >> 3 & 7);
        let to = 16 * bit(p0, 6) + 8 * bit(p0, 5) + usize::from(modrm & 7);
        Some(Conversion { length, from, to, blocks: 1 << size })
    }

    pub fn carry_out(&self, state: &mut Page) {
        let singles = places(self.from).map(|at| state[at]);
        // SAFETY: these types are plain bytes, and a CPU with AVX2 has F16C.
        let convert = |&block: &[u8; 16]| unsafe {
            let halves = _mm_cvtps_ph::<0>(mem::transmute::<[u8; 16], __m128>(block));
            mem::transmute::<__m128i, [[u8; 8]; 2]>(halves)[0]
        };
        let mut halves = singles.as_chunks().0[..self.blocks].iter().flat_map(convert);
        places(self.to).into_iter().for_each(|at| state[at] = halves.next().unwrap_or(0));
        restore_all(state);
    }
}
