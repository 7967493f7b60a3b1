//! Statements, and the rules for where each may stand.

use super::expression::{Kind, Ty};
use super::{Generator, SHARE, SHARED_ARGS};

const MAX_NESTING: usize = 5;
const MAX_LOOPS: usize = 3;

/// What may be done at a place in a function.
#[derive(Clone, Default)]
struct Scope {
    /// Whether the whole group gets here together, and goes on together.
    together: bool,
    /// Whether barriers may stand where it does.
    barriers: bool,
    /// Statements that leave this place, which any work-item may take on its own.
    exits: Vec<String>,
    /// Those that only the whole group may take.
    group_exits: Vec<String>,
}

impl Scope {
    fn apart(&self) -> Scope {
        Scope { together: false, group_exits: Vec::new(), ..self.clone() }
    }

    /// Inside a statement that takes these jumps for itself.
    fn catching(&self, jumps: &[&str]) -> Scope {
        let mut scope = self.clone();
        scope.exits.retain(|exit| !jumps.contains(&exit.as_str()));
        scope.group_exits.retain(|exit| !jumps.contains(&exit.as_str()));
        let exits = if scope.together { &mut scope.group_exits } else { &mut scope.exits };
        exits.extend(jumps.iter().map(|&jump| jump.to_owned()));
        scope
    }
}

impl Generator {
    pub(super) fn body(&mut self, barriers: bool, result: Option<Ty>) {
        let leave =
            result.map_or("return;".to_owned(), |ty| format!("return {};", self.expression(ty, 1)));
        let scope =
            Scope { together: barriers || self.random.one_in(2), barriers, ..Scope::default() };
        let scope = scope.catching(&[&leave]);
        while self.budget > 0 {
            self.statement(&scope);
        }
    }

    fn block(&mut self, scope: &Scope) {
        for _ in 0..=self.random.below(3) {
            self.statement(scope);
        }
    }

    fn statement(&mut self, scope: &Scope) {
        self.budget = self.budget.saturating_sub(1);
        let nests = self.budget > 0 && self.text.depth < MAX_NESTING;
        let together = scope.together && !self.random.one_in(3);
        let inner = if together { scope.clone() } else { scope.apart() };
        if self.random.below(10) < if self.is_short { 7 } else { 1 } {
            let is_for_group = scope.together && scope.barriers && self.random.one_in(3);
            return if is_for_group { self.group_idiom() } else { self.idiom() };
        }
        match self.random.below(28) {
            0..=3 if nests => self.branch(&inner),
            4..=6 if nests && self.counters.len() < MAX_LOOPS => self.repeat(&inner),
            7 if nests => self.switch(&inner),
            8 if nests && self.counters.is_empty() => self.tangle(&scope.apart()),
            9..=11 => self.exit(scope),
            12..=14 if scope.together && scope.barriers => self.exchange(),
            15 if scope.together => {
                let (a, b) = (self.uniform(), self.uniform());
                self.line(format!("common = {a} * 5 + {b};"));
            }
            16 | 17 if self.counters.len() < 2 => self.call(scope),
            18 => self.atomic(),
            19..=21 => self.store(),
            22 => {
                let (name, test) = (self.random.pick(&["flag", "odd"]), self.condition(2));
                self.line(format!("{name} = {test};"));
            }
            23 if self.counters.len() < 2 => self.sweep(),
            24 | 25 if scope.together && scope.barriers && self.is_modern => {
                self.across_sub_group()
            }
            _ => self.assign(),
        }
    }

    /// A condition that leaves the group together if the scope needs that.
    fn test(&mut self, together: bool) -> String {
        match together {
            true => format!("({} % 3 != {})", self.uniform(), self.random.below(3)),
            false => self.condition(1),
        }
    }

    fn selector(&mut self, together: bool) -> String {
        if together { self.uniform() } else { self.expression(Ty::UINT, 1) }
    }

    fn branch(&mut self, scope: &Scope) {
        let test = self.test(scope.together);
        self.line(format!("if ({test}) {{"));
        self.block(scope);
        if self.random.one_in(2) {
            self.line("} else {");
            self.block(scope);
        }
        self.line("}");
    }

    fn repeat(&mut self, scope: &Scope) {
        let counter = self.fresh("i");
        let bound = match self.random.below(3) {
            0 => (1 + self.random.below(5)).to_string(),
            1 => format!("{} % 5", self.uniform()),
            _ => format!("{} % 6", self.selector(scope.together)),
        };
        let hint = self.random.pick(&["", "", "", "_Pragma(\"unroll\") "]);
        let (head, foot) = match self.random.below(5) {
            0 => (
                format!("for (int {counter} = {bound}; {counter} > 0; {counter}--) {{"),
                "}".into(),
            ),
            1 => (
                format!("{{ int {counter} = 0; do {{"),
                format!("}} while (++{counter} < {bound}); }}"),
            ),
            _ => (
                format!("{hint}for (int {counter} = 0; {counter} < {bound}; {counter}++) {{"),
                "}".into(),
            ),
        };
        self.line(head);
        self.counters.push((counter, scope.together));
        self.block(&scope.catching(&["break;", "continue;"]));
        self.counters.pop();
        self.line(foot);
    }

    fn switch(&mut self, scope: &Scope) {
        let selector = self.selector(scope.together);
        self.line(format!("switch ({selector} % 6) {{"));
        let scope = scope.catching(&["break;"]);
        for label in ["case 0:;", "case 3: case 4:;", "default:;", "case 1:;"] {
            if !self.random.one_in(4) {
                self.line(label);
                self.statement(&scope);
                if !self.random.one_in(3) {
                    self.line("break;");
                }
            }
        }
        self.line("}");
    }

    /// Labelled pieces that jump among each other, which mostly makes irreducible loops.
    fn tangle(&mut self, scope: &Scope) {
        let labels: Vec<String> = (0..2 + self.random.below(3)).map(|_| self.fresh("l")).collect();
        let mut scope = scope.clone();
        scope.exits.extend(labels.iter().map(|to| format!("if (fuel) {{ fuel--; goto {to}; }}")));
        for label in &labels {
            let (test, to) = (self.condition(1), self.random.pick(&labels));
            self.line(format!("if ({test}) if (fuel) {{ fuel--; goto {to}; }}"));
            self.line(format!("{label}:;"));
            self.statement(&scope);
        }
        self.exit(&scope);
    }

    fn exit(&mut self, scope: &Scope) {
        let exits = if scope.together { &scope.group_exits } else { &scope.exits };
        if exits.is_empty() {
            return self.assign();
        }
        let (exit, test) = (self.random.pick(exits), self.test(scope.together));
        // Returning too readily would hide the rest of the function.
        let rarely =
            if exit.starts_with("return") { self.test(scope.together) } else { "1".into() };
        self.line(format!("if ({test} && {rarely}) {exit}"));
    }

    /// A longer loop over an input, whose addresses step evenly.
    fn sweep(&mut self) {
        let (name, ty) = self.random.pick(&self.variables);
        let counter = self.random.pick(&["int", "uint", "size_t", "uchar"]);
        let first = self.random.pick(&["0", "1", "lid % 4", "n % 3"]);
        let end = self.random.pick(&["16", "n % 20", "gid % 20", "(in[gid] & 15)"]);
        let step = self.random.pick(&["k++", "k += 3"]);
        let element = self.random.pick(&[
            "in[gid + k * 40]",
            "in[gid * 3 + k]",
            "in[k] * in[1000 - gid - k]",
            "in[(uchar)(k * 30 + gid)]",
            "(in + gid)[k + 2] - (in + gid)[k + 1]",
            "(array[k & 7] += in[k])",
        ]);
        let update = if ty.kind == Kind::Signed { "^=" } else { "+=" };
        let head = format!("for ({counter} k = {first}; k < {end}; {step})");
        self.line(format!("{head} {name} {update} ({ty})({element});"));
    }

    /// Passes values around the group. The tile is free again afterwards.
    fn exchange(&mut self) {
        let (given, index) = (self.expression(Ty::UINT, 2), self.expression(Ty::UINT, 1));
        let step = self.random.below(5);
        let (middle, from) = match self.random.below(6) {
            0 => {
                let add = "if (lid < s && lid + s < group) tile[lid] += tile[lid + s];";
                (format!("for (uint s = 64; s > 0; s >>= 1) {{ {add} SYNC; }} "), "0".to_owned())
            }
            1 => (format!("atomic_add(tile + {index} % group, lid); SYNC; "), "lid".to_owned()),
            2 => ("if (lid == 0) tile[0] ^= tile[group - 1]; SYNC; ".to_owned(), "0".to_owned()),
            3 => (String::new(), format!("{index} % group")),
            4 => (String::new(), "group - 1 - lid".to_owned()),
            _ => (String::new(), format!("(lid + {step}) % group")),
        };
        let (name, ty) = self.random.pick(&self.variables);
        self.line(format!("tile[lid] = {given}; SYNC; {middle}{name} = ({ty})tile[{from}]; SYNC;"));
    }

    /// An operation of a sub-group, or of those in it that pass a test.
    fn across_sub_group(&mut self) {
        let ((name, ty), index) = (self.random.pick(&self.variables), self.expression(Ty::UINT, 1));
        let (lane, given) = (ty.lane(), self.expression(ty.lane(), 2));
        let target = if ty.lanes > 1 { format!("{name}.s1") } else { name };
        let combine = self.random.pick(if ty.kind == Kind::Unsigned {
            &["add", "max"]
        } else {
            &["min", "max"]
        });
        let (test, call) = match self.random.below(5) {
            0 => ("1".to_owned(), format!("shuffle, {given}, {index} % get_sub_group_size()")),
            1 => ("1".to_owned(), format!("broadcast, {given}, n % get_sub_group_size()")),
            2 => (self.condition(1), format!("clustered_reduce_{combine}, {given}, 4")),
            _ => {
                let kind = self.random.pick(&["reduce", "scan_inclusive", "scan_exclusive"]);
                (self.condition(1), format!("non_uniform_{kind}_{combine}, {given}"))
            }
        };
        self.line(format!("if ({test}) {target} = ({lane})ACROSS({call});"));
    }

    fn call(&mut self, scope: &Scope) {
        let allowed = scope.together && scope.barriers;
        let helpers: Vec<_> =
            self.helpers.iter().filter(|h| allowed || !h.has_barriers).cloned().collect();
        if helpers.is_empty() {
            return self.assign();
        }
        let helper = self.random.pick(&helpers);
        let targets: Vec<_> =
            self.variables.iter().filter(|v| v.1 == helper.result).cloned().collect();
        let (target, given) = (self.random.pick(&targets).0, self.expression(helper.param, 1));
        let spot = self.random.pick(&["array + 1", "array + lid % 8", "&left.word"]);
        self.line(format!("{target} = {}({SHARED_ARGS}, {given}, {spot});", helper.name));
    }

    fn atomic(&mut self) {
        let kind = self.random.below(4);
        let name = ["add", "xor", "max", "or"][kind as usize];
        let together = self.random.one_in(2);
        let (index, value) = (self.selector(together), self.expression(Ty::UINT, 1));
        self.line(format!("atomic_{name}(counters + {} + {index} % 4, {value});", kind * 4));
    }

    fn store(&mut self) {
        let (index, value) = (self.expression(Ty::UINT, 1), self.expression(Ty::UINT, 2));
        let line = match self.random.below(10) {
            0 => self
                .random
                .pick(&["left = right;", "right = left;", "left = lid & 1 ? left : right;"])
                .into(),
            1 => {
                let lanes = self.random.pick(&[2, 3, 4, 8]);
                let spread = format!("vload{lanes}(0, array) + {value}");
                format!("vstore{lanes}({spread}, 0, out + gid * {SHARE});")
            }
            2 => format!("((global uchar *)out)[gid * {} + {index} % 7] = {value};", SHARE * 4),
            _ => {
                format!("{} {} {value};", self.place(&index), self.random.pick(&["=", "+=", "^="]))
            }
        };
        self.line(line);
    }

    fn assign(&mut self) {
        let (mut name, mut ty) = self.random.pick(&self.variables);
        if ty.lanes > 1 && self.random.one_in(3) {
            (name, ty) = (format!("{name}.s{:x}", self.random.below(ty.lanes)), ty.lane());
        }
        let update = if ty.kind == Kind::Signed { "^=" } else { "+=" };
        let (operator, value) = (self.random.pick(&["=", update]), self.expression(ty, 3));
        self.line(format!("{name} {operator} {value};"));
    }
}
