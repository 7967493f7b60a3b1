//! The parts of the optimiser that a developer can turn off, to find the one at fault.

use std::str::FromStr;

use ferrocl_opt::pass;

/// A choice of the pipeline that is no pass.
#[derive(Clone, Copy)]
pub(crate) enum Freedom {
    /// Inlining what need not be.
    Inline,
    /// Making code for the arguments and the local size of a launch.
    Specialise,
    /// Relying on objects being small.
    Small,
    /// Running in other groups than those of the launch.
    Regroup,
    /// Running work-items in lanes, and keeping a kernel's own vectors.
    Lanes,
    /// Running the passes of a loop in lanes.
    Strip,
    /// Splitting flat ids into rows.
    Split,
    /// Joining neighbouring accesses.
    Join,
    /// Interleaving vectors.
    Interleave,
    /// Fetching cache lines early.
    Prefetch,
    /// Gathering a thread's atomic additions.
    Tally,
    /// Keeping one copy of what a group's vectors agree on at a barrier.
    Share,
}

/// The name of each [`Freedom`].
const FREEDOMS: [&str; 12] = [
    "inline",
    "specialise",
    "small",
    "regroup",
    "lanes",
    "strip",
    "split",
    "join",
    "interleave",
    "prefetch",
    "tally",
    "share",
];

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
        FREEDOMS.into_iter().chain(passes.map(|pass| pass.name))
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
