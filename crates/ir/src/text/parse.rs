//! Text to IR.

use ferrocl_abi::kernel::{ArgInfo, ArgKind, Signature};
use rustc_hash::FxHashMap;

use super::lex::{Expected, Line, Symbol};
use super::{ACCESSES, IMAGE_KINDS, INLINING, SCALARS, named_in, ops};
use crate::{
    Args, Block, Edge, FuncId, Function, Global, GlobalId, Id, Inst, Linkage, Loc, Module, Op,
    Relocation, Scalar, SlotData, Space, Terminator, Type, Value,
};

/// Why text is no IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected {expected} before `{found}`")]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// What should have come next.
    pub expected: &'static str,
    /// The rest of the line.
    pub found: String,
}

/// Reads a module. Values and blocks may have any names. The result is not verified.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let mut symbols = Symbols::default();
    each_line(text, |line| symbols.declare(line))?;
    let mut module = Module::default();
    let mut body: Option<Body> = None;
    each_line(text, |line| {
        if let Some(finished) = body.take_if(|_| line.eat("}")) {
            module.functions.push(finished.finish()?);
        } else if let Some(body) = &mut body {
            body.statement(line, &symbols)?;
        } else if line.eat("file") {
            module.files.push(line.string()?);
        } else if line.eat("global") {
            module.globals.push(global(line, &symbols)?);
        } else {
            body = Some(Body::open(line)?);
        }
        if line.at_end() { Ok(()) } else { Err("the end of the line") }
    })?;
    match body {
        None => Ok(module),
        Some(_) => {
            Err(ParseError { line: text.lines().count(), expected: "}", found: String::new() })
        }
    }
}

fn each_line<'a>(
    text: &'a str,
    mut read: impl FnMut(&mut Line<'a>) -> Expected<()>,
) -> Result<(), ParseError> {
    for (index, mut line) in text.lines().map(Line::new).enumerate().filter(|(_, l)| !l.at_end()) {
        read(&mut line).map_err(|expected| ParseError {
            line: index + 1,
            expected,
            found: line.rest().to_owned(),
        })?;
    }
    Ok(())
}

/// The module's symbols, which are found first so that they can be used before their definitions.
#[derive(Default)]
pub(super) struct Symbols {
    functions: FxHashMap<Symbol, usize>,
    globals: FxHashMap<Symbol, usize>,
}

impl Symbols {
    fn declare(&mut self, line: &mut Line) -> Expected<()> {
        let table = match line.word() {
            Ok("function") => &mut self.functions,
            Ok("global") => &mut self.globals,
            _ => return Ok(()),
        };
        linkage(line)?;
        let index = table.len();
        table.insert(line.symbol()?, index).map_or(Ok(()), |_| Err("a new symbol"))
    }

    pub fn function(&self, line: &mut Line) -> Expected<FuncId> {
        self.functions.get(&line.symbol()?).map(|&id| FuncId::new(id)).ok_or("a known function")
    }

    pub fn global(&self, line: &mut Line) -> Expected<GlobalId> {
        self.globals.get(&line.symbol()?).map(|&id| GlobalId::new(id)).ok_or("a known variable")
    }
}

fn linkage(line: &mut Line) -> Expected<Linkage> {
    line.read("a linkage", Linkage::from_name)
}

fn global(line: &mut Line, symbols: &Symbols) -> Expected<Global> {
    let (linkage, (name, _)) = (linkage(line)?, line.symbol()?);
    let space = line.read("an address space", Space::from_name)?;
    let (size, align) = (line.field("size")?, line.field("align")?);
    let digits = if line.eat("init") { line.string()? } else { String::new() };
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let init = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>().ok_or("hex bytes")?;
    let mut relocations = Vec::new();
    while line.eat("relocate") {
        let (offset, target) = (line.number()?, symbols.global(line)?);
        relocations.push(Relocation { offset, target, addend: line.number()? });
    }
    Ok(Global { name, linkage, space, size, align, init, relocations })
}

fn ty(line: &mut Line) -> Expected<Type> {
    line.read("a type", |word| {
        let (scalar, lanes) = word.rsplit_once('x').unwrap_or((word, "1"));
        let scalar = match scalar.strip_prefix("ptr.") {
            Some(space) => Scalar::Ptr(Space::from_name(space)?),
            None => named_in(SCALARS, scalar)?,
        };
        Some(Type::new(scalar, lanes.parse().ok()?))
    })
}

fn constant(text: &str, scalar: Scalar) -> Option<u64> {
    match (text.strip_prefix("0x"), scalar) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
        (_, Scalar::Bool) => text.parse::<bool>().ok().map(u64::from),
        (_, Scalar::F32) => text.parse::<f32>().ok().map(|value| value.to_bits().into()),
        (_, Scalar::F64) => text.parse::<f64>().ok().map(f64::to_bits),
        _ => text.parse::<i128>().ok().map(|value| value as u64),
    }
}

fn signature(line: &mut Line) -> Expected<Signature> {
    let (uniform_groups, hidden) = (line.eat("uniform"), line.eat("hidden"));
    let required_size = match line.eat("size") {
        true => Some([line.number()?, line.number()?, line.number()?]),
        false => None,
    };
    let sub_group_size = line.eat("sub_group_size").then(|| line.number()).transpose()?;
    let sub_group_count = line.eat("sub_groups").then(|| line.number()).transpose()?;
    let attributes = if line.eat("attributes") { line.string()? } else { String::new() };
    Ok(Signature {
        args: Vec::new(),
        required_size,
        attributes,
        uniform_groups,
        hidden,
        sub_group_size,
        sub_group_count,
    })
}

fn arg(line: &mut Line) -> Expected<ArgInfo> {
    let (name, type_name) = (line.string()?, line.string()?);
    let kind = match line.word()? {
        "value" => ArgKind::Value(line.number()?),
        "aggregate" => ArgKind::Aggregate(line.number()?),
        "global" => ArgKind::Global,
        "constant" => ArgKind::Constant,
        "local" => ArgKind::Local,
        "sampler" => ArgKind::Sampler,
        "queue" => ArgKind::Queue,
        "pipe" => ArgKind::Pipe(line.read("an access", |word| named_in(ACCESSES, word))?),
        "image" => ArgKind::Image(
            line.read("a kind of image", |word| named_in(IMAGE_KINDS, word))?,
            line.read("an access", |word| named_in(ACCESSES, word))?,
        ),
        _ => return Err("a kind of argument"),
    };
    let [is_const, is_volatile, is_restrict, is_depth] =
        ["const", "volatile", "restrict", "depth"].map(|qualifier| line.eat(qualifier));
    Ok(ArgInfo { name, type_name, kind, is_const, is_volatile, is_restrict, is_depth })
}

/// A function that is being read. Each name gets its id when it is first seen, and maps to that id
/// and to whether its definition has come.
struct Body<'a> {
    func: Function,
    block: Option<Block>,
    values: FxHashMap<&'a str, (Value, bool)>,
    blocks: FxHashMap<&'a str, (Block, bool)>,
}

impl<'a> Body<'a> {
    fn open(line: &mut Line) -> Expected<Body<'a>> {
        line.expect("function")?;
        let (linkage, (name, _)) = (linkage(line)?, line.symbol()?);
        line.expect("->")?;
        let mut func = Function::new(name, &[], ty(line)?);
        func.linkage = linkage;
        func.inline = line.read("a hint", |word| named_in(INLINING, word)).unwrap_or_default();
        line.expect("{")?;
        Ok(Body { func, block: None, values: FxHashMap::default(), blocks: FxHashMap::default() })
    }

    fn finish(self) -> Expected<Function> {
        let defined =
            self.values.values().all(|entry| entry.1) && self.blocks.values().all(|entry| entry.1);
        if defined { Ok(self.func) } else { Err("a definition of every value and block") }
    }

    fn statement(&mut self, line: &mut Line<'a>, symbols: &Symbols) -> Expected<()> {
        let code = line.rest().split(';').next().unwrap_or_default().trim_end();
        if self.block.is_none() && self.declaration(line)? {
            return Ok(());
        }
        if code.ends_with(':') {
            return self.header(line);
        }
        let block = self.block.ok_or("a block")?;
        if self.func[block].term != Terminator::Open {
            return Err("a new block");
        }
        match self.terminator(line)? {
            Terminator::Open => {
                let inst = self.inst(line, symbols)?;
                self.func[block].insts.push(inst);
            }
            term => self.func[block].term = term,
        }
        Ok(())
    }

    /// Reads one of the lines before the first block, if this is one.
    fn declaration(&mut self, line: &mut Line) -> Expected<bool> {
        if line.eat("kernel") {
            self.func.kernel = Some(signature(line)?);
        } else if line.eat("arg") {
            self.func.kernel.as_mut().ok_or("`kernel` first")?.args.push(arg(line)?);
        } else if line.eat("slot") {
            let next = self.func.slots.len();
            line.read("the next slot", |word| ops::slot(word).filter(|s| s.index() == next))?;
            let (size, align) = (line.field("size")?, line.field("align")?);
            self.func.slots.push(SlotData { size, align });
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn header(&mut self, line: &mut Line<'a>) -> Expected<()> {
        let entry = self.block_named(line.word()?);
        if std::mem::replace(&mut entry.1, true) {
            return Err("a new name for the block");
        }
        let block = entry.0;
        self.block = Some(block);
        let mut separator = "(";
        while line.eat(separator) {
            let param = self.definition(line)?;
            self.func[block].params.push(param);
            separator = ",";
        }
        if separator == "," {
            line.expect(")")?;
        }
        self.func[block].unroll = line.eat("unroll");
        self.func[block].cold = line.eat("cold");
        line.expect(":")
    }

    /// `name: type`
    fn definition(&mut self, line: &mut Line<'a>) -> Expected<Value> {
        let entry = self.value_named(line.word()?);
        if std::mem::replace(&mut entry.1, true) {
            return Err("a new name for the value");
        }
        let value = entry.0;
        line.expect(":")?;
        self.func[value].ty = ty(line)?;
        Ok(value)
    }

    fn inst(&mut self, line: &mut Line<'a>, symbols: &Symbols) -> Expected<Value> {
        let mut ahead = *line;
        let value = if ahead.word().is_ok() && ahead.eat(":") {
            let value = self.definition(line)?;
            line.expect("=")?;
            value
        } else {
            self.func.add_value(Op::Param, Type::VOID, &[], Loc::default())
        };
        let (op, no_wrap) = (ops::read(line, symbols)?, line.eat("no_wrap"));
        let bare = line.at_end() || line.peek() == "at";
        let args = if bare { Args::new() } else { self.operands(line)? };
        let loc = match line.eat("at") {
            true => Loc { file: line.number()?, line: line.number()?, column: line.number()? },
            false => Loc::default(),
        };
        self.func[value] = Inst { op, ty: self.func.ty(value), args, loc, no_wrap };
        Ok(value)
    }

    /// Gives [`Terminator::Open`] if the line holds something else.
    fn terminator(&mut self, line: &mut Line<'a>) -> Expected<Terminator> {
        Ok(if line.eat("jump") {
            Terminator::Jump(self.edge(line)?)
        } else if line.eat("branch") {
            let condition = self.operand(line)?;
            let mut edge = || line.expect(",").and_then(|()| self.edge(line));
            Terminator::Branch(condition, [edge()?, edge()?])
        } else if line.eat("switch") {
            let (value, mut cases, mut edges) = (self.operand(line)?, Vec::new(), Vec::new());
            while edges.len() == cases.len() {
                line.expect(",")?;
                if !line.eat("default") {
                    cases.push(line.number()?);
                }
                edges.push(self.edge(line)?);
            }
            Terminator::Switch(value, cases, edges)
        } else if line.eat("return") {
            Terminator::Return(if line.at_end() { None } else { Some(self.operand(line)?) })
        } else {
            Terminator::Open
        })
    }

    fn edge(&mut self, line: &mut Line<'a>) -> Expected<Edge> {
        let mut edge = Edge::from(self.block_named(line.word()?).0);
        if line.eat("(") {
            edge.args = self.operands(line)?;
            line.expect(")")?;
        }
        Ok(edge)
    }

    fn operands(&mut self, line: &mut Line<'a>) -> Expected<Args> {
        let mut args = Args::new();
        while args.is_empty() || line.eat(",") {
            args.push(self.operand(line)?);
        }
        Ok(args)
    }

    fn operand(&mut self, line: &mut Line<'a>) -> Expected<Value> {
        let word = line.read("an operand", Some)?;
        if !line.eat(":") {
            return Ok(self.value_named(word).0);
        }
        let ty = ty(line)?;
        match word {
            "undef" => Ok(self.func.undef(ty)),
            _ => Ok(self.func.constant(ty, constant(word, ty.scalar).ok_or("a valid constant")?)),
        }
    }

    fn value_named(&mut self, name: &'a str) -> &mut (Value, bool) {
        let new = || (self.func.add_value(Op::Param, Type::VOID, &[], Loc::default()), false);
        self.values.entry(name).or_insert_with(new)
    }

    fn block_named(&mut self, name: &'a str) -> &mut (Block, bool) {
        let first = self.blocks.is_empty();
        let new = || (if first { Block::ENTRY } else { self.func.add_block() }, false);
        self.blocks.entry(name).or_insert_with(new)
    }
}
