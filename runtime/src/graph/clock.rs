//! The times of a command that is profiled.

use crate::system;

/// When a command was enqueued, started and ended, by [`crate::now`].
#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// When it was enqueued.
    pub queued: u64,
    /// When it started.
    pub start: u64,
    /// When it ended.
    pub end: u64,
}

type Capture = Box<dyn Fn([u64; 2]) + Send>;

/// A time is 0 until it has come.
pub(super) struct Clock {
    pub times: Times,
    /// When its children had ended too.
    pub completed: u64,
    capture: Option<Capture>,
}

impl Clock {
    pub fn new() -> Box<Clock> {
        let times = Times { queued: system::now(), start: 0, end: 0 };
        Box::new(Clock { times, completed: 0, capture: None })
    }

    /// The clock of a command that started when it was enqueued, and has just ended.
    pub fn since(start: u64) -> Box<Clock> {
        let times = Times { queued: start, start, end: system::now() };
        Box::new(Clock { times, completed: times.end, capture: None })
    }

    pub fn start(&mut self) {
        self.times.start = system::now();
    }

    pub fn end(&mut self) {
        self.times.end = system::now();
    }

    /// A command with no work starts only now, and one with no children ends only now.
    pub fn complete(&mut self) {
        self.completed = system::now();
        for time in [&mut self.times.start, &mut self.times.end] {
            if *time == 0 {
                *time = self.completed;
            }
        }
        self.deliver();
    }

    /// Gives the durations to `capture`, now or when the command completes.
    pub fn capture(&mut self, capture: Capture) {
        self.capture = Some(capture);
        self.deliver();
    }

    fn deliver(&self) {
        if let Some(capture) = self.capture.as_ref().filter(|_| self.completed != 0) {
            capture([self.times.end, self.completed].map(|time| time - self.times.start));
        }
    }
}
