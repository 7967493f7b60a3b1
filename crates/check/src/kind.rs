//! The kinds of fault, and the choice among them that `FERROCL_CHECK` spells.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal,)*) => {
        /// What a report is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[$doc])* #[serde(rename = $name)] $kind,)*
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];

            /// Its name in reports and in `FERROCL_CHECK`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Kind::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    /// An access outside the object that its pointer came from, or a write outside an image.
    Bounds "bounds",
    /// An access at an address that its type does not allow.
    Alignment "alignment",
    /// An access through a null pointer.
    Null "null",
    /// A use of memory that has been released.
    Released "released",
    /// A write to read-only memory, or a read of write-only memory.
    Access "access",
    /// A barrier that only part of a work-group reaches, or the like in a sub-group.
    Barrier "barrier",
    /// An integer division or remainder by zero.
    Division "division",
    /// An overflow of signed arithmetic. This and the next three are checked only when they are named.
    Overflow "overflow",
    /// A float that is cast to an integer which cannot hold it.
    Conversion "conversion",
    /// An operation that makes a NaN of numbers.
    Nan "nan",
    /// An argument for which a built-in function has no defined result.
    Domain "domain",
    /// A packet outside its reservation or too large for its pipe, or a reservation that is left open.
    Pipe "pipe",
    /// An image function or a sampler that does not suit the image or the coordinates.
    Image "image",
    /// An asynchronous copy that is not waited for, or that the work-items disagree on.
    Copy "copy",
    /// A value that nothing wrote decides a branch or an address, or reaches a result.
    Unwritten "unwritten",
    /// The host reads bytes that nothing wrote. It may well ignore them, so this is checked only when
    /// it is named.
    Readback "readback",
    /// Two unordered accesses, of which one writes and one is not atomic.
    Race "race",
    /// Two unordered writes of the same value. It is harmless on known devices, so it is checked
    /// only when it is named.
    SameValue "same-value",
    /// A use of memory by the device while the host has it mapped, or the host's write with no map for it.
    Mapped "mapped",
    /// An object that was never released.
    Leak "leak",
    /// A call that returned an error.
    Api "api",
    /// Optimised code that gives other results than plain code. The fault is the driver's, and it is
    /// looked for only when it is named.
    Verify "verify",
}

impl FromStr for Kind {
    type Err = UnknownKind;

    fn from_str(name: &str) -> Result<Kind, UnknownKind> {
        let kind = Kind::ALL.iter().copied().find(|kind| kind.name() == name);
        kind.ok_or_else(|| UnknownKind(name.to_owned()))
    }
}

/// The kinds that are checked. By default there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(u32);

impl Kinds {
    /// Checked mode is off.
    pub const NONE: Kinds = Kinds(0);
    /// What `FERROCL_CHECK=1` checks.
    pub const USUAL: Kinds = Kinds((1 << Kind::ALL.len()) - 1)
        .without(Kind::Overflow)
        .without(Kind::Conversion)
        .without(Kind::Nan)
        .without(Kind::Domain)
        .without(Kind::Readback)
        .without(Kind::SameValue)
        .without(Kind::Verify);

    /// Whether this kind is checked.
    pub const fn has(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    /// Whether any kind is.
    pub const fn any(self) -> bool {
        self.0 != 0
    }

    /// These and one more.
    pub const fn with(self, kind: Kind) -> Kinds {
        Kinds(self.0 | 1 << kind as u32)
    }

    /// These but one.
    pub const fn without(self, kind: Kind) -> Kinds {
        Kinds(self.0 & !(1 << kind as u32))
    }
}

/// A word that names no kind.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a kind of check; the kinds are {kinds}", kinds = names())]
pub struct UnknownKind(String);

fn names() -> String {
    Kind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
}

impl FromStr for Kinds {
    type Err = UnknownKind;

    /// Reads words between commas, in order: `1` adds the usual kinds, `0` takes all away, `NAME`
    /// adds one and `-NAME` takes one away. A list that opens with `-NAME` starts from the usual.
    fn from_str(list: &str) -> Result<Kinds, UnknownKind> {
        let start = if list.trim_start().starts_with('-') { Kinds::USUAL } else { Kinds::NONE };
        list.split(',').map(str::trim).try_fold(start, |kinds, word| {
            Ok(match (word, word.strip_prefix('-')) {
                ("", _) => kinds,
                ("0", _) => Kinds::NONE,
                ("1", _) => Kinds(kinds.0 | Kinds::USUAL.0),
                (_, Some(name)) => kinds.without(name.parse()?),
                (name, None) => kinds.with(name.parse()?),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Kind, Kinds};

    #[test]
    fn lists_switch_kinds_singly() {
        let read = |list: &str| list.parse::<Kinds>().unwrap();
        assert_eq!([read(""), read("0"), read("1")], [Kinds::NONE, Kinds::NONE, Kinds::USUAL]);
        assert_eq!(read("bounds, barrier"), Kinds::NONE.with(Kind::Bounds).with(Kind::Barrier));
        assert_eq!(read("-race,-leak"), Kinds::USUAL.without(Kind::Race).without(Kind::Leak));
        assert_eq!(read("1,-race"), read("-race"));
        assert!(!read("1").has(Kind::SameValue) && read("1,same-value").has(Kind::SameValue));
        let error = "bounds,-rice".parse::<Kinds>().unwrap_err().to_string();
        assert!(error.starts_with("`rice` is not a kind of check; the kinds are bounds, align"));
    }
}
