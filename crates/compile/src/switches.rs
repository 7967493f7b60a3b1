//! The parts of the optimiser that a developer can turn off, to find the one at fault.

use std::str::FromStr;

use ferrocl_opt::pass;

macro_rules! freedoms {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A choice of the pipeline that is no pass.
        #[derive(Clone, Copy)]
        pub(crate) enum Freedom {
            $($(#[$doc])* $variant,)*
        }

        /// Their names, in that order.
        const FREEDOMS: &[&str] = &[$($name),*];
    };
}

freedoms! {
    /// Inlining what need not be.
    Inline "inline",
    /// Making code for the arguments and the local size of a launch.
    Specialise "specialise",
    /// Relying on objects being small.
    Small "small",
    /// Running in other groups than those of the launch.
    Regroup "regroup",
    /// Running work-items in lanes, and keeping a kernel's own vectors.
    Lanes "lanes",
    /// Running the passes of a loop in lanes.
    Strip "strip",
    /// Splitting flat ids into rows.
    Split "split",
    /// Joining neighbouring accesses.
    Join "join",
    /// Interleaving vectors.
    Interleave "interleave",
    /// Trying other vectors to keep than the outline suggests, such as pairs of `float4`.
    Pair "pair",
    /// Fetching cache lines early.
    Prefetch "prefetch",
    /// Gathering a thread's atomic additions.
    Tally "tally",
    /// Keeping one copy of what a group's vectors agree on at a barrier.
    Share "share",
}

/// Passes and choices that are turned off. It is read from their names, between commas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Disabled(u64);

/// A word that names no part of the optimiser.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a pass; the passes are {all}", all = Disabled::names().collect::<Vec<_>>().join(", "))]
pub struct UnknownPass(String);

impl Disabled {
    /// All that can be turned off.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let passes = pass::ALL.iter().chain(ferrocl_spmd::PASSES);
        FREEDOMS.iter().copied().chain(passes.map(|pass| pass.name))
    }

    pub(crate) fn forbids(self, freedom: Freedom) -> bool {
        self.0 >> freedom as u32 & 1 != 0
    }

    pub(crate) fn has(self, name: &str) -> bool {
        self.0 != 0 && Self::bit(name).is_some_and(|bit| self.0 & bit != 0)
    }

    fn bit(name: &str) -> Option<u64> {
        Self::names().position(|known| known == name).map(|at| 1 << at)
    }
}

impl FromStr for Disabled {
    type Err = UnknownPass;

    fn from_str(list: &str) -> Result<Disabled, UnknownPass> {
        let mut names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.try_fold(Disabled(0), |all, name| {
            Ok(Disabled(all.0 | Self::bit(name).ok_or_else(|| UnknownPass(name.to_owned()))?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Disabled;

    #[test]
    fn each_name_turns_off_its_part_alone() {
        for name in Disabled::names() {
            let disabled: Disabled = name.parse().expect("a known name");
            assert!(Disabled::names().all(|other| disabled.has(other) == (other == name)));
        }
    }
}
