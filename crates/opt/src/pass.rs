//! The passes that work on one function, by name, and the way that they are run.

use std::ops::RangeInclusive;

use ferrocl_ir::Form::{self, Bound, Inlined, Legal, Linked, Scalarised};
use ferrocl_ir::Function;

use crate::{
    Facts, dead, flatten, forward, hoist, packed, registers, resize, scalarise, simplify, sink,
    spaces, sroa, strands, stream, tidy, unroll,
};

/// A transformation of one function.
pub struct Pass {
    /// What tests, reports and the developer's switch call it.
    pub name: &'static str,
    /// The forms that it takes.
    pub takes: RangeInclusive<Form>,
    /// The form that it gives, if not the one that it took. Only a pass without one is optional.
    pub gives: Option<Form>,
    /// Does the work. It says whether that has made way for more, if it can tell.
    pub body: fn(&mut Function, &Facts<'_>) -> bool,
}

/// Decides which passes run, and sees what each has made.
pub trait Supervisor {
    /// Whether to leave a pass out.
    fn skips(&self, pass: &Pass) -> bool;
    /// Is called after each pass that has run, with the form that the function must now be in.
    fn passed(&self, pass: &Pass, func: &Function, form: Form);
}

impl Pass {
    /// An optional pass, which gives the form that it takes.
    pub const fn optional(
        name: &'static str,
        takes: RangeInclusive<Form>,
        body: fn(&mut Function, &Facts<'_>) -> bool,
    ) -> Pass {
        Pass { name, takes, gives: None, body }
    }

    /// Runs it under the supervisor of the facts, and gives what its body says.
    pub fn run(&self, func: &mut Function, facts: &Facts<'_>) -> bool {
        assert!(self.takes.contains(&facts.form), "{} takes no {:?} IR", self.name, facts.form);
        let Some(supervisor) = facts.supervisor else { return (self.body)(func, facts) };
        if supervisor.skips(self) {
            return false;
        }
        let makes_way = (self.body)(func, facts);
        supervisor.passed(self, func, self.gives.unwrap_or(facts.form));
        makes_way
    }
}

/// Does some work, and gives the answer of a body that cannot tell.
pub fn done(work: impl FnOnce()) -> bool {
    work();
    false
}

/// Folds, numbers values and follows only feasible edges.
pub const SIMPLIFY: Pass = Pass::optional("simplify", Linked..=Legal, |func, facts| {
    done(|| simplify::simplify(func, facts))
});
/// Removes what nothing needs.
pub const DEAD: Pass =
    Pass::optional("dead", Linked..=Legal, |func, _| done(|| dead::remove_dead_code(func)));
/// Cleans up the graph.
pub const TIDY: Pass = Pass::optional("tidy", Linked..=Legal, |func, _| tidy::tidy(func));
/// Finds the spaces of generic pointers.
pub const SPACES: Pass =
    Pass::optional("spaces", Linked..=Inlined, |func, _| spaces::infer_spaces(func));
/// Turns private memory into values.
pub const PROMOTE: Pass =
    Pass::optional("promote", Linked..=Inlined, |func, _| sroa::promote_slots(func));
/// Unrolls loops with a known number of passes.
pub const UNROLL: Pass = Pass::optional("unroll", Linked..=Bound, |func, facts| {
    unroll::unroll(func, facts.unroll_budget, facts.form <= Inlined)
});
/// Keeps short vectors of bytes and shorts in words.
pub const PACK: Pass =
    Pass::optional("pack", Inlined..=Inlined, |func, _| done(|| packed::pack(func)));
/// Splits short vectors.
pub const SCALARISE: Pass = Pass {
    name: "scalarise",
    takes: Inlined..=Inlined,
    gives: Some(Scalarised),
    body: |func, facts| done(|| scalarise::scalarise(func, facts.kept)),
};
/// Removes loads of known values, and overwritten stores.
pub const FORWARD: Pass = Pass::optional("forward", Linked..=Scalarised, |func, facts| {
    done(|| forward::forward_memory(func, facts))
});
/// Turns short branches into selects.
pub const FLATTEN: Pass = Pass::optional("flatten", Linked..=Scalarised, flatten::flatten);
/// Moves what does not change out of loops.
pub const HOIST: Pass =
    Pass::optional("hoist", Linked..=Legal, |func, facts| done(|| hoist::hoist(func, facts)));
/// Keeps in a value what a loop updates in memory.
pub const REGISTERS: Pass = Pass::optional("registers", Linked..=Scalarised, |func, facts| {
    done(|| registers::keep_in_registers(func, facts))
});
/// Marks the stores that overwrite a large buffer.
pub const STREAM: Pass = Pass::optional("stream", Scalarised..=Scalarised, |func, facts| {
    done(|| stream::mark_streams(func, facts))
});
/// Moves the tests of loops to their ends.
pub const ROTATE: Pass =
    Pass::optional("rotate", Linked..=Bound, |func, _| unroll::rotate_where(func, |_, _, _| true));
/// Gives vectors of integers the lanes that suit them.
pub const RESIZE: Pass =
    Pass::optional("resize", Bound..=Bound, |func, facts| done(|| resize::resize(func, facts)));
/// Moves instructions down to where they are needed.
pub const SINK: Pass = Pass::optional("sink", Linked..=Legal, |func, _| done(|| sink::sink(func)));

/// Does the work on one register of a vector before that on the next, where all at once would spill.
pub const STRANDS: Pass = Pass::optional("strands", Legal..=Legal, |func, facts| {
    done(|| strands::order_strands(func, facts))
});

/// Every pass of this crate.
pub const ALL: &[Pass] = &[
    SIMPLIFY, DEAD, TIDY, SPACES, PROMOTE, UNROLL, PACK, SCALARISE, FORWARD, FLATTEN, HOIST,
    REGISTERS, STREAM, ROTATE, RESIZE, SINK, STRANDS,
];
