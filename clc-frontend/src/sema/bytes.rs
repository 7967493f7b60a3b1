//! `__builtin_memcpy`, `__builtin_memmove` and `__builtin_memset`, between any address spaces.

use ferrocl_ir::{Binary, Cond, Mem, Op, Space};

use super::tree::{Init, Kind, Node, Stmt};
use super::types::Type;
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::limits;
use crate::syntax::ast::At;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Copy,
    Move,
    Set,
}

impl<'a> Sema<'a, '_> {
    pub(super) fn transfer(
        &mut self,
        transfer: Transfer,
        [to, from, count]: [Node<'a>; 3],
        at: At,
    ) -> Checked<Node<'a>> {
        let to = self.byte_pointer(to)?;
        let space = to.ty.pointee().map_or(Space::Private, Type::space);
        if space == Space::Constant {
            return self.error(to.at, "cannot write to `constant` memory");
        }
        let from = match transfer {
            Transfer::Set => self.coerce(from, Type::number(Number::UChar, 1), from.at)?,
            Transfer::Copy | Transfer::Move => self.byte_pointer(from)?,
        };
        let count = self.assignable(count, Type::SIZE)?;
        self.sharing([to, from, count], |sema, [to, from, count]| {
            let whole = |op, args: &[Node<'a>]| {
                sema.node(
                    at,
                    Type::VOID,
                    Kind::Op { op, args: sema.slice(args), first: 0, no_wrap: false },
                )
            };
            let work = match (transfer, count.lane(0)) {
                (Transfer::Copy, Some(size @ 1..=limits::TYPE_BYTES)) => {
                    whole(Op::Copy(size, Mem::aligned(1)), &[to, from])
                }
                (Transfer::Set, Some(size @ 1..=limits::TYPE_BYTES)) if from.lane(0) == Some(0) => {
                    whole(Op::Zero(size, Mem::aligned(1)), &[to])
                }
                _ => sema.byte_loop(transfer, [to, from, count], at)?,
            };
            let result = sema.retyped(to, sema.pointer_to(sema.in_space(Type::VOID, space)));
            Ok(sema.node(at, result.ty, Kind::Comma(work, result)))
        })
    }

    fn byte_pointer(&mut self, pointer: Node<'a>) -> Checked<Node<'a>> {
        let space = self.deref(pointer, pointer.at)?.ty.space();
        let byte = self.in_space(Type::number(Number::UChar, 1), space);
        Ok(self.retyped(pointer, self.pointer_to(byte)))
    }

    fn byte_loop(
        &mut self,
        transfer: Transfer,
        [to, from, count]: [Node<'a>; 3],
        at: At,
    ) -> Checked<Node<'a>> {
        let local = self.add_local(Type::SIZE);
        let done = self.load(self.local(local, at))?;
        let [zero, one] = [0, 1].map(|bits| self.constant(at, Type::SIZE, bits));
        let next = self.op(at, Type::SIZE, Op::Binary(Binary::Add), &[done, one]);
        let mut index = done;
        if transfer == Transfer::Move {
            let ends = [from, to].map(|end| self.reinterpret(end, Type::SIZE));
            let is_backward = self.op(at, Type::BOOL, Op::Cmp(Cond::LtU), &ends);
            let from_end = self.op(at, Type::SIZE, Op::Binary(Binary::Sub), &[count, next]);
            index = self.op(at, Type::SIZE, Op::Select, &[is_backward, from_end, done]);
        }
        let byte = match transfer {
            Transfer::Set => from,
            Transfer::Copy | Transfer::Move => {
                let source = self.subscript(from, index, at)?;
                self.load(source)?
            }
        };
        let target = self.subscript(to, index, at)?;
        let [top, inside, end] = [(); 3].map(|()| self.frame.label());
        let statements = [
            Stmt::Declare(local, Init::Value(zero)),
            Stmt::Label(top),
            Stmt::Branch(self.op(at, Type::BOOL, Op::Cmp(Cond::LtU), &[done, count]), inside, end),
            Stmt::Label(inside),
            Stmt::Expr(self.assign(target, byte, at)?),
            Stmt::Expr(self.assign(self.local(local, at), next, at)?),
            Stmt::Goto(top),
            Stmt::Label(end),
        ];
        Ok(self.node(at, Type::VOID, Kind::Statements(self.slice(&statements), None)))
    }
}
