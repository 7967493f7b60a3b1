//! Places: how they are reached, read and assigned to.

use ferrocl_ir::{Op, Promise, Space};

use super::tree::{Init, Kind, Node};
use super::types::{self, Qualifiers, Ty, Type};
use super::{Checked, Sema};
use crate::builtins::Number;
use crate::policy::Rule;
use crate::syntax::ast::{At, Expr, ExprKind, Fix, Name};
use crate::token::Operator;
use crate::warning::Warning;

impl<'a> Sema<'a, '_> {
    /// The value in a place, or for an array a pointer to it. A value stays as it is.
    pub(super) fn load(&mut self, place: Node<'a>) -> Checked<Node<'a>> {
        let (ty, at) = (place.ty, place.at);
        if !place.is_place() {
            return Ok(place);
        }
        if let types::Kind::Array(element, _) = ty.kind {
            let address = self.address(place)?;
            let mut element = self.qualified(element, ty.qualifiers);
            // The array may be a member of a packed struct.
            if ty.alignment() < element.alignment() {
                element = self.alloc(Type { align: ty.align, ..*element });
            }
            return Ok(self.retyped(address, self.pointer_to(element)));
        }
        self.check_access(place, at)?;
        self.note_read(place);
        let loaded = self.unqualified(ty);
        Ok(match self.known_value(place) {
            Some(value) => {
                // Clang 7 reads only whole variables, which are `const` or integers.
                let is_beyond_it = match place.kind {
                    Kind::Global(_) => !(ty.qualifiers.is_const || ty.is_integer()),
                    Kind::Swizzle(vector, _) => matches!(vector.kind, Kind::Global(_)),
                    kind => matches!(kind, Kind::Deref(_)),
                };
                if is_beyond_it {
                    self.folded.get_or_insert((Rule::FoldedInitialiser, at));
                }
                self.node(at, loaded, value.kind)
            }
            None if ty.is_void() => {
                let address = self.address(place)?;
                self.node(at, loaded, Kind::Discard(address))
            }
            None => self.node(at, loaded, Kind::Load(place)),
        })
    }

    /// What a place holds, if that is known without looking. Clang takes it for a constant too.
    fn known_value(&self, place: Node<'a>) -> Option<Node<'a>> {
        match place.kind {
            Kind::Local(index) => self.frame.locals[index].constant,
            Kind::Temporary(_, Init::Value(value)) if !place.ty.is_aggregate() => Some(value),
            Kind::Swizzle(vector, lanes) => {
                let vector = self.known_value(vector).filter(|vector| vector.is_constant())?;
                Some(self.select_lanes(vector, lanes, place.at))
            }
            _ => self.read_constant(place),
        }
    }

    fn check_access(&mut self, place: Node<'a>, at: At) -> Checked<()> {
        let ty = place.ty;
        if matches!(place.kind, Kind::Deref(_)) {
            self.check_half(ty, at);
        }
        match ty.kind {
            types::Kind::Atomic(_) => {
                self.error(at, "only the `atomic_` functions can use an atomic")
            }
            types::Kind::Record(_) => self.size_of(ty, at).map(drop),
            _ => self.refuse_half(ty, at),
        }
    }

    pub(super) fn address(&mut self, place: Node<'a>) -> Checked<Node<'a>> {
        let ty = self.pointer_to(place.ty);
        match place.kind {
            _ if place.ty.is_never_in_memory() => {
                return self.error(place.at, format!("`{}` has no address", place.ty));
            }
            Kind::Deref(pointer) => return Ok(self.retyped(pointer, ty)),
            Kind::Local(index) | Kind::Temporary(index, _) => {
                self.frame.locals[index].in_memory = true;
                self.frame.unset.set(place, false);
            }
            Kind::Global(_) => {}
            Kind::Swizzle(..) => {
                return self.error(place.at, "a vector's component has no address");
            }
            _ => return self.error(place.at, "this value has no address"),
        }
        Ok(self.node(place.at, ty, Kind::Address(place)))
    }

    pub(super) fn deref(&mut self, pointer: Node<'a>, at: At) -> Checked<Node<'a>> {
        match pointer.ty.pointee() {
            Some(pointee) => Ok(self.node(at, pointee, Kind::Deref(pointer))),
            None => self.error(at, format!("expected a pointer, found `{}`", pointer.ty)),
        }
    }

    pub(super) fn temporary(&mut self, ty: Ty<'a>, init: Init<'a>, at: At) -> Node<'a> {
        let local = self.add_local(ty);
        self.node(at, ty, Kind::Temporary(local, init))
    }

    /// An expression that evaluates `value` and keeps it, and one that gives it again.
    pub(super) fn saved(&mut self, value: Node<'a>) -> [Node<'a>; 2] {
        let local = self.add_local(value.ty);
        let node = |kind| self.node(value.at, value.ty, kind);
        [Kind::Temporary(local, Init::Value(value)), Kind::Local(local)]
            .map(|place| node(Kind::Load(node(place))))
    }

    /// Evaluates the values once and in order, and then what `then` makes of them.
    pub(super) fn sharing<const N: usize>(
        &mut self,
        mut values: [Node<'a>; N],
        then: impl FnOnce(&mut Self, [Node<'a>; N]) -> Checked<Node<'a>>,
    ) -> Checked<Node<'a>> {
        let mut firsts = Vec::new();
        for value in values.iter_mut().filter(|value| !value.is_constant()) {
            let [first, again] = self.saved(value);
            firsts.push(first);
            *value = again;
        }
        let result = then(self, values)?;
        let before = |rest: Node<'a>, first| self.node(rest.at, rest.ty, Kind::Comma(first, rest));
        Ok(firsts.into_iter().rfold(result, before))
    }

    /// The address of a place, or of a read-only copy of a value.
    pub(super) fn address_of_any(&mut self, expr: Node<'a>) -> Checked<Node<'a>> {
        if expr.is_place() && !matches!(expr.kind, Kind::Swizzle(..)) {
            return self.address(expr);
        }
        let value = self.load(expr)?;
        let ty = self.qualified(value.ty, Qualifiers { is_const: true, ..Qualifiers::default() });
        let copy = self.temporary(ty, Init::Value(value), expr.at);
        self.address(copy)
    }

    /// `pointer + index`, or with `backward` `pointer - index`.
    pub(super) fn moved(
        &mut self,
        pointer: Node<'a>,
        index: Node<'a>,
        backward: bool,
        at: At,
    ) -> Checked<Node<'a>> {
        let stride = self.stride(pointer.ty, at)? as i64;
        let op = Op::Index(if backward { -stride } else { stride });
        let first = u8::from(matches!(pointer.kind, Kind::Old));
        Ok(self.ordered_op(
            at,
            pointer.ty,
            op,
            &[pointer, self.convert(index, Number::Long)],
            first,
        ))
    }

    /// The size of what a pointer points to; as in GNU C, 1 for `void`.
    pub(super) fn stride(&mut self, pointer: Ty<'a>, at: At) -> Checked<u64> {
        pointer.pointee().filter(|to| !to.is_void()).map_or(Ok(1), |to| self.size_of(to, at))
    }

    /// Applies the `[]`, `.` or `->` of `expr` to `base`.
    pub(super) fn postfix(&mut self, base: Node<'a>, expr: &Expr<'a>) -> Checked<Node<'a>> {
        let at = expr.at;
        match expr.kind {
            ExprKind::Index(..) => self.index(base, expr, false),
            ExprKind::Member(_, symbol) => self.member(base, Name { symbol, at }),
            ExprKind::Arrow(_, symbol) => {
                let pointer = self.load(base)?;
                let base = self.deref(pointer, at)?;
                self.member(base, Name { symbol, at })
            }
            _ => self.error(at, "this cannot follow a vector literal"),
        }
    }

    /// Applies the `[]` of `expr`. One past the end of an array has an address.
    pub(super) fn index(
        &mut self,
        base: Node<'a>,
        expr: &Expr<'a>,
        for_address: bool,
    ) -> Checked<Node<'a>> {
        let ExprKind::Index(written, index) = expr.kind else { return Ok(base) };
        let mut index = self.value(index)?;
        // A last member of one element is often meant to go on.
        let least =
            if matches!(written.kind, ExprKind::Member(..) | ExprKind::Arrow(..)) { 2 } else { 1 };
        if let (types::Kind::Array(_, Some(count)), Some(index)) = (base.ty.kind, index.integer())
            && count >= least
            && !(0..i128::from(count) + i128::from(for_address)).contains(&index)
            && !self.is_from_macro(expr.at)
        {
            let text = format!("index {index} is outside this array of {count} elements");
            self.warn_of_value(Warning::ArrayBounds, expr.at, text);
        }
        // A row or a member has others beside it, where the bounds of the whole object do not help.
        if let (Kind::Deref(_), types::Kind::Array(_, Some(count))) = (base.kind, base.ty.kind)
            && count >= least
            && !for_address
            && index.ty.is_integer()
            && index.integer().is_none_or(|index| {
                let may_be_folded = base.ty.space() == Space::Constant;
                !(0..count.into()).contains(&index) && self.frame.is_in_function() && !may_be_folded
            })
        {
            let count = self.constant(expr.at, Type::LONG, count);
            index =
                self.promised(Promise::Below, [self.convert(index, Number::Long), count], expr.at);
        }
        self.subscript(base, index, expr.at)
    }

    pub(super) fn subscript(
        &mut self,
        base: Node<'a>,
        index: Node<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        if base.ty.lanes() > 1 && index.ty.is_integer() {
            return self.vector_element(base, index, at);
        }
        let base = self.load(base)?;
        let (pointer, index) = if base.ty.is_integer() { (index, base) } else { (base, index) };
        if pointer.ty.pointee().is_none() {
            return self.error(at, format!("`{}` is not an array, a pointer or a vector", base.ty));
        }
        if !index.ty.is_integer() {
            return self
                .error(index.at, format!("an index must be an integer, not `{}`", index.ty));
        }
        let element = self.moved(pointer, index, false, at)?;
        self.deref(element, at)
    }

    pub(super) fn member(&mut self, base: Node<'a>, name: Name) -> Checked<Node<'a>> {
        let at = name.at;
        let record = match base.ty.kind {
            types::Kind::Number(_, 2..) => return self.swizzle(base, name),
            types::Kind::Record(record) => record,
            types::Kind::Pointer(_) => {
                return self.error(at, format!("`{}` is a pointer; did you mean `->`?", base.ty));
            }
            _ => return self.error(at, format!("`{}` has no members", base.ty)),
        };
        self.size_of(base.ty, at)?;
        let members = &self.members[record.index];
        let Some(field) = members.by_name.get(&name.symbol).map(|&index| members.fields[index])
        else {
            return self.unknown(name, &format!("`{}` has no member", base.ty.bare_name()));
        };
        let address = self.address_of_any(base)?;
        let mut ty = self.qualified(field.ty, address.ty.pointee().unwrap_or(base.ty).qualifiers);
        let align = field.align.min(base.ty.alignment());
        if align != ty.alignment() {
            ty = self.alloc(Type { align: Some(align as u32), ..*ty });
        }
        let pointer = match field.offset {
            0 => self.retyped(address, self.pointer_to(ty)),
            offset => {
                let offset = self.constant(at, Type::LONG, offset);
                self.op(at, self.pointer_to(ty), Op::Index(1), &[address, offset])
            }
        };
        let place = self.deref(pointer, at)?;
        if field.name.is_some() { Ok(place) } else { self.member(place, name) }
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<Operator>,
        place: &Expr<'a>,
        value: &Expr<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        let (place, value) = (self.expr(place), self.value(value));
        let (place, value) = (place?, value?);
        match op {
            Some(op) => self.update(op, Fix::Pre, place, value, at),
            None => self.assign(place, value, at),
        }
    }

    pub(super) fn assign(&mut self, place: Node<'a>, value: Node<'a>, at: At) -> Checked<Node<'a>> {
        self.check_assignable(place, at)?;
        self.frame.unset.set(place, true);
        let value = self.assignable(value, place.ty)?;
        Ok(self.node(at, self.unqualified(place.ty), Kind::Assign(place, value)))
    }

    /// `++` or `--`.
    pub(super) fn step(
        &mut self,
        op: Operator,
        fix: Fix,
        place: Node<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        if place.ty.shape().is_some_and(|(number, lanes)| number.is_float() && lanes > 1) {
            let step = self.spelling(at);
            let text = format!("cannot apply `{step}` to `{}`; use `{}= 1`", place.ty, &step[1..]);
            self.broken(Rule::FloatVectorStep, at, text);
        }
        let one = self.constant(at, Type::INT, 1);
        let one = place.ty.shape().map_or(one, |(number, _)| self.convert(one, number));
        self.update(op, fix, place, one, at)
    }

    fn update(
        &mut self,
        op: Operator,
        fix: Fix,
        place: Node<'a>,
        operand: Node<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        self.check_assignable(place, at)?;
        self.note_read(place);
        self.frame.unset.set(place, true);
        let ty = self.unqualified(place.ty);
        let value = self.binary(op, self.node(at, ty, Kind::Old), operand, at)?;
        let value = self.assignable(value, ty)?;
        Ok(self.node(at, ty, Kind::Update(place, value, fix)))
    }

    fn check_assignable(&mut self, place: Node<'a>, at: At) -> Checked<()> {
        let ty = place.ty;
        self.changes += 1;
        if matches!(ty.kind, types::Kind::Sampler) {
            self.broken(Rule::OpaqueObject, at, "cannot assign to a sampler");
        } else if !ty.qualifiers.is_const && ty.is_aggregate() && self.holdings(ty).has_const {
            self.broken(
                Rule::ConstMember,
                at,
                format!("cannot assign to `{ty}`, which has a `const` member"),
            );
        }
        let what = match (place.kind, ty.kind) {
            _ if !place.is_place() => "a value that is not a variable".to_owned(),
            (
                _,
                types::Kind::Array(..)
                | types::Kind::Image(..)
                | types::Kind::Pipe(..)
                | types::Kind::Void,
            ) => {
                format!("`{ty}`")
            }
            _ if ty.qualifiers.is_const || ty.space() == Space::Constant => {
                format!("the read-only `{ty}`")
            }
            (Kind::Swizzle(_, lanes), _)
                if (1..lanes.len()).any(|n| lanes[..n].contains(&lanes[n])) =>
            {
                "one component twice".to_owned()
            }
            _ => return self.check_access(place, at),
        };
        self.error(at, format!("cannot assign to {what}"))
    }
}
