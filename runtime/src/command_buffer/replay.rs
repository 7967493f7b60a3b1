//! One run of a command buffer.
//!
//! It has a single event. Each command, when it ends, readies the next, so that a run costs no
//! events and no trips through the queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::Step;
use crate::command::Sequel;
use crate::graph::Work;
use crate::history::History;
use crate::scheduler::mix;
use crate::{Command, Context, Device, Result};

/// The commands that are still to come.
pub(super) struct Replay {
    steps: Arc<Vec<Step>>,
    device: Arc<Device>,
    /// The order of the steps, if it is not that of their recording.
    order: Option<Vec<usize>>,
    done: usize,
    /// The command of each step, if those were needed early.
    readied: Vec<Option<Command>>,
}

impl Replay {
    pub fn new(steps: Arc<Vec<Step>>, device: Arc<Device>, out_of_order: bool) -> Box<Replay> {
        let seed = device.runtime().settings().seed;
        let order = seed.filter(|_| out_of_order).map(|seed| shuffled(&steps, seed));
        Box::new(Replay { steps, device, order, done: 0, readied: Vec::new() })
    }

    /// The first command, which carries the rest.
    pub fn start(self: Box<Self>) -> Result<Command> {
        Ok(self.next()?.unwrap_or_else(Command::nothing))
    }

    /// The same, where races are checked. Each command is readied now, to say what it does.
    pub fn start_checked(
        mut self: Box<Self>,
        context: &Arc<Context>,
        history: &History,
        out_of_order: bool,
    ) -> Result<Command> {
        let mut deeds = Vec::new();
        for (position, step) in (0u32..).zip(self.steps.iter()) {
            let mut command = step.command(&self.device)?;
            let waits = if out_of_order {
                step.waits.to_vec()
            } else {
                Vec::from_iter(position.checked_sub(1))
            };
            // The host lends no memory to one run alone.
            deeds.push((command.deed(context, history.is_concurrent(), true), waits));
            self.readied.push(Some(command));
        }
        Ok(self.start()?.with_steps(deeds))
    }
}

impl Sequel for Replay {
    fn next(mut self: Box<Self>) -> Result<Option<Command>> {
        while self.done < self.steps.len() {
            let index = self.order.as_ref().map_or(self.done, |order| order[self.done]);
            self.done += 1;
            let readied = self.readied.get_mut(index).and_then(Option::take);
            let command = readied.map_or_else(|| self.steps[index].command(&self.device), Ok)?;
            if command.needs().units > 0 {
                return Ok(Some(command.followed_by(self)));
            }
        }
        Ok(None)
    }
}

/// An order in which each step comes after those that it waits for.
fn shuffled(steps: &[Step], seed: u64) -> Vec<usize> {
    let mut successors = vec![Vec::new(); steps.len()];
    for (index, step) in steps.iter().enumerate() {
        step.waits.iter().for_each(|&wait| successors[wait as usize].push(index));
    }
    let entry = |index: usize| Reverse((mix(mix(seed) ^ index as u64), index));
    let mut blockers: Vec<usize> = steps.iter().map(|step| step.waits.len()).collect();
    let mut ready: BinaryHeap<_> =
        (0..steps.len()).filter(|&index| blockers[index] == 0).map(entry).collect();
    let mut order = Vec::with_capacity(steps.len());
    while let Some(Reverse((_, index))) = ready.pop() {
        order.push(index);
        for &successor in &successors[index] {
            blockers[successor] -= 1;
            if blockers[successor] == 0 {
                ready.push(entry(successor));
            }
        }
    }
    order
}
