//! A pipe in memory: a [`Header`], and a ring of packets after it.
//!
//! Only kernels touch a pipe once it is made. The built-in library's `pipe.cl` has the same layout,
//! and explains the counters.

/// The index of the end that is written to.
pub const WRITERS: usize = 0;
/// The index of the end that is read from.
pub const READERS: usize = 1;

/// The start of a pipe. Its size is a multiple of any packet's alignment.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(128))]
pub struct Header {
    packet_size: u32,
    capacity: u32,
    /// The ring's length in packets, less one. The length is a power of two.
    mask: u32,
    ends: [End; 2],
}

/// The counters of one end, in a cache line of their own.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
struct End {
    available: i64,
    reserved: u64,
    committed: u64,
    passed_on: u64,
}

impl Header {
    /// The header of an empty pipe with room for `capacity` packets of `packet_size` bytes.
    pub fn new(packet_size: u32, capacity: u32) -> Header {
        let mask = (u64::from(capacity).next_power_of_two() - 1) as u32;
        let mut ends = [End::default(); 2];
        ends[WRITERS].available = capacity.into();
        Header { packet_size, capacity, mask, ends }
    }

    /// Bytes of the whole pipe.
    pub fn pipe_size(&self) -> u64 {
        let ring = (u64::from(self.mask) + 1) * u64::from(self.packet_size);
        ring.saturating_add(size_of::<Header>() as u64)
    }

    /// The first bytes of the pipe.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [self.packet_size, self.capacity, self.mask].map(u32::to_ne_bytes).concat();
        for End { available, reserved, committed, passed_on } in self.ends {
            bytes.resize(bytes.len().next_multiple_of(align_of::<End>()), 0);
            let counters = [available as u64, reserved, committed, passed_on];
            bytes.extend(counters.map(u64::to_ne_bytes).as_flattened());
        }
        bytes.resize(size_of::<Header>(), 0);
        bytes
    }
}
