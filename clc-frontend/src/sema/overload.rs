//! Calls of built-ins for which we find an overload, and other compilers do not.

use ferrocl_ir::Space;
use smallvec::SmallVec;

use super::Sema;
use super::tree::Node;
use crate::Standard;
use crate::builtins::{self, Number, Overload, Params, Pointee, Ty};
use crate::options::{FP64, GENERIC_SPACE};
use crate::policy::Rule;
use crate::syntax::ast::At;

/// The candidates that a message lists.
const LISTED: usize = 4;

impl<'a> Sema<'a, '_> {
    pub(super) fn check_overload(
        &mut self,
        name: &str,
        chosen: &Overload,
        args: &[Node<'a>],
        at: At,
    ) {
        if self.input.options.judge().is_none() {
            return;
        }
        let types: Params = args.iter().map(|arg| arg.ty.for_builtin()).collect();
        let first = types.first().copied().unwrap_or(Ty::Void);
        let is_legacy_atomic = name.starts_with("atom")
            && matches!(chosen.params[0], Ty::Pointer(to) if matches!(to.pointee, Pointee::Number(..)));
        if matches!(name, "printf" | "popcount") && self.input.options.standard < Standard::Cl12 {
            self.broken(Rule::Early, at, format!("`{name}` needs OpenCL C 1.2"));
        }
        match (name, first) {
            ("printf", _) => return self.check_format(args[0], &args[1..]),
            ("any" | "all", Ty::Number(number, 2..)) if !number.is_signed() => {
                let text =
                    format!("`{name}` takes only signed integers; did you mean `{name}(x != 0)`?");
                self.broken(Rule::MissingOverload, at, text);
            }
            (
                "fast_length" | "fast_distance" | "fast_normalize",
                Ty::Number(Number::Double, 2..),
            ) => {
                let text = format!("`{name}` does not take `double`; use `{}`", &name[5..]);
                self.broken(Rule::MissingOverload, at, text);
            }
            (_, Ty::Pointer(to))
                if is_legacy_atomic && matches!(to.space, Space::Private | Space::Generic) =>
            {
                let text = format!("`{name}` takes only a `global` or a `local` pointer");
                self.broken(Rule::GenericAtomic, args[0].at, text);
            }
            _ => {}
        }
        if types == chosen.params {
            return;
        }
        let is_wrong_pointer = |(given, wanted): (&Ty, &Ty)| match (given, wanted) {
            (Ty::Pointer(a), Ty::Pointer(b)) => {
                a.pointee != b.pointee && ![a.pointee, b.pointee].contains(&Pointee::Void)
            }
            _ => false,
        };
        let wrong_pointer = types.iter().zip(&chosen.params).position(is_wrong_pointer);
        let (rule, rivals) = match self.rivals(name, &types, chosen) {
            Some(_) if wrong_pointer.is_some() => (Rule::AmbiguousPointer, Vec::new()),
            Some(found) => found,
            // It has each of these for generic pointers and for the named spaces.
            None if wrong_pointer.is_some()
                && self.input.options.is_nvidia()
                && self.input.options.has_since_2(GENERIC_SPACE)
                && !is_legacy_atomic =>
            {
                (Rule::AmbiguousPointer, Vec::new())
            }
            None => return,
        };
        let mut notes: Vec<_> =
            rivals.iter().take(LISTED).map(|it| candidate(name, &types, it)).collect();
        if rivals.len() > LISTED {
            notes.push(format!("and {} more", rivals.len() - LISTED));
        }
        notes.extend(wrong_pointer.map(|_| candidate(name, &types, &chosen.params)));
        if name == "abs" && matches!(first, Ty::Number(number, _) if number.is_float()) {
            notes = vec!["`abs` is for integers; use `fabs`".to_owned()];
        }
        let given: Vec<String> = args.iter().map(|arg| arg.ty.to_string()).collect();
        let text = format!("the call `{name}({})` is ambiguous", given.join(", "));
        self.broken_with(rule, at, text, notes);
    }

    /// The overloads that fit equally well, and the rule that says who minds.
    fn rivals(&self, name: &str, types: &[Ty], chosen: &Overload) -> Option<(Rule, Vec<Params>)> {
        let among = |rule, name| {
            Some((rule, builtins::rivals(name, types, self.dialect())))
                .filter(|it| !it.1.is_empty())
        };
        if let (Some("read_image"), [_, _, given @ Ty::Number(_, 1)], &[.., Ty::Number(_, lanes)]) =
            (name.get(..10), types, &chosen.params[..])
            && (lanes > 1
                || matches!(
                    given,
                    Ty::Number(Number::UInt | Number::Long | Number::ULong | Number::Double, _)
                ))
        {
            let with =
                |number| SmallVec::from_slice(&[types[0], types[1], Ty::Number(number, lanes)]);
            return Some((Rule::AmbiguousCall, vec![with(Number::Int), with(Number::Float)]));
        }
        if name.starts_with("native_") || name.starts_with("half_") {
            return among(Rule::AmbiguousNative, if types.len() == 1 { "fabs" } else { "fmod" });
        }
        if name == "nan"
            && matches!(types, [Ty::Number(number, 1)] if ![Number::UShort, Number::UInt, Number::ULong].contains(number))
        {
            let with = |number| SmallVec::from_slice(&[Ty::Number(number, 1)]);
            let has_rival = self.input.options.features.has(FP64);
            return has_rival
                .then(|| (Rule::AmbiguousCall, vec![with(Number::UInt), with(Number::ULong)]));
        }
        among(Rule::AmbiguousCall, if name.starts_with("fast_") { "" } else { name })
    }
}

/// An overload, and the casts that would choose it.
fn candidate(name: &str, args: &[Ty], params: &[Ty]) -> String {
    let spelled: Vec<String> = params.iter().map(Ty::to_string).collect();
    let casts: Vec<String> = (1..)
        .zip(args.iter().zip(params))
        .filter(|(_, (arg, param))| arg != param)
        .map(|(number, (_, param))| format!("argument {number} to `{param}`"))
        .collect();
    format!("for `{name}({})`, cast {}", spelled.join(", "), casts.join(" and "))
}
