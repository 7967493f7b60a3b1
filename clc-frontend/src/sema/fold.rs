//! Makes the nodes of the checked tree, and evaluates constant expressions as they are made.

use ferrocl_ir::{Binary, Op, Promise, eval};
use smallvec::SmallVec;

use super::tree::{Expr, Kind, Node};
use super::types::{Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::syntax::ast::{self, At};

impl<'a> Sema<'a, '_> {
    pub(super) fn node(&self, at: At, ty: Ty<'a>, kind: Kind<'a>) -> Node<'a> {
        self.alloc(Expr { kind, ty, at })
    }

    pub(super) fn constant(&self, at: At, ty: Ty<'a>, bits: u64) -> Node<'a> {
        self.node(at, ty, Kind::Const(bits & ty.ir().scalar.ones()))
    }

    /// The same value as a type that is the same in the IR.
    pub(super) fn retyped(&self, value: Node<'a>, ty: Ty<'a>) -> Node<'a> {
        self.node(value.at, ty, value.kind)
    }

    pub(super) fn op(&self, at: At, ty: Ty<'a>, op: Op, args: &[Node<'a>]) -> Node<'a> {
        self.ordered_op(at, ty, op, args, 0)
    }

    /// An operation whose operand at `first` is evaluated before the others.
    pub(super) fn ordered_op(
        &self,
        at: At,
        ty: Ty<'a>,
        op: Op,
        args: &[Node<'a>],
        first: u8,
    ) -> Node<'a> {
        self.fold(at, ty, op, args).unwrap_or_else(|| {
            let no_wrap = matches!(op, Op::Binary(Binary::Add | Binary::Sub | Binary::Mul))
                && matches!(ty.shape(), Some((Number::Int | Number::Long, 1)));
            self.node(at, ty, Kind::Op { op, args: self.slice(args), first, no_wrap })
        })
    }

    /// A value, with what the language asks of it and of a constant. The library needs no checks.
    pub(super) fn promised(&self, promise: Promise, args: [Node<'a>; 2], at: At) -> Node<'a> {
        if self.input.options.library {
            return args[0];
        }
        let (op, args) = (Op::Promise(promise), self.slice(&args));
        self.node(at, args[0].ty, Kind::Op { op, args, first: 0, no_wrap: false })
    }

    fn fold(&self, at: At, ty: Ty<'a>, op: Op, args: &[Node<'a>]) -> Option<Node<'a>> {
        let (from, to) = (args[0].ty.ir().scalar, ty.ir().scalar);
        let lane = |lane| {
            let bits = args.iter().map(|arg| arg.lane(lane));
            match (op, &bits.collect::<Option<SmallVec<[u64; 3]>>>()?[..]) {
                (Op::Splat, &[bits]) => Some(bits),
                (Op::Index(scale), &[base, index]) => {
                    Some(base.wrapping_add(index.wrapping_mul(scale as u64)))
                }
                (Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU), [_, 0]) => {
                    None
                }
                (_, bits) => eval::lane(op, from, to, bits),
            }
        };
        let lanes = (0..ty.lanes().into()).map(lane).collect::<Option<SmallVec<[u64; 16]>>>()?;
        Some(self.constant_lanes(at, ty, &lanes))
    }

    pub(super) fn constant_lanes(&self, at: At, ty: Ty<'a>, lanes: &[u64]) -> Node<'a> {
        match ty.shape() {
            Some((number, _)) if lanes.iter().any(|&lane| lane != lanes[0]) => {
                let lanes =
                    lanes.iter().map(|&bits| self.constant(at, Type::number(number, 1), bits));
                let args = self.input.arena.alloc_slice_fill_iter(lanes);
                self.node(at, ty, Kind::Op { op: Op::Build, args, first: 0, no_wrap: false })
            }
            _ => self.constant(at, ty, lanes[0]),
        }
    }

    pub(super) fn integer_constant(&mut self, expr: &ast::Expr<'a>) -> Checked<i128> {
        let value = self.value(expr)?;
        self.require_integer(value, expr.at)
    }

    pub(super) fn require_integer(&mut self, value: Node<'a>, at: At) -> Checked<i128> {
        value.integer().map_or_else(|| self.error(at, "this is not an integer constant"), Ok)
    }
}
