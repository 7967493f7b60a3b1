//! The name by which the application knows an object.

use std::sync::OnceLock;

/// Room in each object for its handle, so that a query can give back the very same one, and so
/// that the handle is retired when the object goes.
#[derive(Default)]
pub struct Identity(OnceLock<(usize, fn(usize))>);

impl Identity {
    /// The object's handle. The first call gets it from `issue`, and arranges for it to be passed
    /// to `retire` when the object is dropped.
    pub fn get_or_issue(&self, issue: impl FnOnce() -> usize, retire: fn(usize)) -> usize {
        self.0.get_or_init(|| (issue(), retire)).0
    }
}

impl Drop for Identity {
    fn drop(&mut self) {
        if let Some((handle, retire)) = self.0.take() {
            retire(handle);
        }
    }
}
