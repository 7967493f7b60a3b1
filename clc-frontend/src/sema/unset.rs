//! Finds private scalars and vectors that are read before anything can have set them.
//!
//! It follows the text, and not the flow. A variable's first use must be a read. If a loop or a
//! label could bring a later assignment before that read, all assignments must also depend on the
//! variable, as `sum += x` does. So it is silent whenever some path may be right.

use std::collections::BTreeMap;

use super::Sema;
use super::tree::{Kind, Node};
use crate::syntax::ast::{At, Name};
use crate::warning::Warning;

/// The variables of one function that are still in doubt.
#[derive(Default)]
pub struct Unset {
    variables: BTreeMap<usize, Variable>,
    /// The loops around the code being checked.
    pub loops: usize,
    pub has_labels: bool,
    /// Counts full expressions.
    pub expression: usize,
}

struct Variable {
    name: Name,
    loops: usize,
    /// The first read, and whether a later assignment could come before it.
    read: Option<(At, bool)>,
    /// The last full expression that read it.
    read_in: Option<usize>,
}

impl Unset {
    pub fn declare(&mut self, local: usize, name: Name) {
        self.variables
            .insert(local, Variable { name, loops: self.loops, read: None, read_in: None });
    }

    /// Notes that a place is assigned to, or has its address taken.
    pub fn set(&mut self, place: Node<'_>, is_assignment: bool) {
        let Some(local) = local_of(place) else { return };
        let is_cleared = self.variables.get(&local).is_some_and(|variable| match variable.read {
            None => true,
            Some((_, may_follow)) => {
                may_follow && !(is_assignment && variable.read_in == Some(self.expression))
            }
        });
        if is_cleared {
            self.variables.remove(&local);
        }
    }

    fn read(&mut self, place: Node<'_>) {
        if let Some(variable) = local_of(place).and_then(|local| self.variables.get_mut(&local)) {
            variable.read.get_or_insert((place.at, self.loops > variable.loops || self.has_labels));
            variable.read_in = Some(self.expression);
        }
    }
}

fn local_of(place: Node<'_>) -> Option<usize> {
    match place.kind {
        Kind::Local(local) => Some(local),
        Kind::Swizzle(vector, _) => local_of(vector),
        _ => None,
    }
}

impl<'a> Sema<'a, '_> {
    pub(super) fn note_read(&mut self, place: Node<'a>) {
        if !self.is_dead {
            self.frame.unset.read(place);
        }
    }

    /// Warns of what the function that has just ended has left in doubt.
    pub(super) fn check_unset(&mut self) {
        for variable in std::mem::take(&mut self.frame.unset.variables).into_values() {
            if let Some((at, _)) = variable.read {
                let text =
                    format!("`{}` is used before it is set", self.text(variable.name.symbol));
                self.warn(Warning::Uninitialised, at, text);
            }
        }
    }
}
