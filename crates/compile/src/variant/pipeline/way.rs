//! The last passes on the code of one work-item, and the choice of its lanes.

use std::mem;

use ferrocl_ir::{Form, FuncId, Function, Id, Kept, Loc, Table};
use ferrocl_opt::pass::{DEAD, FLATTEN, FORWARD, HOIST, PACK, REGISTERS, SCALARISE, STREAM};
use ferrocl_opt::{self as opt, Facts};
use ferrocl_spmd::{self as spmd, Keeping, Lanes, Leeway, Polling, Why};

use super::{Functions, Pipeline, choose_target};
use crate::failure::Failure;
use crate::switches::Freedom;
use crate::variant::key::Tier;
use crate::variant::probe::Stage;
use crate::variant::records::name_records;

/// Functions that are ready to be widened.
pub(super) struct Way {
    pub(super) functions: Functions,
    pub(super) choice: spmd::Choice,
    /// Whether work-items may wait for each other.
    pub(super) waits: bool,
}

impl Pipeline<'_, '_, '_> {
    /// Optimises the functions with the vectors kept that their outline suggests. Hot code may try others
    /// too, and takes them if they look much better.
    pub(super) fn best_way(
        &mut self,
        functions: Functions,
        isolated: &Table<FuncId, bool>,
    ) -> Result<Way, Failure> {
        /// What another way's cost must be, as a share. Whole registers are seldom beaten.
        const MARGIN: f32 = 0.9;
        const AGAINST_OWN: f32 = 0.7;
        let (class, start) = (&self.key.class, self.facts);
        let (kernel, lanes) =
            (&functions[FuncId::new(functions.len() - 1)], start.target.register_lanes());
        let has_lanes = self.checker.allows(Freedom::Lanes);
        let forced = class.sub_group.or(self.kernel.program.settings.width);
        let prefers_own = || class.widest < 4 || spmd::prefers_own_vectors(kernel, lanes);
        let keeps_own = has_lanes && forced.map_or_else(prefers_own, |width| width == 1);
        let is_free = has_lanes
            && self.key.tier == Tier::Hot
            && start.target.is_wide()
            && functions.len() == 1
            && self.checker.allows(Freedom::Pair);
        let own = Kept(keeps_own.then_some(lanes));
        // At a width of 1 all is paired that can be.
        let halves =
            [spmd::OCTETS, spmd::QUADS].into_iter().filter(|_| is_free && forced == Some(1));
        let count = |&kept: &Kept| spmd::count_halves(kernel, kept);
        let first = halves
            .filter(|it| count(it) > 0)
            .max_by_key(count)
            .map_or(Keeping::Alone(own), Keeping::Paired);
        let tries =
            is_free && forced.is_none() && class.widest >= 4 && !self.kernel.summary.may_wait;
        let most = choose_target(self.kernel, self.key).register_bytes;
        let others = if tries { spmd::other_ways(kernel, own, most) } else { Vec::new() };
        let others: Vec<_> = others.into_iter().map(|kept| (kept, functions.clone())).collect();

        let mut best = self.optimise(functions, isolated, first, true)?;
        for (kept, functions) in others {
            let chosen = mem::replace(&mut self.facts, start);
            let mut other = self.optimise(functions, isolated, kept, false)?;
            let share = other.choice.cost / best.choice.cost;
            let (kept, is_alike) =
                (best.choice.lanes.kept, best.choice.lanes.kept == other.choice.lanes.kept);
            if share < if kept.0.is_some() && !is_alike { AGAINST_OWN } else { MARGIN } {
                mem::swap(&mut best, &mut other);
            } else {
                self.facts = chosen;
            }
            let (lanes, time) = (other.choice.lanes, share.max(1.0 / share));
            let why = match is_alike {
                true => Why::Otherwise(best.choice.lanes.neighbours == 1, time),
                false => Why::Instead(lanes.kept, time),
            };
            best.choice.reasons.push(spmd::Reason { loc: Loc::default(), why });
        }
        self.checker.kept.set(self.facts.kept);
        self.checker.target.set(Some(self.facts.target));
        Ok(best)
    }

    /// Runs the last passes on the code of one work-item, and chooses how work-items go into lanes.
    fn optimise(
        &mut self,
        mut own: Functions,
        isolated: &Table<FuncId, bool>,
        keeping: Keeping,
        is_shown: bool,
    ) -> Result<Way, Failure> {
        let (key, class, checker, functions) = (self.key, &self.key.class, self.checker, &mut own);
        let root = FuncId::new(functions.len() - 1);
        let (is_hot, has_lanes) = (key.tier == Tier::Hot, checker.allows(Freedom::Lanes));
        let forced = class.sub_group.or(self.kernel.program.settings.width);
        let (Keeping::Alone(kept) | Keeping::Paired(kept)) = keeping;
        match keeping {
            Keeping::Paired(spmd::QUADS) => self.facts.target = self.facts.target.on_256_bits(),
            Keeping::Paired(_) => self.facts.target = choose_target(self.kernel, key),
            Keeping::Alone(_) => {}
        }
        self.facts.kept = kept;
        checker.kept.set(kept);

        let distinct_params = key.assumed.distinct && checker.allows(Freedom::Specialise);
        let large_outputs = class.large_outputs;
        let facts =
            Facts { isolated: Some(isolated), distinct_params, large_outputs, ..self.facts };
        for id in functions.ids() {
            checker.turn_to(id);
            optimise(
                &mut functions[id],
                if id == root { facts } else { facts.for_callee() },
                is_hot,
            );
        }
        let facts = Facts { form: Form::Scalarised, ..facts };
        let improves_atomics = is_hot && self.kernel.summary.has_atomics;
        if improves_atomics && spmd::RETRIES.run(&mut functions[root], &facts) {
            opt::clean(&mut functions[root], &facts);
        }
        let waits = self.kernel.summary.may_wait
            && Polling::of(functions).add_yields(&mut functions[root], &facts);
        if improves_atomics {
            spmd::PEEK.run(&mut functions[root], &facts);
        }
        if self.kernel.program.settings.describes && key.tier.is_plain() {
            functions.values_mut().for_each(name_records);
        }
        let is_crowded =
            functions.values_mut().map(opt::spill_if_crowded).fold(false, |a, b| a | b);
        self.facts.form = Form::Scalarised;
        if is_shown {
            self.passed(Stage::Optimise, functions)?;
        }
        checker.end_trace();

        let causes = [(!has_lanes, Why::Plain), (waits, Why::Waits), (is_crowded, Why::Crowded)];
        let scalar = causes.into_iter().find(|(holds, _)| *holds).map(|(_, why)| (1, why));
        let in_sub_groups = class.sub_group.map(|width| (width, Why::SubGroups));
        let (dim, as_one_row) = (class.dim, class.as_one_row);
        let is_free = class.sub_group.is_none();
        let leeway = Leeway {
            lanes: Lanes { dim, as_one_row, kept, ..Lanes::SCALAR },
            pairs: matches!(keeping, Keeping::Paired(_)),
            width: in_sub_groups.or(scalar).or(forced.map(|width| (width, Why::Forced))),
            widest: class.widest,
            multiples: class.multiples,
            is_aligned: class.is_aligned,
            is_few: key.assumed.is_few,
            has_long_rows: key.assumed.has_long_rows,
            is_hot: is_hot && scalar.is_none(),
            strips: is_free && checker.allows(Freedom::Strip),
            splits: is_free && checker.allows(Freedom::Split),
            joins: checker.allows(Freedom::Join),
            interleaves: is_free && checker.allows(Freedom::Interleave),
        };
        let choice = spmd::choose(functions, &facts, &leeway);
        if leeway.is_hot {
            checker.border("choose", functions, Form::Scalarised)?;
        }
        Ok(Way { functions: own, choice, waits })
    }
}

fn optimise(func: &mut Function, facts: Facts<'_>, is_hot: bool) {
    const ROUNDS: usize = 3;
    if is_hot && facts.kept.0.is_none() {
        PACK.run(func, &facts);
    }
    SCALARISE.run(func, &facts);
    let facts = &Facts { form: Form::Scalarised, ..facts };
    opt::expand_switches(func);
    opt::clean(func, facts);
    FORWARD.run(func, facts);
    DEAD.run(func, facts);
    for _ in 0..ROUNDS {
        let changed = FLATTEN.run(func, facts);
        opt::clean(func, facts);
        if !changed {
            break;
        }
    }
    HOIST.run(func, facts);
    if is_hot {
        REGISTERS.run(func, facts);
        STREAM.run(func, facts);
    }
}
