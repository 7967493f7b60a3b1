//! The warnings, by Clang's names, and the switches that say what becomes of each.

use ferrocl_abi::features::Compiler;

/// Who gives a warning when nothing has asked for it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Given {
    Always,
    /// NVIDIA's compiler lacks it, so there `-Werror` leaves it a warning.
    NotByNvidia,
    /// Later versions of Clang keep it for `-Wall`.
    OnlyByNvidia,
}

macro_rules! warnings {
    ($($variant:ident $name:literal $given:ident [$($group:literal)*],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning {
            $($variant,)*
        }

        /// Each warning with its name, and the groups that it is in.
        const TABLE: &[(Warning, &str, Given, &[&str])] =
            &[$((Warning::$variant, $name, Given::$given, &[$($group),*]),)*];
    };
}

warnings! {
    Directive "#warnings" Always ["cpp"],
    Message "#pragma-messages" Always [],
    ArrayBounds "array-bounds" Always [],
    BitwiseOpParentheses "bitwise-op-parentheses" OnlyByNvidia ["parentheses" "all"],
    CompareDistinctPointers "compare-distinct-pointer-types" Always [],
    ConstantConversion "constant-conversion" Always ["conversion"],
    ConstantLogicalOperand "constant-logical-operand" Always [],
    DanglingElse "dangling-else" Always ["parentheses" "all"],
    DivisionByZero "division-by-zero" Always [],
    DuplicateSpecifier "duplicate-decl-specifier" Always [],
    EmptyBody "empty-body" Always [],
    ExcessInitialisers "excess-initializers" Always [],
    ExtraTokens "extra-tokens" Always ["endif-labels"],
    Format "format" NotByNvidia ["all"],
    FormatExtraArgs "format-extra-args" NotByNvidia ["format" "all"],
    FormatInsufficientArgs "format-insufficient-args" NotByNvidia ["format" "all"],
    FormatInvalidSpecifier "format-invalid-specifier" NotByNvidia ["format" "all"],
    IgnoredPragmas "ignored-pragmas" Always ["pragmas"],
    ImplicitInt "implicit-int" Always ["implicit" "all"],
    IncompatiblePointers "incompatible-pointer-types" Always [],
    DiscardsQualifiers "incompatible-pointer-types-discards-qualifiers" Always
        ["incompatible-pointer-types"],
    InitialiserOverrides "initializer-overrides" Always ["override-init"],
    IntConversion "int-conversion" Always ["conversion"],
    IntegerOverflow "integer-overflow" Always [],
    LiteralConversion "literal-conversion" Always ["conversion"],
    LiteralRange "literal-range" Always [],
    LogicalNotParentheses "logical-not-parentheses" Always ["parentheses" "all"],
    LogicalOpParentheses "logical-op-parentheses" OnlyByNvidia ["parentheses" "all"],
    MacroRedefined "macro-redefined" Always [],
    MissingDeclarations "missing-declarations" Always [],
    Multichar "multichar" Always ["all"],
    Parentheses "parentheses" Always ["all"],
    ParenthesesEquality "parentheses-equality" Always ["parentheses" "all"],
    PointerIntegerCompare "pointer-integer-compare" Always [],
    PointerSign "pointer-sign" Always [],
    PointerTypeMismatch "pointer-type-mismatch" Always [],
    Portability "portability" NotByNvidia [],
    ReturnStackAddress "return-stack-address" Always ["return-local-addr"],
    ReturnType "return-type" Always ["all"],
    ShiftOpParentheses "shift-op-parentheses" Always ["parentheses" "all"],
    SizeofArrayArgument "sizeof-array-argument" Always ["all"],
    OutOfRangeCompare "tautological-constant-out-of-range-compare" Always ["tautological-compare"],
    TypedefRedefinition "typedef-redefinition" OnlyByNvidia [],
    Uninitialised "uninitialized" NotByNvidia ["all"],
    UnknownAttributes "unknown-attributes" Always ["attributes"],
    UnknownEscape "unknown-escape-sequence" Always [],
    Unsequenced "unsequenced" Always ["sequence-point"],
    UnusedComparison "unused-comparison" Always ["unused-value" "unused" "all"],
    UnusedValue "unused-value" Always ["unused" "all"],
}

const _: () = assert!(TABLE.len() <= u64::BITS as usize);

impl Warning {
    /// What follows `-W`.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    fn given(self) -> Given {
        TABLE[self as usize].2
    }
}

/// What becomes of a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Ignored,
    Warning,
    Error,
}

/// What options and pragmas have said. The sets have a bit for each warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switches {
    /// `-w`, which wins over all the rest.
    pub silent: bool,
    all_are_errors: bool,
    on: u64,
    off: u64,
    errors: u64,
    spared: u64,
}

impl Switches {
    pub fn level(self, warning: Warning, compiler: Compiler) -> Level {
        let has = |set: u64| set >> warning as u32 & 1 != 0;
        let (is_given, is_promoted) = match (warning.given(), compiler == Compiler::Nvidia) {
            (Given::OnlyByNvidia, false) => (false, true),
            (Given::NotByNvidia, true) => (true, false),
            _ => (true, warning != Warning::Message),
        };
        if self.silent || has(self.off) || !(is_given || has(self.on)) {
            Level::Ignored
        } else if has(self.errors) || (self.all_are_errors && is_promoted && !has(self.spared)) {
            Level::Error
        } else {
            Level::Warning
        }
    }

    /// Obeys the option `-W{text}`. Clang has many more names than we do, so any is taken.
    pub fn obey_option(&mut self, text: &str) {
        if let "error" | "no-error" = text {
            self.all_are_errors = text == "error";
        } else if let Some(name) = text.strip_prefix("error=") {
            self.set(name, Level::Error);
        } else if let Some(name) = text.strip_prefix("no-error=") {
            (self.errors, self.spared) = (self.errors & !named(name), self.spared | named(name));
        } else if let Some(name) = text.strip_prefix("no-") {
            self.set(name, Level::Ignored);
        } else {
            (self.on, self.off) = (self.on | named(text), self.off & !named(text));
        }
    }

    /// Obeys the words after `#pragma clang diagnostic`. `pushed` has the states to go back to.
    pub fn obey_pragma(&mut self, words: &[&str], pushed: &mut Vec<Switches>) {
        let (level, option) = match *words {
            ["push"] => return pushed.push(*self),
            ["pop"] => return *self = pushed.pop().unwrap_or(*self),
            ["ignored", option] => (Level::Ignored, option),
            ["warning", option] => (Level::Warning, option),
            ["error" | "fatal", option] => (Level::Error, option),
            _ => return,
        };
        if let Some(name) = option.trim_matches('"').strip_prefix("-W") {
            self.set(name, level);
        }
    }

    fn set(&mut self, name: &str, level: Level) {
        let put =
            |set: u64, is_in: bool| if is_in { set | named(name) } else { set & !named(name) };
        self.on = put(self.on, level != Level::Ignored);
        self.off = put(self.off, level == Level::Ignored);
        self.errors = put(self.errors, level == Level::Error);
        self.spared = put(self.spared, level == Level::Warning);
    }
}

/// The warnings that a name stands for.
fn named(name: &str) -> u64 {
    let members = TABLE.iter().filter(|(_, own, _, groups)| {
        *own == name || groups.contains(&name) || name == "everything"
    });
    members.map(|(warning, ..)| 1 << *warning as u32).sum()
}

#[cfg(test)]
mod tests {
    use super::TABLE;

    #[test]
    fn the_manual_names_each_warning() {
        let manual = include_str!("../../docs/diagnostics.md");
        for (_, name, ..) in TABLE {
            assert!(manual.contains(&format!("`{name}`")), "{name}");
        }
    }
}
