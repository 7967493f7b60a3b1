//! Blocks.
//!
//! OpenCL C's rules make every block's code known where it is used, so no block exists at run time.
//! A literal becomes a function that takes the captured values after its own parameters. A variable
//! of a block's type keeps copies of those values, and a call passes them.

use ferrocl_ir::{Inline, Linkage};
use rustc_hash::FxHashMap;

use super::specifier::Specified;
use super::stmt::Frame;
use super::tree::{Expr, Function, Init, Kind, Local, Node};
use super::types::{self, Prototype, Qualifiers, Ty, Type};
use super::{Checked, Entity, Sema};

use crate::options::DEVICE_ENQUEUE;
use crate::syntax::ast::{At, BlockLiteral, Name, TypeName};

const CAPTURED: &str = "uses of captured variables";

/// What a block takes from the function around it.
#[derive(Default)]
pub struct Captures<'a> {
    /// The number of scopes around the block.
    depth: usize,
    /// By the outer function's local: the block's copy.
    copies: FxHashMap<usize, usize>,
    /// The outer function's expressions for them, in the order of the parameters.
    values: Vec<Node<'a>>,
}

impl<'a> Sema<'a, '_> {
    #[inline(never)]
    pub(super) fn block_literal(
        &mut self,
        literal: &BlockLiteral<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        self.require(DEVICE_ENQUEUE, "blocks", at)?;
        let (result, types) = self.block_head(literal.head, at)?;
        let mut frame = Frame::new(self.frame.name, result, false);
        frame.captures.depth = self.names.depth();
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
        let params = literal.head.declarator.params().unwrap_or_default();
        self.check_body(types, params, literal.body, at);
        let mut frame =
            std::mem::replace(&mut self.frame, self.outer_frames.pop().unwrap_or_default());

        let result = frame.result.unwrap_or(Type::VOID);
        let captured = self.slice(&std::mem::take(&mut frame.captures.values));
        let all: Vec<Ty<'a>> = frame.params.iter().map(|&local| frame.locals[local].ty).collect();
        let index = self.program.functions.len();
        let function = Function {
            name: format!("{:.200}.block.{index}", frame.name),
            prototype: self.prototype(result, &all),
            linkage: Linkage::Internal,
            is_public: false,
            is_kernel: false,
            inline: Inline::Auto,
            body: Some(self.close(frame, None, at)),
        };
        self.program.functions.push(function);
        let ty = self.alloc(Type::new(types::Kind::Block(self.prototype(result, types))));
        Ok(self.node(at, ty, Kind::Block(index, captured)))
    }

    pub(super) fn prototype(&self, result: Ty<'a>, params: &[Ty<'a>]) -> &'a Prototype<'a> {
        self.alloc(Prototype { result, params: self.slice(params), variadic: false })
    }

    /// The type of a literal's result, if it is given, and those of its parameters.
    fn block_head(
        &mut self,
        head: &TypeName<'a>,
        at: At,
    ) -> Checked<(Option<Ty<'a>>, &'a [Ty<'a>])> {
        let has_result = !head.specifiers.is_empty();
        let ty = match has_result {
            true => self.type_name(head)?,
            false => self.declarator(Specified::plain(Type::VOID), head.declarator, &[])?.ty,
        };
        let (result, params) = match (ty.kind, head.declarator.params()) {
            (types::Kind::Function(prototype), Some(_)) if !prototype.variadic => {
                (prototype.result, prototype.params)
            }
            (types::Kind::Function(_), _) => {
                return self.error(at, "a block needs a list of parameters, without `...`");
            }
            _ => (self.unqualified(ty), &[][..]),
        };
        self.check_result(result, at)?;
        if !result.is_void() {
            self.size_of(result, at)?;
        }
        Ok((has_result.then_some(result), params))
    }

    /// Whether the name was declared outside the block that is being checked.
    pub(super) fn is_captured(&self, name: Name) -> bool {
        !self.outer_frames.is_empty()
            && self.names.depth_of(name.symbol) <= self.frame.captures.depth
    }

    /// This block's copy of an outer function's local. Each block in between gets one too.
    #[inline(never)]
    pub(super) fn captured(&mut self, name: Name, mut local: usize) -> Checked<Node<'a>> {
        let depth = self.names.depth_of(name.symbol);
        let owner = self.outer_frames[1..].partition_point(|frame| frame.captures.depth < depth);
        self.outer_frames.push(std::mem::take(&mut self.frame));
        let copied = (owner..self.outer_frames.len() - 1).try_for_each(|level| {
            local = self.capture(level, local, name.at)?;
            Ok(())
        });
        self.frame = self.outer_frames.pop().unwrap_or_default();
        copied.map(|()| self.local(local, name.at))
    }

    /// Gives the frame after that at `level` a copy of one of its locals.
    fn capture(&mut self, level: usize, local: usize, at: At) -> Checked<usize> {
        self.spend_copies(1, CAPTURED, at)?;
        if let Some(&copy) = self.outer_frames[level + 1].captures.copies.get(&local) {
            return Ok(copy);
        }
        std::mem::swap(&mut self.frame, &mut self.outer_frames[level]);
        let value = self.load(self.local(local, at));
        std::mem::swap(&mut self.frame, &mut self.outer_frames[level]);
        let value = value?;
        let ty = self.read_only(value.ty);
        let block = &mut self.outer_frames[level + 1];
        let copy = block.locals.len();
        let constant = value.is_constant().then_some(value);
        block.locals.push(Local { ty, in_memory: ty.is_aggregate(), constant, is_named: false });
        block.params.push(copy);
        block.captures.values.push(value);
        block.captures.copies.insert(local, copy);
        Ok(copy)
    }

    fn read_only(&self, ty: Ty<'a>) -> Ty<'a> {
        self.qualified(ty, Qualifiers { is_const: true, ..Qualifiers::default() })
    }

    /// The function, the captured values and the type of an expression that must be a block.
    pub(super) fn as_block(
        &mut self,
        block: Node<'a>,
    ) -> Checked<(usize, &'a [Node<'a>], &'a Prototype<'a>)> {
        match *block {
            Expr {
                kind: Kind::Block(function, captured),
                ty: Type { kind: types::Kind::Block(prototype), .. },
                at,
            } => {
                self.spend_copies(captured.len(), CAPTURED, at)?;
                Ok((function, captured, prototype))
            }
            _ => self.error(block.at, "expected a block literal, or the name of a block"),
        }
    }

    /// Declares a variable of a block's type, which `lasts` if it is static.
    pub(super) fn block_variable(
        &mut self,
        name: Name,
        ty: Ty<'a>,
        value: Node<'a>,
        lasts: bool,
    ) -> Checked<()> {
        let block = self.coerce(value, ty, value.at)?;
        let (function, captured, _) = self.as_block(block)?;
        let mut kept = captured.to_vec();
        for value in kept.iter_mut().filter(|value| !value.is_constant()) {
            if lasts {
                return self.error(value.at, "a static block cannot capture a variable");
            }
            let local = self.add_local(value.ty);
            self.start_local(local, Init::Value(value), name);
            *value = self.load(self.local(local, value.at))?;
        }
        let block = self.node(name.at, block.ty, Kind::Block(function, self.slice(&kept)));
        self.declare(name, Entity::Constant(block))
    }

    #[inline(never)]
    pub(super) fn call_block(&mut self, block: Node<'a>, args: &[Node<'a>]) -> Checked<Node<'a>> {
        let at = block.at;
        if !matches!(block.ty.kind, types::Kind::Block(_)) {
            return self.error(at, "only a function or a block can be called");
        }
        let (function, captured, prototype) = self.as_block(block)?;
        let mut values = self.pass(self.spelling(at), prototype, args, at)?;
        values.extend_from_slice(captured);
        Ok(self.node(at, prototype.result, Kind::Call(function, self.slice(&values))))
    }
}
