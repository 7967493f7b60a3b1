//! What checked code and its [`crate::Monitor`] agree on.
//!
//! A checked kernel has two more arguments: the *table*, in constant memory, and the work-group's
//! *state*, in local memory. The table is 64-bit words: the [`Header`], then the [`Field`]s of each
//! object, then the start, end and id of each object that has a fixed address, in their order.

use ferrocl_abi::limits::WORK_GROUP_SIZE;

/// The first words of the table.
#[derive(Clone, Copy)]
pub(crate) enum Header {
    /// The lowest bit of a stamp that holds the group.
    GroupShift,
    /// The word that the list of addresses starts at, and the objects in it.
    Addresses,
    AddressCount,
}

pub(crate) const HEADER_WORDS: usize = 3;

/// The words of one object in the table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    /// The bytes that may be read, and that may be written: all of them, or none.
    Readable,
    Writable,
    /// How far into the object its argument points.
    Entry,
    /// How far its shadow is from the state if it is local, and else from the table; 0 if it has
    /// none. The optimiser would take an address for a pointer into memory of unknown size.
    Shadow,
    /// The cells in each of the shadow's planes.
    Plane,
    /// 1 for a local object, else 0.
    IsLocal,
}

pub(crate) const OBJECT_WORDS: usize = 6;

/// The position of an object in the table. Those of the arguments follow the first three.
pub(crate) type ObjectId = u32;

/// What a null pointer points into. It is empty.
pub(crate) const NULL: ObjectId = 0;
/// What a pointer that is in no known object points into; the offset is its address.
pub(crate) const WILD: ObjectId = 1;
/// The driver's own memory, which is not checked.
pub(crate) const TRUSTED: ObjectId = 2;
pub(crate) const FIRST_ARGUMENT: ObjectId = 3;

/// The size of an object whose extent is not known, and how far into it pointers start.
pub(crate) const BOUNDLESS: u64 = 1 << 62;
pub(crate) const MIDDLE: u64 = 1 << 46;

/// An object's id and an address or offset share a word, with the id above this many bits.
pub(crate) const ADDRESS_BITS: u32 = 48;

/// The first words of the state. The shadows of local objects follow them.
#[derive(Clone, Copy)]
pub(crate) enum State {
    /// What the work-items have added up at even barriers and, in the next word, at odd ones.
    Arrivals = 0,
    /// Whether the group has acquired what others released.
    Acquired = 2,
}

pub(crate) const STATE_BYTES: u64 = 64;

/// An arrival at a barrier adds one to the sum, and the barrier's number above these bits.
pub(crate) const ARRIVAL_BITS: u32 = 16;

/// A shadow has a cell for each granule of its object in each of three planes: the last writer, and
/// two readers. A cell holds 0 or a *stamp*, which has from its lowest bit up: the number of the
/// site plus 1, [`ATOMIC`], the linear local id, the barriers passed, and the linear group id.
pub(crate) const PLANES: u64 = 3;
pub(crate) const CELL_BYTES: u64 = 8;
/// All sites from this number on share the last value.
pub(crate) const SITE_MASK: u64 = ATOMIC - 1;
pub(crate) const ATOMIC: u64 = 1 << 15;
pub(crate) const ITEM_SHIFT: u32 = 16;
pub(crate) const EPOCH_SHIFT: u32 = ITEM_SHIFT + WORK_GROUP_SIZE.ilog2();

/// Why checked code calls the driver. It passes seven words: this, the site, the object, an
/// offset, a detail, and the linear ids of the group and of the work-item within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Alarm {
    /// The object does not allow the access.
    Access,
    /// The detail of these two is the other access's stamp.
    Race,
    SameValue,
    Unwritten,
    Division,
    /// The offset is by how much the sum of arrivals falls short, and the detail the group's size.
    Barrier,
    /// The object is the third coordinate, the offset the first two, and the detail the address.
    Pixel,
}

impl Alarm {
    pub(crate) const ALL: [Alarm; 7] = [
        Alarm::Access,
        Alarm::Race,
        Alarm::SameValue,
        Alarm::Unwritten,
        Alarm::Division,
        Alarm::Barrier,
        Alarm::Pixel,
    ];
}

pub(crate) const RECORD_WORDS: usize = 7;
