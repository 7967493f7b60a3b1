//! Bytes: where they come from, how they are laid out, and how they are moved. Nothing here knows
//! whose they are.

mod allocation;
mod attributes;
mod budget;
mod copies;
mod format;
mod image;
mod maps;
mod marks;
mod parcel;
mod quarantine;
mod region;
mod shared;
mod transfer;
mod vault;
mod veil;

pub(crate) use self::allocation::Allocation;
pub use self::attributes::Attributes;
pub(crate) use self::budget::{Budget, Charge};
pub(crate) use self::copies::{Copies, Epochs, Horizon};
pub use self::format::{ChannelOrder, ChannelType, Format};
pub use self::image::Image;
pub(crate) use self::maps::{Map, Maps};
pub(crate) use self::marks::Marks;
pub(crate) use self::parcel::Parcel;
pub use self::region::Pitches;
pub(crate) use self::region::{Grid, Region};
pub use self::shared::Home;
pub(crate) use self::shared::{Block, Origin, Place, SharedMemory};
pub(crate) use self::transfer::Transfer;
pub(crate) use self::vault::{Vault, Visit};
