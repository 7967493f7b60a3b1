//! A kernel's last launch, kept in case the next is the same.
//!
//! Checking the sizes, choosing the code and laying out the arguments costs several times what it
//! costs to run a small launch, and loops repeat theirs.

use std::ptr;
use std::sync::Arc;

use ferrocl_compile::{Arg, Kernel as Code, Launch, Watch};

use super::Lack;
use crate::scheduler::BRIEF;
use crate::{Device, Result, WorkSize};

/// How often a launch is used again before it is made anew, to pick up better code.
const REUSES: u32 = 63;

/// A kernel whose launches differ keeps only one in this many, as keeping has its cost too.
const SAMPLING: u32 = 8;

#[derive(Clone, Default)]
pub(crate) struct Recent {
    kept: Option<Kept>,
    values: Vec<Arg>,
    /// How many launches have been made since one was used again.
    misses: u32,
}

#[derive(Clone)]
struct Kept {
    launch: Arc<Launch>,
    /// The address of the code, which the launch keeps alive, and the number of threads.
    target: [usize; 2],
    size: WorkSize,
    uses_left: u32,
}

impl Recent {
    /// Does what [`super::prepare`] does, unless that was just done.
    #[inline]
    pub fn prepare(
        &mut self,
        device: &Device,
        code: &Arc<Code>,
        size: &WorkSize,
        values: &[Arg],
        watch: Option<Watch>,
        lack: &mut Option<Lack>,
    ) -> Result<Option<Arc<Launch>>> {
        let target = [ptr::from_ref::<Code>(code).addr(), device.compute_units()];
        if let Some(kept) = &mut self.kept
            && kept.uses_left > 0
            && kept.target == target
            && self.values == values
            && is_same(&kept.size, size)
        {
            kept.uses_left -= 1;
            self.misses = 0;
            return Ok(Some(kept.launch.clone()));
        }
        let may_keep = watch.is_none() && self.misses.is_multiple_of(SAMPLING);
        self.misses = self.misses.wrapping_add(1);
        let launch = super::prepare(device, code, size, values, watch, lack)?.map(Arc::new);
        if let Some(launch) = launch.as_ref().filter(|it| may_keep && is_worth_sharing(code, it)) {
            let (launch, size) = (launch.clone(), *size);
            self.kept = Some(Kept { launch, target, size, uses_left: REUSES });
            values.clone_into(&mut self.values);
        }
        Ok(launch)
    }
}

fn is_same(a: &WorkSize, b: &WorkSize) -> bool {
    let WorkSize { dims, offset, global, local } = a;
    *dims == b.dims && *global == b.global && *local == b.local && *offset == b.offset
}

/// Whether a launch is small, and gathers nothing while it runs. One that prints has no time bound.
fn is_worth_sharing(code: &Code, launch: &Launch) -> bool {
    launch.time_bound().is_some_and(|time| time <= BRIEF) && !code.enqueues()
}
