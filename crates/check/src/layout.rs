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
    /// The bytes of the marks of all local objects, which follow the first words of the state.
    LocalMarks,
    /// The packets that the launch has reserved in pipes, less those that it has committed.
    OpenPackets,
}

pub(crate) const HEADER_WORDS: usize = Header::OpenPackets as usize + 1;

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
    /// 1 for a private object that may be used after its life has ended, else 0.
    IsMortal,
    /// How far its marks are from the object itself if it is private, and else as for its shadow.
    Marks,
    /// A mark is what is stored, with the bits of the key flipped and only those of the mask kept.
    /// So zeros stand for fresh local and global memory. The key is 0 for a private object.
    MarkKey,
    MarkMask,
    /// How far it starts past an aligned address. Only memory of the host's does.
    Skew,
}

pub(crate) const OBJECT_WORDS: usize = Field::Skew as usize + 1;

impl Field {
    /// Where that of an object is in the table.
    pub(crate) fn word(self, object: ObjectId) -> usize {
        HEADER_WORDS + object as usize * OBJECT_WORDS + self as usize
    }
}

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

/// The first words of the state. The marks and the shadows of local objects follow them.
#[derive(Clone, Copy)]
pub(crate) enum State {
    /// What the work-items have added up at even barriers and, in the next word, at odd ones.
    Arrivals = 0,
    /// Whether the group has acquired what others released.
    Acquired = 2,
    /// 1 more than the site of the last asynchronous copy or wait for one.
    CopySite = 3,
    /// A sum of their arguments, which is 0 if all work-items have passed the same.
    CopySum = 4,
    /// The events of the copies that have not been waited for. An event is a bit, whose position is
    /// that of the copy's site in [`crate::Plan::copies`].
    Unawaited = 5,
    /// A stamp from just after the last wait for copies: for local memory, and in the next word for
    /// global. No barrier orders a copy that is later than that.
    Waited = 6,
}

pub(crate) const STATE_BYTES: u64 = 64;

/// An arrival at a barrier adds one to the sum, the barrier's number above these bits, and a hash
/// of the loops' passes above twice as many.
pub(crate) const ARRIVAL_BITS: u32 = 16;

/// A shadow has a cell for each granule of its object in each of three planes: the last writer, and
/// two readers. One of global memory that nothing reads has only the first. A cell holds 0 or a
/// *stamp*, which has from its lowest bit up: the number of the site plus 1, [`SHARED`], [`ATOMIC`],
/// the linear local id, the barriers passed, and 1 more than the linear group id. An asynchronous
/// copy is no work-item's, so it has the local id inverted.
pub(crate) const PLANES: u64 = 3;
pub(crate) const CELL_BYTES: u64 = 8;
/// All sites from this number on share the last value.
pub(crate) const SITE_MASK: u64 = SHARED - 1;
/// In a kernel with sub-group barriers, the site's upper bits count those since the group's last
/// barrier. The count stops when they are all set, and then orders the whole sub-group.
pub(crate) const STEP: u64 = 1 << 9;
pub(crate) const STEP_MASK: u64 = SHARED - STEP;
/// Set in the stamp of an atomic write once another work-item has made one there; and without
/// [`ATOMIC`], in that of an asynchronous copy.
pub(crate) const SHARED: u64 = 1 << 14;
pub(crate) const ATOMIC: u64 = 1 << 15;
pub(crate) const ITEM_SHIFT: u32 = 16;
pub(crate) const EPOCH_SHIFT: u32 = ITEM_SHIFT + WORK_GROUP_SIZE.ilog2();
pub(crate) const ITEM_MASK: u64 = (1 << EPOCH_SHIFT) - (1 << ITEM_SHIFT);

macro_rules! alarms {
    ($($(#[$doc:meta])* $alarm:ident,)*) => {
        /// Why checked code calls the driver. It passes seven words: this, the site, the object, an
        /// offset, a detail, and the linear ids of the group and of the work-item within it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Alarm {
            $($(#[$doc])* $alarm,)*
        }

        impl Alarm {
            pub(crate) const ALL: &[Alarm] = &[$(Alarm::$alarm),*];
        }
    };
}

alarms! {
    /// The object does not allow the access.
    Access,
    /// The detail of these three is the other access's stamp. The last is any read of what has been
    /// written, in a launch that may alias a `restrict` argument.
    Race,
    SameValue,
    Alias,
    /// The object is a [`Use`], and the detail a mark.
    Unwritten,
    Division,
    Overflow,
    Conversion,
    Nan,
    /// Limits in the wrong order, and a factor with too many bits.
    Limits,
    Factor,
    /// The object is the number of a rule in `support.cl`, and the detail the image's address.
    Image,
    /// The offset is an index, and the detail the number of elements; or of the packets reserved.
    Index,
    Packet,
    /// The offset is the size of a packet, and the detail that of the pipe's.
    PacketSize,
    /// The offset is [`State::Unawaited`] at the kernel's end.
    Unawaited,
    /// The work-items disagree on a copy or a wait.
    Copy,
    /// A wait for nothing but zeros.
    Wait,
    /// The offset is by how much the sum of arrivals falls short, and the detail the group's size.
    Barrier,
    /// The offset is how many of a sub-group make a call, and the detail its size.
    SubGroup,
    /// A sub-group disagrees on the source of a broadcast.
    Broadcast,
    /// The object is the third coordinate, the offset the first two, and the detail the address.
    Pixel,
}

/// What a value that nothing wrote must not be used for.
#[derive(Clone, Copy)]
pub(crate) enum Use {
    Branch,
    Address,
    Result,
    Print,
    Atomic,
}

pub(crate) const RECORD_WORDS: usize = 7;
