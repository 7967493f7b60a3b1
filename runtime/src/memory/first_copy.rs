//! The copy of a new object's first contents. It has a stream of its own, so that a large one can use
//! every core.

#![expect(unsafe_code)]

use std::sync::Arc;

use super::{Memory, View};
use crate::graph::{Ending, Graph, Owner, Stream, Work};
use crate::scheduler::{Claims, Needs};
use crate::storage::Transfer;
use crate::{Context, Error, Event, Mode, Order, Request, Result};

struct FirstCopy(Transfer);

struct Errand {
    context: Arc<Context>,
    stream: Stream,
}

impl Memory {
    /// Copies into one of its views, and waits for that.
    pub(super) fn initialise(&self, source: View, target: View) -> Result<()> {
        let (copy, context) = (FirstCopy(source.copy_to(&target)?), self.context.clone());
        let width = context.devices()[0].compute_units();
        let stream = Stream::new(context.runtime().graph().clone(), width, Mode::default());
        let errand = Arc::new(Errand { context, stream });
        let request = Request { label: 0, waits: &[], order: Order::Free, blocking: true };
        let event = errand.stream.enqueue(errand.clone(), Box::new(copy), request);
        event.wait().map_err(|_| Error::OutOfResources)
    }
}

impl Work for FirstCopy {
    fn needs(&self) -> Needs {
        self.0.needs()
    }

    fn run(&self, _: &Event, claims: Claims<'_>) -> std::result::Result<(), &'static str> {
        // SAFETY: `initialise` holds both views until the copy has ended.
        claims.for_each(|units| unsafe { self.0.run(units) });
        Ok(())
    }

    fn end(self: Box<Self>, has_failed: bool) -> Ending {
        Ending::plain(has_failed)
    }
}

impl Owner for Errand {
    fn graph(&self) -> &Graph {
        self.stream.graph()
    }

    fn stream(&self) -> Option<&Stream> {
        Some(&self.stream)
    }

    fn complain(&self, reason: &str) {
        self.context.notify(reason);
    }
}
