//! The callbacks that tell the application that an object is gone.

use super::Signals;
use super::sync::Lock;

/// Callbacks that run, last first, on the thread that drops their object.
#[derive(Default)]
pub(crate) struct Destructors(Lock<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        let signals = Signals::of_caller();
        self.0.lock().push(Box::new(move || signals.call(callback)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}
