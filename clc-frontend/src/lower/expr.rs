//! Expressions.

use ferrocl_ir::{Args, Op, Type, Value};
use smallvec::SmallVec;

use super::body::Body;
use crate::builtins;
use crate::sema::tree::{Kind, Node};
use crate::syntax::ast::Fix;

impl<'a> Body<'_, 'a> {
    /// Evaluates an expression that is not `void`.
    pub fn value(&mut self, expr: Node<'a>) -> Value {
        self.evaluate(expr).expect("sema has checked that this has a value")
    }

    /// Evaluates an expression. The value of an aggregate is its address, in any space.
    pub fn evaluate(&mut self, expr: Node<'a>) -> Option<Value> {
        Some(match expr.kind {
            Kind::Const(bits) => self.builder.func.constant(expr.ty.ir(), bits),
            Kind::Op { .. } => self.operations(expr),
            Kind::Logical(..) => self.logical(expr),
            Kind::Conditional(..) => return self.conditional(expr),
            Kind::Comma(..) => return self.sequence(expr),
            Kind::Discard(operand) => return self.evaluate(operand).and(None),
            Kind::Call(function, args) => return self.call(expr, function, args),
            Kind::Builtin(overload, args) => return self.builtin(expr, overload, args),
            Kind::Block(..) => return None,
            Kind::Statements(statements, result) => {
                self.statements(statements);
                return self.evaluate(result?);
            }
            Kind::Load(place) => {
                let place = self.place(place);
                self.locate(expr.at);
                self.load(&place)
            }
            Kind::Address(place) => self.place(place).address(),
            Kind::Assign(place, value) => {
                let value = self.value(value);
                let place = self.place(place);
                self.locate(expr.at);
                self.store(&place, value);
                if expr.ty.is_aggregate() { place.address() } else { value }
            }
            Kind::Update(place, value, fix) => self.update(expr, place, value, fix),
            Kind::Old => {
                let (place, _) = self.updates.pop()?;
                self.locate(expr.at);
                let old = self.load(&place);
                self.updates.push((place, Some(old)));
                old
            }
            Kind::Swizzle(vector, lanes) => {
                let vector = self.value(vector);
                self.locate(expr.at);
                self.swizzle(vector, lanes)
            }
            Kind::Local(_) | Kind::Global(_) | Kind::Deref(_) | Kind::Temporary(..) => {
                unreachable!("sema loads every place whose value is used")
            }
        })
    }

    /// Evaluates a tree of operations in a loop, as a long sum is a very deep one.
    fn operations(&mut self, root: Node<'a>) -> Value {
        // The operations that have been started, each with how many operands it has got.
        let mut open = SmallVec::<[(Node<'a>, usize); 4]>::from_slice(&[(root, 0)]);
        let mut values = SmallVec::<[Value; 12]>::new();
        while let Some((expr, done)) = open.pop() {
            let Kind::Op { op, args, first, no_wrap } = expr.kind else {
                values.push(self.value(expr));
                continue;
            };
            if done < args.len() {
                open.extend([
                    (expr, done + 1),
                    (args[(usize::from(first) + done) % args.len()], 0),
                ]);
                continue;
            }
            let start = values.len() - args.len();
            values[start..].rotate_right(first.into());
            self.locate(expr.at);
            let value = match op {
                Op::Concat => self.concatenate(&values[start..]),
                _ => self.builder.emit(op, expr.ty.ir(), &values[start..]),
            };
            self.builder.func[value].no_wrap = no_wrap;
            values.truncate(start);
            values.push(value);
        }
        values[0]
    }

    fn concatenate(&mut self, parts: &[Value]) -> Value {
        let mut lanes = SmallVec::<[Value; 16]>::new();
        for &part in parts {
            lanes.extend(
                (0..self.builder.ty(part).lanes).map(|lane| self.builder.extract(part, lane)),
            );
        }
        self.builder.build(&lanes)
    }

    /// The value of `&&` or `||`.
    fn logical(&mut self, expr: Node<'a>) -> Value {
        let Kind::Logical(is_and, left, right) = expr.kind else { return self.value(expr) };
        let [more, decided, end] = [(); 3].map(|()| self.block());
        let (yes, no) = if is_and { (more, decided) } else { (decided, more) };
        self.branch(left, yes, no);
        self.builder.block = decided;
        let known = self.builder.int(Type::BOOL, (!is_and).into());
        self.builder.jump(end, &[known]);
        self.builder.block = more;
        let value = self.value(right);
        self.builder.jump(end, &[value]);
        self.builder.block = end;
        self.builder.func.add_param(end, Type::BOOL)
    }

    /// Evaluates `a ? b : c ? d : ...` in a loop.
    fn conditional(&mut self, expr: Node<'a>) -> Option<Value> {
        // Structs may come from different spaces.
        let copy = expr.ty.is_aggregate().then(|| self.scratch(expr.ty));
        let end = self.block();
        let finish = |body: &mut Self, arm| {
            let mut value = body.evaluate(arm);
            if let Some(copy) = &copy
                && let Some(value) = value.take()
            {
                body.store(copy, value);
            }
            body.builder.jump(end, value.as_slice());
        };
        let mut rest = expr;
        while let Kind::Conditional(test, arm, otherwise) = rest.kind {
            let [yes, no] = [(); 2].map(|()| self.block());
            self.branch(test, yes, no);
            self.builder.block = yes;
            finish(self, arm);
            self.builder.block = no;
            rest = otherwise;
        }
        finish(self, rest);
        self.builder.block = end;
        match copy {
            Some(copy) => Some(copy.address()),
            None => (!expr.ty.is_void()).then(|| self.builder.func.add_param(end, expr.ty.ir())),
        }
    }

    fn sequence(&mut self, mut expr: Node<'a>) -> Option<Value> {
        let mut later = Vec::new();
        while let Kind::Comma(before, last) = expr.kind {
            later.push(last);
            expr = before;
        }
        later.push(expr);
        later.into_iter().rev().fold(None, |_, expr| self.evaluate(expr))
    }

    fn update(&mut self, expr: Node<'a>, place: Node<'a>, value: Node<'a>, fix: Fix) -> Value {
        let place = self.place(place);
        self.updates.push((place, None));
        let new = self.value(value);
        let old = self.updates.pop().and_then(|(_, old)| old);
        self.locate(expr.at);
        self.store(&place, new);
        old.filter(|_| fix == Fix::Post).unwrap_or(new)
    }

    fn call(&mut self, expr: Node<'a>, function: usize, args: &[Node<'a>]) -> Option<Value> {
        let result = expr.ty.is_aggregate().then(|| self.scratch(expr.ty).address());
        let mut values = Args::from_slice(result.as_slice());
        for arg in args {
            let mut value = self.value(arg);
            // The result of a call is a copy already.
            if arg.ty.is_aggregate() && !matches!(arg.kind, Kind::Call(..)) {
                let copy = self.scratch(arg.ty);
                self.store(&copy, value);
                value = copy.address();
            }
            values.push(value);
        }
        self.locate(expr.at);
        let callee = self.unit.callee(function);
        let ty = self.unit.module.functions[callee].result;
        let value = self.builder.emit(Op::Call(callee), ty, &values);
        result.or((ty != Type::VOID).then_some(value))
    }

    fn builtin(&mut self, expr: Node<'a>, overload: usize, args: &[Node<'a>]) -> Option<Value> {
        let values: Args = args.iter().map(|arg| self.value(arg)).collect();
        self.locate(expr.at);
        let overload = &self.unit.program.overloads[overload];
        let mut import =
            |name: &str, params: &[Type], result| self.unit.import(name, params, result);
        builtins::lower(overload, &mut self.builder, &mut import, &values)
    }
}
