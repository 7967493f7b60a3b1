//! Sets of values that must be treated alike.

use ferrocl_ir::{Function, Table, Value};

/// A partition of a function's values, in which each starts alone.
pub struct Webs(Table<Value, Value>);

impl Webs {
    /// A set for each value.
    pub fn new(func: &Function) -> Webs {
        Webs(func.values.ids().collect())
    }

    /// The member that stands for a value's set.
    pub fn root(&mut self, mut value: Value) -> Value {
        while self.0[value] != value {
            self.0[value] = self.0[self.0[value]];
            value = self.0[value];
        }
        value
    }

    /// Makes one set of those of two values.
    pub fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
