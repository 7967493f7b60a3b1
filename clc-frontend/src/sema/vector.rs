//! Vector literals and components.

use ferrocl_ir::Op;
use smallvec::SmallVec;

use super::tree::{Kind, Node};
use super::types::{Ty, Type};
use super::{Checked, Sema};
use crate::syntax::ast::{At, Expr, ExprKind, Name};
use crate::token::Operator;

type Lanes = SmallVec<[u8; 16]>;

impl<'a> Sema<'a, '_> {
    /// Checks `(ty) operand` if it is a vector literal. That parses as a cast of a parenthesised
    /// list with any postfixes, which belong to the literal as a whole.
    pub(super) fn vector_literal(
        &mut self,
        ty: Ty<'a>,
        operand: &Expr<'a>,
        at: At,
    ) -> Checked<Option<Node<'a>>> {
        let mut postfixes = Vec::new();
        let mut root = operand;
        while let ExprKind::Member(inner, _) | ExprKind::Index(inner, _) = root.kind
            && ty.lanes() > 1
        {
            postfixes.push(root);
            root = inner;
        }
        let (ExprKind::Paren(mut list), 2..) = (root.kind, ty.lanes()) else { return Ok(None) };
        let mut items = Vec::new();
        while let ExprKind::Binary(Operator::Comma, before, last) = list.kind {
            items.push(last);
            list = before;
        }
        items.push(list);
        let values =
            items.iter().rev().map(|item| self.value(item)).collect::<Checked<Vec<_>>>()?;
        let mut result = match values[..] {
            [only] => self.coerce(only, ty, at)?,
            _ => self.build_vector(ty, &values, at)?,
        };
        for postfix in postfixes.iter().rev() {
            result = self.postfix(result, postfix)?;
        }
        Ok(Some(result))
    }

    /// A vector of the lanes of these scalars and vectors.
    pub(super) fn build_vector(
        &mut self,
        ty: Ty<'a>,
        values: &[Node<'a>],
        at: At,
    ) -> Checked<Node<'a>> {
        self.refuse_half(ty, at)?;
        let Some((number, lanes)) = ty.shape() else { return self.error(at, "expected a vector") };
        let given: usize = values.iter().map(|value| usize::from(value.ty.lanes())).sum();
        if given != usize::from(lanes) {
            return self.error(at, format!("`{ty}` needs {lanes} components, but has {given}"));
        }
        let mut args = SmallVec::<[Node<'a>; 16]>::new();
        for &value in values {
            let part = self.coerce(value, Type::number(number, value.ty.lanes()), value.at)?;
            match part.ty.lanes() {
                count @ 2.. if part.is_constant() => {
                    args.extend((0..count as u8).map(|lane| self.select_lanes(part, &[lane], at)));
                }
                _ => args.push(part),
            }
        }
        // Lowering takes the vectors among the operands of `Concat` apart.
        let op = if args.len() == usize::from(lanes) { Op::Build } else { Op::Concat };
        let (ty, args) = (Type::number(number, lanes), self.slice(&args));
        Ok(self.node(at, ty, Kind::Op { op, args, first: 0, no_wrap: false }))
    }

    pub(super) fn swizzle(&mut self, vector: Node<'a>, name: Name) -> Checked<Node<'a>> {
        let text = self.text(name.symbol);
        match components(text, vector.ty.lanes() as u8) {
            Some(lanes) if matches!(lanes.len(), 1..=4 | 8 | 16) => {
                Ok(self.select_lanes(vector, &lanes, name.at))
            }
            Some(lanes) => self.error(name.at, format!("no vector has {} components", lanes.len())),
            None => self.error(name.at, format!("`{}` has no component `{text}`", vector.ty)),
        }
    }

    pub(super) fn select_lanes(&self, vector: Node<'a>, lanes: &[u8], at: At) -> Node<'a> {
        let Some((number, _)) = vector.ty.shape() else { return vector };
        let ty = Type::number(number, lanes.len() as u16);
        if vector.is_constant() {
            let bits = lanes.iter().map(|&lane| vector.lane(lane.into()).unwrap_or(0));
            return self.constant_lanes(at, ty, &bits.collect::<SmallVec<[u64; 16]>>());
        }
        let (whole, lanes): (_, Lanes) = match vector.kind {
            Kind::Swizzle(whole, inner) => {
                let through = |&lane: &u8| inner.get(usize::from(lane)).copied().unwrap_or(u8::MAX);
                (whole, lanes.iter().map(through).collect())
            }
            _ => (vector, lanes.into()),
        };
        let ty = self.qualified(ty, vector.ty.qualifiers);
        self.node(at, ty, Kind::Swizzle(whole, self.slice(&lanes)))
    }

    /// Clang's `__builtin_shufflevector`. An index of -1 asks for any value.
    pub(super) fn shuffle_vectors(
        &mut self,
        vectors: [Node<'a>; 2],
        indices: &[&Expr<'a>],
        at: At,
    ) -> Checked<Node<'a>> {
        let [a, b] = vectors;
        let Some((number, lanes @ 2..)) = a.ty.shape().filter(|_| a.ty.matches(b.ty)) else {
            return self.mismatch(a, b, at);
        };
        if !matches!(indices.len(), 2..=4 | 8 | 16) {
            return self.error(at, format!("no vector has {} components", indices.len()));
        }
        self.sharing(vectors, |sema, vectors| {
            let mut values = Vec::new();
            for index in indices {
                let lane = match sema.integer_constant(index)? {
                    -1 => 0,
                    lane if (0..2 * i128::from(lanes)).contains(&lane) => lane as u16,
                    _ => return sema.error(index.at, "this index is outside both vectors"),
                };
                let vector = vectors[usize::from(lane / lanes)];
                values.push(sema.select_lanes(vector, &[(lane % lanes) as u8], at));
            }
            sema.build_vector(Type::number(number, values.len() as u16), &values, at)
        })
    }

    /// Clang's `vector[index]`.
    pub(super) fn vector_element(
        &mut self,
        vector: Node<'a>,
        index: Node<'a>,
        at: At,
    ) -> Checked<Node<'a>> {
        let Some((number, lanes)) = vector.ty.shape() else { return Ok(vector) };
        if let Some(lane) = index.integer().filter(|lane| (0..lanes.into()).contains(lane)) {
            return Ok(self.select_lanes(vector, &[lane as u8], at));
        }
        let address = self.address_of_any(vector)?;
        let qualifiers = address.ty.pointee().unwrap_or(vector.ty).qualifiers;
        let element = self.qualified(Type::number(number, 1), qualifiers);
        let pointer =
            self.moved(self.retyped(address, self.pointer_to(element)), index, false, at)?;
        self.deref(pointer, at)
    }
}

/// The lanes that a name selects from a vector of `count`.
fn components(name: &str, count: u8) -> Option<Lanes> {
    let half = count.div_ceil(2);
    let letters =
        |set: &str| name.chars().map(|c| Some(set.find(c)? as u8)).collect::<Option<Lanes>>();
    let lanes = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|n| 2 * n).collect()),
        "odd" => return Some((0..half).map(|n| 2 * n + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|c| Some(c.to_digit(16)? as u8)).collect(),
            None => letters("xyzw").or_else(|| letters("rgba")),
        },
    };
    lanes.filter(|lanes| lanes.iter().all(|&lane| lane < count))
}
