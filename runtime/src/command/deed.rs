//! Says what a command does, for the check of races between commands.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use ferrocl_check::{Touch, Usage};

use super::{Action, Command};
use crate::history::{Deed, EVERYWHERE, Loan, Seal};
use crate::storage::Region;
use crate::{Context, Kind, MapAccess, Trace};

const FROM_HOST: &str = "a write from the host";
const TO_HOST: &str = "a read by the host";

impl Command {
    /// A kernel leaves its footprint only if commands can race yet.
    pub(crate) fn deed(
        &mut self,
        context: &Arc<Context>,
        is_concurrent: bool,
        blocks: bool,
    ) -> Deed {
        let mut deed = self.describe(context, is_concurrent, blocks);
        if context.checks().has(Kind::Mapped) {
            self.seal_host_memory(&mut deed);
            deed.misuse = self.misuse_of_map(&deed);
        }
        if let (Some(loan), Action::Transfer(transfer)) = (&deed.loan, &mut self.action) {
            loan.detour().inspect(|&start| transfer.redirect(start));
            self.notes.get_or_insert_default().loan = Some(loan.clone());
        }
        let life = Arc::downgrade(&self.notes.get_or_insert_default().life);
        Deed { trace: (!deed.reach.is_empty()).then(Trace::here), life, ..deed }
    }

    /// A seal is of use only if nothing is to be written to its memory after the command has ended.
    fn seal_host_memory(&mut self, deed: &mut Deed) {
        let monitor = match &self.action {
            Action::Kernel { launch, .. } => launch.monitor(),
            _ => None,
        };
        let is_map = self.notes.as_ref().is_some_and(|notes| notes.mapping.is_some());
        let is_alone = !(is_map || deed.writes_host || deed.extent.contains(&EVERYWHERE));
        for memory in self.operands.iter().filter(|memory| memory.is_of_host()) {
            let bytes = span(Region::run(memory.address(), memory.size()));
            if monitor.is_some_and(|monitor| monitor.reads(bytes.start)) {
                deed.host_inputs.push(bytes.clone());
            }
            if is_alone && memory.mapped_access() != Some(MapAccess::Write) {
                // A read that is held back from there must arrive first.
                deed.extent.push(bytes.clone());
                deed.seals.push(Seal::of_object(bytes));
                self.notes.get_or_insert_default().seals.clone_from(&deed.seals);
            }
        }
    }

    /// What is wrong, if it is a transfer that uses what the host has mapped.
    fn misuse_of_map(&self, deed: &Deed) -> Option<String> {
        let is_map = self.notes.as_ref().is_some_and(|notes| notes.mapping.is_some());
        let Action::Transfer(transfer) = &self.action else { return None };
        let (source, target) = transfer.regions();
        let is_mapped = |region: &Region, writes: bool| {
            let mut objects = self.operands.iter().filter(|it| !it.is_shared() && !is_map);
            objects.any(|it| it.is_mapped(region, writes))
        };
        // The host's side may be a map, of the same object too.
        let (source, target) = (
            source.filter(|_| deed.what != FROM_HOST),
            Some(target).filter(|_| deed.what != TO_HOST),
        );
        let purpose = match source.iter().chain(&target).any(|it| is_mapped(it, true)) {
            true => "writing",
            false => target.filter(|it| is_mapped(it, false)).map(|_| "reading")?,
        };
        Some(format!("{} uses memory that the host has mapped for {purpose}", deed.what))
    }

    /// Notes that it frees the shared memory at these addresses.
    pub fn freeing(mut self, context: &Context, addresses: &[usize]) -> Command {
        if context.history.is_some() {
            let extents = addresses.iter().filter_map(|&address| context.svm_extent(address));
            let freed = extents.map(|bytes| bytes.start as u64..bytes.end as u64).collect();
            self.notes.get_or_insert_default().freed = freed;
        }
        self
    }

    /// Makes it stand for all the commands of a command buffer.
    pub(crate) fn with_steps(mut self, steps: Vec<(Deed, Vec<u32>)>) -> Command {
        self.notes.get_or_insert_default().steps = steps;
        self
    }

    pub(crate) fn take_steps(&mut self) -> Vec<(Deed, Vec<u32>)> {
        self.notes.as_mut().map_or_else(Vec::new, |notes| mem::take(&mut notes.steps))
    }

    fn describe(&self, context: &Arc<Context>, is_concurrent: bool, blocks: bool) -> Deed {
        if let Some((region, writes)) = self.notes.as_ref().and_then(|notes| notes.mapping) {
            let usage = if writes { Usage::Write } else { Usage::Read };
            return Deed {
                what: "a map",
                reach: touches(region, usage).collect(),
                extent: vec![span(region)],
                ..Deed::default()
            };
        }
        match &self.action {
            Action::Nothing => Deed::default(),
            Action::Native(_) => {
                let freed = self.notes.iter().flat_map(|notes| notes.freed.clone());
                Deed { extent: vec![EVERYWHERE], ..Deed::of_free("a command", freed) }
            }
            Action::Kernel { launch, .. } => {
                launch.monitor().map_or_else(Deed::default, |it| Deed {
                    kernel: Some(launch.name().to_owned()),
                    reach: it.reach(),
                    extent: it
                        .extent()
                        .filter(|_| self.family.is_none())
                        .unwrap_or(vec![EVERYWHERE]),
                    footprint: is_concurrent.then(|| it.footprint()),
                    strays: is_concurrent && it.strays(),
                    ..Deed::default()
                })
            }
            Action::Transfer(transfer) => {
                let (source, target) = transfer.regions();
                let is_of_host = |region: &Region| {
                    let mut objects = self.operands.iter();
                    !objects.any(|it| {
                        (it.address()..it.address() + it.size()).contains(&region.start())
                    }) && context.memory_at(region.start()).is_none()
                };
                let (from_host, to_host) = (source.map(|it| is_of_host(&it)), is_of_host(&target));
                let what = match (from_host, to_host) {
                    (None, _) => "a fill",
                    (Some(true), false) => FROM_HOST,
                    (Some(false), true) => TO_HOST,
                    _ => "a copy",
                };
                let read: Vec<_> =
                    source.into_iter().flat_map(|it| touches(it, Usage::Read)).collect();
                let written: Vec<_> = touches(target, Usage::Write).collect();
                let lent = match (from_host, to_host, &read[..], &written[..]) {
                    (Some(true), _, [only], _) => Some((only, false)),
                    (Some(false), true, _, [only]) => Some((only, true)),
                    _ => None,
                };
                let loan = lent.filter(|_| !blocks);
                let loan =
                    loan.map(|(it, is_filled)| Loan::new(it.bytes.clone(), is_filled).into());
                let reach = [read, written].concat();
                let extent = source.into_iter().chain([target]).map(span).collect();
                Deed { what, reach, extent, loan, writes_host: to_host, ..Deed::default() }
            }
        }
    }
}

pub(super) fn span(region: Region) -> Range<u64> {
    region.start() as u64..(region.start() + region.span()) as u64
}

fn touches(region: Region, usage: Usage) -> impl Iterator<Item = Touch> {
    let rows = region.rows().take(Touch::MOST);
    rows.map(move |row| Touch { bytes: row.start as u64..row.end as u64, usage, name: None })
}
