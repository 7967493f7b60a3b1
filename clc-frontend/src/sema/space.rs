//! Address spaces: which one a pointer gets, and the functions that ask for a generic pointer's.

use ferrocl_ir::{Op, Space};

use super::convert::is_null;
use super::tree::Node;
use super::types::{Qualifiers, Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::options::GENERIC_SPACE;
use crate::syntax::ast::At;

/// Whether a pointer into `inner` may be used as one into `outer`.
pub fn encloses(outer: Space, inner: Space) -> bool {
    outer == inner || (outer == Space::Generic && inner != Space::Constant)
}

/// `to_global` and its kin.
#[derive(Clone, Copy)]
pub enum SpaceQuery {
    To(Space),
    Fence,
}

impl SpaceQuery {
    pub fn find(name: &str) -> Option<SpaceQuery> {
        Some(match name {
            "to_global" => SpaceQuery::To(Space::Global),
            "to_local" => SpaceQuery::To(Space::Local),
            "to_private" => SpaceQuery::To(Space::Private),
            "get_fence" => SpaceQuery::Fence,
            _ => return None,
        })
    }
}

impl<'a> Sema<'a, '_> {
    pub(super) fn in_space(&self, ty: Ty<'a>, space: Space) -> Ty<'a> {
        self.qualified(ty, Qualifiers { space: Some(space), ..Qualifiers::default() })
    }

    /// The type that a declarator's `*` makes.
    pub(super) fn declared_pointer_to(&self, pointee: Ty<'a>) -> Ty<'a> {
        let options = self.input.options;
        let is_generic = pointee.qualifiers.space.is_none()
            && !options.library
            && options.has_since_2(GENERIC_SPACE);
        self.pointer_to(if is_generic { self.in_space(pointee, Space::Generic) } else { pointee })
    }

    /// The same pointer, as one into `space`.
    pub(super) fn moved_to_space(&self, pointer: Node<'a>, space: Space) -> Node<'a> {
        match pointer.ty.pointee().filter(|pointee| pointee.space() != space) {
            Some(pointee) => {
                self.reinterpret(pointer, self.pointer_to(self.in_space(pointee, space)))
            }
            None => pointer,
        }
    }

    pub(super) fn space_query(
        &mut self,
        query: SpaceQuery,
        args: &[Node<'a>],
        at: At,
    ) -> Checked<Node<'a>> {
        self.require(GENERIC_SPACE, "generic pointers", at)?;
        let &[mut pointer] = args else { return self.wrong_count(at) };
        if is_null(pointer) {
            pointer = self.constant(at, self.pointer_to(Type::VOID), 0);
        }
        if !pointer.ty.pointee().is_some_and(|to| encloses(Space::Generic, to.space())) {
            let text = format!("expected a generic pointer, found `{}`", pointer.ty);
            return self.error(pointer.at, text);
        }
        let pointer = self.moved_to_space(pointer, Space::Generic);
        let (tested, space, yes, no) = match query {
            SpaceQuery::To(space) => {
                let [first, again] = self.saved(pointer);
                let named = self.moved_to_space(again, space);
                (first, space, named, self.constant(at, named.ty, 0))
            }
            SpaceQuery::Fence => {
                // `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE`
                let [local, global] =
                    [1, 2].map(|flag| self.constant(at, Type::number(Number::UInt, 1), flag));
                (pointer, Space::Local, local, global)
            }
        };
        let test = self.op(at, Type::BOOL, Op::InSpace(space), &[tested]);
        Ok(self.op(at, yes.ty, Op::Select, &[test, yes, no]))
    }
}
