//! Why a kernel runs as it does, in words that tell its author what to change.

use std::fmt;

use ferrocl_ir::{Kept, Loc};

/// A choice that was made, and the place in the source that it is about, if any.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reason {
    /// Line 0 stands for the whole kernel.
    pub loc: Loc,
    /// The choice.
    pub why: Why,
}

/// A choice, or what has ruled one out. Its text says which.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs)]
pub enum Why {
    Plain,
    Forced,
    SubGroups,
    Waits,
    Crowded,
    Branchy,
    NarrowGroups,
    OwnVectors,
    /// The estimated times with lanes of work-items and of passes, over that of scalar code.
    Estimates(Option<f32>, Option<f32>),
    /// The vectors that another way would have kept, and its estimated time over that of this one.
    Instead(Kept, f32),
    /// The same vectors would have been kept, in pairs or not.
    Otherwise(bool, f32),
    Scattered,
    Serial,
    Divergent,
    Arithmetic,
    Stripped {
        is_ordered: bool,
    },
    Sifted,
    Unstripped(Obstacle),
    Unrolled(u16),
    SplitId {
        is_proved: bool,
    },
}

/// What keeps the passes of a loop from running together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the text of `Why` describes each")]
pub enum Obstacle {
    Uncounted,
    Breaks,
    Effect,
    Vectors,
    Recurs,
    Scatters,
    Overlaps,
    NoGain,
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Why::Plain => "optimisation is turned off",
            Why::Forced => "a setting names the width",
            Why::SubGroups => "each sub-group is one vector",
            Why::Waits => {
                "a loop may wait for another work-item, so they must take turns; \
                 a barrier or a second kernel would not need that"
            }
            Why::Crowded => "too many values are alive at once; split the kernel",
            Why::Branchy => {
                "with so many branches, masks would cost more than lanes gain; \
                 use tables or loops, or split the kernel"
            }
            Why::NarrowGroups => "the work-groups are too narrow for a vector; use 16 or more in a row",
            Why::OwnVectors => "its own vectors fill the registers",
            Why::Estimates(across, passes) => {
                f.write_str("estimated time against scalar code:")?;
                let ways = [(across, "work-items"), (passes, "passes of its loops")];
                let known = ways.iter().filter_map(|&(time, way)| Some((time?, way)));
                let texts: Vec<_> = known.map(|(time, way)| format!("{time:.2} on {way}")).collect();
                return write!(f, " {}", texts.join(", "));
            }
            Why::Instead(kept, time) => {
                let way = match kept.0 {
                    Some(lanes) => format!("its own vectors of {lanes} and more whole"),
                    None => "its own vectors taken apart".to_owned(),
                };
                return write!(f, "with {way}, it would take about {time:.1} times as long");
            }
            Why::Otherwise(is_paired, time) => {
                let way = if is_paired { "two work-items" } else { "one work-item" };
                return write!(f, "with {way} to a vector, it would take about {time:.1} times as long");
            }
            Why::Scattered => {
                "lanes of work-items would spend most time on accesses like this one, where \
                 neighbours are far apart; let neighbouring work-items use neighbouring elements"
            }
            Why::Serial => {
                "lanes of work-items would spend most time on operations like this one, which they \
                 do one after another; combine values in private memory first"
            }
            Why::Divergent => {
                "lanes of work-items would spend most time on branches like this one, where they part"
            }
            Why::Arithmetic => "lanes of work-items would have too little to do that differs",
            Why::Stripped { is_ordered: false } => "the passes of this loop run in lanes",
            Why::Stripped { is_ordered: true } => {
                "the passes of this loop run in lanes, but its running value is updated in order; \
                 for floats, keep partial sums in a `float8`"
            }
            Why::Sifted => "this loop's test runs in lanes, and the passes that it lets through run in order",
            Why::Unstripped(obstacle) => {
                return write!(f, "a loop runs one pass at a time, as {obstacle}");
            }
            Why::Unrolled(passes) => {
                return write!(f, "each lane walks along a row here, {passes} passes for each access");
            }
            Why::SplitId { is_proved: true } => "all lanes have one quotient here",
            Why::SplitId { is_proved: false } => {
                "lanes that have one quotient here take a quick path; rows of a multiple of 32 always do"
            }
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Uncounted => {
                "it is very long, or its end is not a fixed bound on a counter with a constant step"
            }
            Obstacle::Breaks => "it may end early, so this cannot be done ahead of time",
            Obstacle::Effect => "this must happen in order; move it out of the loop",
            Obstacle::Vectors => "it works on whole vectors already",
            Obstacle::Recurs => "this depends on the pass before",
            Obstacle::Scatters => "two passes may store to the same place here",
            Obstacle::Overlaps => "this may touch what another pass stores; use separate buffers",
            Obstacle::NoGain => "it is short, or its passes are far apart or add floats in order",
        })
    }
}
