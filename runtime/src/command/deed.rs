//! Says what a command does, for the check of races between commands.

use std::sync::Arc;

use ferrocl_check::{Touch, Usage};

use super::{Action, Command};
use crate::history::{Deed, Loan};
use crate::storage::Region;
use crate::{Context, Trace};

impl Command {
    /// A kernel leaves its footprint only if commands can race yet.
    pub(crate) fn deed(
        &mut self,
        context: &Arc<Context>,
        is_concurrent: bool,
        blocks: bool,
    ) -> Deed {
        let deed = self.describe(context, is_concurrent, blocks);
        self.loan.clone_from(&deed.loan);
        Deed { trace: (!deed.reach.is_empty()).then(Trace::here), ..deed }
    }

    fn describe(&self, context: &Arc<Context>, is_concurrent: bool, blocks: bool) -> Deed {
        if let Some(&(region, writes)) = self.mapping.as_deref() {
            let usage = if writes { Usage::Write } else { Usage::Read };
            return Deed {
                what: "a map",
                reach: touches(region, usage).collect(),
                ..Deed::default()
            };
        }
        match &self.action {
            Action::Nothing | Action::Native(_) => Deed::default(),
            Action::Kernel { launch, .. } => {
                launch.monitor().map_or_else(Deed::default, |it| Deed {
                    kernel: Some(launch.name().to_owned()),
                    reach: it.reach(),
                    footprint: is_concurrent.then(|| it.footprint()),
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
                    (Some(true), false) => "a write from the host",
                    (Some(false), true) => "a read by the host",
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
                Deed { what, reach, loan, writes_host: to_host, ..Deed::default() }
            }
        }
    }
}

fn touches(region: Region, usage: Usage) -> impl Iterator<Item = Touch> {
    let rows = region.rows().take(Touch::MOST);
    rows.map(move |row| Touch { bytes: row.start as u64..row.end as u64, usage, name: None })
}
