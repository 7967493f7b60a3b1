//! Watches the pipeline, and keeps what a person wants to see.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ferrocl_codegen::Listing;
use ferrocl_ir::cfg::Cfg;
use ferrocl_ir::{Form, Function, Kept, Loc, Op};
use ferrocl_opt::Loops;
use ferrocl_spmd::{Copies, Lanes, Reason};

use super::pipeline::Functions;
use crate::Backend;
use crate::executable::Program;

/// What [`crate::Kernel::inspect`] shows. It is for people, and its form may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// The IR after each stage.
    Stages,
    /// Cranelift IR, if that is the back end.
    Clif,
    /// Assembly.
    Assembly,
    /// The time that each stage took.
    Times,
    /// The width, and by source line what stands in the way of fast vector code.
    Report,
}

/// A step of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Adapt,
    Inline,
    Optimise,
    Widen,
    Cut,
    Speculate,
    Legalise,
    Schedule,
    Emit,
}

impl Stage {
    /// The form that it gives. It takes that of the stage before.
    pub(super) fn gives(self) -> Form {
        match self {
            Stage::Adapt => Form::Linked,
            Stage::Inline => Form::Inlined,
            Stage::Optimise => Form::Scalarised,
            Stage::Widen => Form::Widened,
            Stage::Cut | Stage::Speculate => Form::Bound,
            Stage::Legalise | Stage::Schedule | Stage::Emit => Form::Legal,
        }
    }
}

pub(super) struct Probe<'a> {
    program: &'a Program,
    view: Option<View>,
    text: String,
    listing: Listing,
    remarks: BTreeMap<(u16, u32), BTreeMap<&'static str, u32>>,
    times: Vec<(Stage, Duration)>,
    since: Instant,
}

impl<'a> Probe<'a> {
    pub(super) fn new(program: &'a Program, view: Option<View>) -> Probe<'a> {
        let (text, listing, remarks, times) = Default::default();
        Probe { program, view, text, listing, remarks, times, since: Instant::now() }
    }

    pub(super) fn passed(&mut self, stage: Stage, functions: &Functions) {
        self.times.push((stage, self.since.elapsed()));
        for func in functions.values() {
            match self.view {
                Some(View::Stages) => self.text += &format!("; after {stage:?}\n{func}\n"),
                Some(View::Report) if stage == Stage::Widen => self.remark_on(func),
                _ => {}
            }
        }
        self.since = Instant::now();
    }

    pub(super) fn chose(&mut self, lanes: Lanes, is_wide: bool, reasons: Vec<Reason>) {
        if self.view == Some(View::Report) {
            let backend = if is_wide { Backend::Wide } else { Backend::Cranelift };
            let manner = match lanes {
                Lanes { passes: passes @ 2.., .. } => {
                    format!("one work-item at a time, {passes} passes of its loops at a time")
                }
                Lanes { neighbours: count @ 2.., dim, .. } => {
                    format!(
                        "{count} work-items at a time along dimension {dim}, on their own vectors"
                    )
                }
                Lanes { kept: Kept(Some(_)), .. } => {
                    "one work-item at a time, on its own vectors".to_owned()
                }
                Lanes { width: 1, .. } => "one work-item at a time".to_owned(),
                Lanes { width, dim, .. } => {
                    format!("{width} work-items at a time along dimension {dim}")
                }
            };
            self.text += &format!("{backend:?} back end, {manner}\n");
            if let Copies { count: count @ 2.., dim } = lanes.copies {
                self.text += &format!("{count} of those interleaved along dimension {dim}\n");
            }
            for Reason { loc, why } in reasons {
                if loc.line > 0 {
                    let file = &self.program.module.files[usize::from(loc.file)];
                    self.text += &format!("{file}:{}: ", loc.line);
                }
                self.text += &format!("{why}\n");
            }
        }
    }

    /// Where a back end is to describe its work, if anybody asks.
    pub(super) fn listing(&mut self) -> Option<&mut Listing> {
        matches!(self.view?, View::Clif | View::Assembly | View::Report)
            .then_some(&mut self.listing)
    }

    fn remark(&mut self, loc: Loc, remark: &'static str) {
        if loc.line > 0 {
            *self.remarks.entry((loc.file, loc.line)).or_default().entry(remark).or_default() += 1;
        }
    }

    fn remark_on(&mut self, func: &Function) {
        let cfg = Cfg::new(func);
        let loops = Loops::new(func, &cfg);
        for &block in &cfg.order {
            for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
                let leaves = |index| {
                    func[block].term.edges().iter().any(|edge| !loops.contains(index, edge.to))
                };
                match inst.op {
                    Op::Gather(..) => self.remark(inst.loc, "gather"),
                    Op::Scatter(..) => self.remark(inst.loc, "scatter"),
                    Op::Any if loops.of(block).is_some_and(leaves) => {
                        self.remark(inst.loc, "divergent loop")
                    }
                    _ => {}
                }
            }
        }
    }

    /// The text of the view.
    pub(super) fn finish(mut self) -> String {
        match self.view {
            Some(View::Clif) => return self.listing.clif,
            Some(View::Assembly) => return self.listing.assembly,
            Some(View::Times) => {
                for (stage, time) in &self.times {
                    self.text += &format!("{:>9.3} ms  {stage:?}\n", time.as_secs_f64() * 1e3);
                }
            }
            _ => {
                for loc in std::mem::take(&mut self.listing.spills) {
                    self.remark(loc, "spill");
                }
                for (&(file, line), remarks) in &self.remarks {
                    let counted: Vec<_> =
                        remarks.iter().map(|(what, count)| format!("{what} x{count}")).collect();
                    let file = &self.program.module.files[usize::from(file)];
                    self.text += &format!("{file}:{line}: {}\n", counted.join(", "));
                }
            }
        }
        self.text
    }
}
