//! IR to text.

use std::fmt::{self, Display, Formatter};

use ferrocl_abi::kernel::{ArgKind, Signature};

use super::lex::{is_word_char, quoted};
use super::{ACCESSES, IMAGE_KINDS, INLINING, SCALARS, name_in, ops};
use crate::cfg::Cfg;
use crate::{
    Block, Edge, FuncId, Function, Global, GlobalId, Id, Inline, Module, Op, Scalar, Table,
    Terminator, Type, Value,
};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.scalar {
            Scalar::Ptr(space) => write!(f, "ptr.{}", space.name())?,
            scalar => f.write_str(name_in(SCALARS, scalar))?,
        }
        if self.lanes == 1 { Ok(()) } else { write!(f, "x{}", self.lanes) }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut gap = "";
        for file in &self.files {
            writeln!(f, "file {}", quoted(file))?;
            gap = "\n";
        }
        for (id, global) in self.globals.iter() {
            f.write_str(std::mem::replace(&mut gap, "\n"))?;
            write_global(f, self, id, global)?;
        }
        for (id, func) in self.functions.iter() {
            f.write_str(std::mem::replace(&mut gap, "\n"))?;
            Printer::new(Some(self), func).write(f, function_name(Some(self), id))?;
        }
        Ok(())
    }
}

/// With no module to name them, other symbols are shown by their ids.
impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer::new(None, self).write(f, symbol(&self.name, None))
    }
}

fn write_global(f: &mut Formatter, module: &Module, id: GlobalId, global: &Global) -> fmt::Result {
    let Global { linkage, space, size, align, .. } = *global;
    let (linkage, name, space) = (linkage.name(), global_name(Some(module), id), space.name());
    write!(f, "global {linkage} {name} {space} size {size} align {align}")?;
    if !global.init.is_empty() {
        f.write_str(" init \"")?;
        global.init.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str("\"")?;
    }
    for relocation in &global.relocations {
        let target = global_name(Some(module), relocation.target);
        write!(f, " relocate {} {target} {:+}", relocation.offset, relocation.addend)?;
    }
    writeln!(f)
}

fn symbol(name: &str, index: Option<usize>) -> String {
    let index = index.map_or(String::new(), |index| format!("#{index}"));
    if !name.is_empty() && name.chars().all(is_word_char) {
        format!("@{name}{index}")
    } else {
        format!("@{}{index}", quoted(name))
    }
}

fn name_among<K: Id + Display, V>(
    table: Option<&Table<K, V>>,
    id: K,
    name: fn(&V) -> &str,
) -> String {
    let Some((table, entry)) = table.and_then(|table| Some((table, table.get(id)?))) else {
        return format!("@{id}");
    };
    let shared = table.values().filter(|other| name(other) == name(entry)).nth(1).is_some();
    symbol(name(entry), shared.then(|| id.index()))
}

pub(super) fn function_name(module: Option<&Module>, id: FuncId) -> String {
    name_among(module.map(|module| &module.functions), id, |func| &func.name)
}

pub(super) fn global_name(module: Option<&Module>, id: GlobalId) -> String {
    name_among(module.map(|module| &module.globals), id, |global| &global.name)
}

fn list<T: Display>(items: impl Iterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        items
            .clone()
            .enumerate()
            .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}

fn flag(set: bool, text: &str) -> &str {
    if set { text } else { "" }
}

/// Prints the parts of a function, whose ids must be in range but which may be wrong otherwise.
pub(crate) struct Printer<'a> {
    module: Option<&'a Module>,
    func: &'a Function,
    cfg: Cfg,
    numbers: Table<Value, Option<usize>>,
}

impl<'a> Printer<'a> {
    pub fn new(module: Option<&'a Module>, func: &'a Function) -> Printer<'a> {
        let cfg = Cfg::new(func);
        let mut numbers = func.values.side(None);
        let values = cfg.order.iter().flat_map(|&b| func[b].params.iter().chain(&func[b].insts));
        for (number, &value) in values.filter(|&&value| func.ty(value) != Type::VOID).enumerate() {
            numbers[value] = Some(number);
        }
        Printer { module, func, cfg, numbers }
    }

    fn write(&self, f: &mut Formatter, name: String) -> fmt::Result {
        let func = self.func;
        write!(f, "function {} {name} -> {}", func.linkage.name(), func.result)?;
        if func.inline != Inline::Auto {
            write!(f, " {}", name_in(INLINING, func.inline))?;
        }
        writeln!(f, " {{")?;
        func.kernel.iter().try_for_each(|signature| write_signature(f, signature))?;
        for (id, slot) in func.slots.iter() {
            writeln!(f, "    slot {id} size {} align {}", slot.size, slot.align)?;
        }
        for &block in &self.cfg.order {
            writeln!(f, "{}", self.header(block))?;
            for &inst in &func[block].insts {
                write!(f, "    {}", self.inst(inst))?;
                let loc = func[inst].loc;
                if f.alternate() && loc.line != 0 {
                    write!(f, " at {} {} {}", loc.file, loc.line, loc.column)?;
                }
                writeln!(f)?;
            }
            if func[block].term != Terminator::Open {
                writeln!(f, "    {}", self.terminator(block))?;
            }
        }
        writeln!(f, "}}")
    }

    pub fn header(&self, block: Block) -> impl Display {
        let data = &self.func[block];
        let param = |&p: &Value| format!("{}: {}", self.value(p), self.func.ty(p));
        fmt::from_fn(move |f| {
            write!(f, "b{}", self.cfg.position(block))?;
            if !data.params.is_empty() {
                write!(f, "({})", list(data.params.iter().map(param)))?;
            }
            write!(f, "{}{}:", flag(data.unroll, " unroll"), flag(data.cold, " cold"))
        })
    }

    fn inst(&self, value: Value) -> impl Display {
        let inst = &self.func[value];
        fmt::from_fn(move |f| {
            if inst.ty != Type::VOID {
                write!(f, "{}: {} = ", self.value(value), inst.ty)?;
            }
            ops::write(f, inst.op, self.module)?;
            f.write_str(flag(inst.no_wrap, " no_wrap"))?;
            write!(f, "{}{}", flag(!inst.args.is_empty(), " "), self.values(&inst.args))
        })
    }

    /// The instruction, with the types of its operands in a comment.
    pub fn inst_with_types(&self, value: Value) -> String {
        let types = self.func[value].args.iter().map(|&arg| self.func.ty(arg));
        format!("{} ; ({})", self.inst(value), list(types))
    }

    pub fn terminator(&self, block: Block) -> impl Display {
        fmt::from_fn(move |f| match &self.func[block].term {
            Terminator::Jump(edge) => write!(f, "jump {}", self.edge(edge)),
            Terminator::Branch(condition, [a, b]) => {
                write!(f, "branch {}, {}, {}", self.value(*condition), self.edge(a), self.edge(b))
            }
            Terminator::Switch(value, cases, edges) => {
                write!(f, "switch {}", self.value(*value))?;
                edges.iter().enumerate().try_for_each(|(index, edge)| match cases.get(index) {
                    Some(case) => write!(f, ", {case} {}", self.edge(edge)),
                    None => write!(f, ", default {}", self.edge(edge)),
                })
            }
            Terminator::Return(Some(value)) => write!(f, "return {}", self.value(*value)),
            Terminator::Return(None) => f.write_str("return"),
            Terminator::Open => Ok(()),
        })
    }

    fn edge(&self, edge: &Edge) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "b{}", self.cfg.position(edge.to))?;
            if edge.args.is_empty() { Ok(()) } else { write!(f, "({})", self.values(&edge.args)) }
        })
    }

    fn values(&self, values: &[Value]) -> impl Display {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn value(&self, value: Value) -> impl Display {
        let inst = &self.func[value];
        fmt::from_fn(move |f| match (inst.op, self.numbers[value]) {
            (Op::Const(bits), _) => write!(f, "{}:{}", constant(inst.ty.scalar, bits), inst.ty),
            (Op::Undef, _) => write!(f, "undef:{}", inst.ty),
            (_, Some(number)) => write!(f, "v{number}"),
            (_, None) => write!(f, "unplaced.{value}"),
        })
    }
}

fn constant(scalar: Scalar, bits: u64) -> impl Display {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    fmt::from_fn(move |f| match scalar {
        Scalar::Bool => write!(f, "{}", bits != 0),
        Scalar::F32 if !single.is_nan() => write!(f, "{single:?}"),
        Scalar::F64 if !double.is_nan() => write!(f, "{double:?}"),
        Scalar::F16 | Scalar::F32 | Scalar::F64 => write!(f, "{bits:#x}"),
        _ => write!(f, "{}", scalar.signed(bits)),
    })
}

fn write_signature(f: &mut Formatter, signature: &Signature) -> fmt::Result {
    write!(f, "    kernel{}", flag(signature.uniform_groups, " uniform"))?;
    f.write_str(flag(signature.hidden, " hidden"))?;
    if let Some([x, y, z]) = signature.required_size {
        write!(f, " size {x} {y} {z}")?;
    }
    if let Some(size) = signature.sub_group_size {
        write!(f, " sub_group_size {size}")?;
    }
    if let Some(count) = signature.sub_group_count {
        write!(f, " sub_groups {count}")?;
    }
    if !signature.attributes.is_empty() {
        write!(f, " attributes {}", quoted(&signature.attributes))?;
    }
    writeln!(f)?;
    for arg in &signature.args {
        write!(f, "    arg {} {} ", quoted(&arg.name), quoted(&arg.type_name))?;
        match arg.kind {
            ArgKind::Value(size) => write!(f, "value {size}"),
            ArgKind::Aggregate(size) => write!(f, "aggregate {size}"),
            ArgKind::Global => f.write_str("global"),
            ArgKind::Constant => f.write_str("constant"),
            ArgKind::Local => f.write_str("local"),
            ArgKind::Image(kind, access) => {
                write!(f, "image {} {}", name_in(IMAGE_KINDS, kind), name_in(ACCESSES, access))
            }
            ArgKind::Sampler => f.write_str("sampler"),
            ArgKind::Queue => f.write_str("queue"),
            ArgKind::Pipe(access) => write!(f, "pipe {}", name_in(ACCESSES, access)),
        }?;
        write!(f, "{}{}", flag(arg.is_const, " const"), flag(arg.is_volatile, " volatile"))?;
        writeln!(f, "{}{}", flag(arg.is_restrict, " restrict"), flag(arg.is_depth, " depth"))?;
    }
    Ok(())
}
