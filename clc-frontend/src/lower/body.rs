//! The statements of one function.

use ferrocl_ir::{
    Binary, Block, Builder, Cond, Edge, Function, Op, Promise, Slot, Terminator, Type, Unary,
    Value, Var, Variables,
};

use super::Unit;
use super::place::Place;
use super::record::Record;
use crate::sema::tree::{self, Case, Kind, Label, Local, Node, Stmt};
use crate::syntax::ast::At;

/// A function under construction.
pub struct Body<'f, 'a> {
    pub(super) unit: &'f mut Unit<'a>,
    pub builder: Builder<'f>,
    pub variables: Variables,
    pub locals: &'a [Local<'a>],
    /// Where each local is, once it has been met.
    pub homes: Vec<Option<Home>>,
    /// The places of the updates in progress, each with its old value once that has been read.
    pub updates: Vec<(Place<'a>, Option<Value>)>,
    labels: Vec<Option<Block>>,
    /// Where a struct result goes.
    result: Option<Value>,
    /// Present if a debugger is to see the variables.
    pub(super) record: Option<Record>,
}

#[derive(Clone, Copy)]
pub enum Home {
    Variable(Var),
    Slot(Slot),
    /// The copy of a struct that the caller made.
    Argument(Value),
}

pub(super) fn lower<'a>(
    unit: &mut Unit<'a>,
    source: &'a tree::Function<'a>,
    function: &mut Function,
) {
    let Some(code) = &source.body else { return };
    let mut params = function.params().to_vec();
    let is_launched = function.kernel.is_some();
    let mut body = Body {
        unit,
        builder: Builder::new(function, Block::ENTRY),
        variables: Variables::default(),
        locals: &code.locals,
        homes: vec![None; code.locals.len()],
        updates: Vec::new(),
        labels: vec![None; code.labels],
        result: source.prototype.result.is_aggregate().then(|| params.remove(0)),
        record: None,
    };
    body.locate(code.at);
    if body.unit.program.shows_variables {
        body.open_record();
    }
    for (&index, param) in code.params.iter().zip(params) {
        if code.locals[index].ty.is_aggregate() && !is_launched {
            body.homes[index] = Some(Home::Argument(param));
        } else {
            let place = body.local(index);
            body.store(&place, param);
        }
    }
    body.end_prologue();
    body.statements(code.statements);
    body.run_off(code, source.prototype.result.size().unwrap_or(0));
    body.close_record(code);
    body.variables.finish(function);
}

impl<'a> Body<'_, 'a> {
    /// Running off the end is allowed as long as the result, of this size, is not used.
    fn run_off(&mut self, code: &tree::Body<'a>, size: u64) {
        let (ty, b) = (self.builder.func.result, &mut self.builder);
        let mut result = (ty != Type::VOID).then(|| b.int(ty, 0));
        if size > 0 && !matches!(code.statements.last(), Some(Stmt::Return(_))) {
            let promise = Op::Promise(Promise::Unreturned);
            b.loc = self.unit.loc(code.at);
            result = result.map(|zero| b.emit(promise, ty, &[zero]));
            if let Some(place) = self.result {
                let size = b.int(Type::I64, size as i64);
                b.emit(promise, b.ty(place), &[place, size]);
            }
        }
        b.terminate(Terminator::Return(result));
    }

    pub fn locate(&mut self, at: At) {
        self.builder.loc = self.unit.loc(at);
        if let Some(record) = &mut self.record {
            record.reach(self.builder.loc);
        }
    }

    pub fn statements(&mut self, statements: &[Stmt<'a>]) {
        for statement in statements {
            self.begin_statement(statement);
            match *statement {
                Stmt::Expr(expr) => drop(self.evaluate(expr)),
                Stmt::Declare(local, init) => self.declare(local, init),
                Stmt::Unset(local, at) => {
                    self.locate(at);
                    self.leave_unset(local);
                }
                Stmt::Retire(local, at) => self.retire(local, at),
                Stmt::Label(label) => {
                    let block = self.label(label);
                    self.builder.jump(block, &[]);
                    self.builder.block = block;
                }
                Stmt::Unroll => self.builder.func[self.builder.block].unroll = true,
                Stmt::Goto(label) => {
                    let block = self.label(label);
                    self.leave(Terminator::Jump(block.into()));
                }
                Stmt::Branch(test, yes, no) => {
                    let (yes, no) = (self.label(yes), self.label(no));
                    self.branch(test, yes, no);
                    self.builder.block = self.block();
                }
                Stmt::Switch(value, cases, default) => self.switch(value, cases, default),
                Stmt::Return(result) => {
                    let mut value = result.map(|result| self.value(result));
                    if let (Some(to), Some(result)) = (self.result, result)
                        && let Some(from) = value.take()
                    {
                        self.store(&Place::memory(to, result.ty), from);
                    }
                    self.leave(Terminator::Return(value));
                }
            }
        }
    }

    pub fn block(&mut self) -> Block {
        self.builder.func.add_block()
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels[label].get_or_insert_with(|| self.builder.func.add_block())
    }

    /// Ends the block, and goes on in one that nothing reaches.
    fn leave(&mut self, terminator: Terminator) {
        self.builder.terminate(terminator);
        self.builder.block = self.block();
    }

    /// Ends the block with a branch on a `bool`.
    pub fn branch(&mut self, mut test: Node<'a>, mut yes: Block, mut no: Block) {
        // The right operands of a chain of `&&` and `||`, each with its block and its targets.
        let mut later = Vec::new();
        loop {
            match test.kind {
                Kind::Logical(is_and, left, right) => {
                    let block = self.block();
                    later.push((right, block, yes, no));
                    *(if is_and { &mut yes } else { &mut no }) = block;
                    test = left;
                    continue;
                }
                Kind::Op { op: Op::Unary(Unary::Not), args: &[inner], .. } => {
                    (test, yes, no) = (inner, no, yes);
                    continue;
                }
                Kind::Const(truth) => self.builder.jump(if truth != 0 { yes } else { no }, &[]),
                _ => {
                    let value = self.value(test);
                    self.builder.branch(value, yes, no);
                }
            }
            let Some(next) = later.pop() else { return };
            (test, self.builder.block, yes, no) = next;
        }
    }

    fn switch(&mut self, value: Node<'a>, cases: &[Case], default: Label) {
        /// A range with more values is tested by a comparison.
        const LISTED: u64 = 16;
        let value = self.value(value);
        let ones = self.builder.ty(value).scalar.ones();
        let (mut values, mut edges) = (Vec::new(), Vec::<Edge>::new());
        for case in cases {
            let target = self.label(case.label);
            if case.extra < LISTED {
                values.extend((0..=case.extra).map(|step| case.first.wrapping_add(step) & ones));
                edges.resize(values.len(), target.into());
            } else {
                let step = self.builder.binary_imm(Binary::Sub, value, case.first as i64);
                let inside = self.builder.cmp_imm(Cond::LeU, step, case.extra as i64);
                let next = self.block();
                self.builder.branch(inside, target, next);
                self.builder.block = next;
            }
        }
        let default = self.label(default).into();
        if values.is_empty() {
            return self.leave(Terminator::Jump(default));
        }
        edges.push(default);
        self.leave(Terminator::Switch(value, values, edges));
    }
}
