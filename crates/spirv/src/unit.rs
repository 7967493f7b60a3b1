//! A module as a whole: what it declares, and the order in which it is translated.

use ferrocl_abi::features::Features;
use ferrocl_abi::spirv;
use ferrocl_ir::{self as ir, FuncId, Function, GlobalId, Inline, Linkage, Module};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, FunctionControl,
    FunctionParameterAttribute, LinkageType, MemoryModel, Op,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Settings;
use crate::annotations::Annotations;
use crate::body::Body;
use crate::constant::Constant;
use crate::error::{Error, Problem, Result, require};
use crate::gaps::Gaps;
use crate::limits::Budget;
use crate::lines::{DebugSet, Lines, Position};
use crate::types::{Type, Types};
use crate::words::{self, Id, Inst, Instructions, Words};

/// The module under construction.
pub(crate) struct Unit<'a> {
    pub settings: Settings<'a>,
    pub module: Module,
    pub code: Budget,
    pub data: Budget,
    pub annotations: Annotations<'a>,
    pub lines: Lines,
    pub gaps: Gaps,
    pub types: Types,
    pub items: FxHashMap<Id, Item>,
    pub prototypes: Vec<Prototype>,
    /// The execution modes of each function that is an entry point.
    pub modes: FxHashMap<Id, Vec<Inst<'a>>>,
    /// Texts that describe kernels' arguments, by what they describe and the kernel's name.
    pub arg_notes: FxHashMap<String, String>,
    /// Whether any entry point, here or in another unit, may forbid fusing multiplications and additions.
    pub contraction_off: bool,

    /// The variables that hold constants.
    pub homes: FxHashMap<Id, GlobalId>,
    /// The functions of the built-in library, and our own helpers.
    pub helpers: FxHashMap<String, FuncId>,
    /// The name of the hidden kernel of each function that is enqueued.
    pub blocks: FxHashMap<Id, GlobalId>,
}

/// What an id outside any function stands for, if not a type.
pub(crate) enum Item {
    /// A type and a value. A variable is its address.
    Constant(Id, Constant),
    /// The pointer type of a built-in variable, and which it is.
    Input(Id, BuiltIn),
    /// The pointer type of a local variable, the memory that it lies in, and its alignment, which is
    /// more than that memory has.
    Aligned(Id, GlobalId, u64),
    /// An index into [`Unit::prototypes`].
    Function(usize),
    String(String),
    OpenClStd,
    DebugSet(DebugSet),
}

/// What callers need to know of a function.
#[derive(Clone)]
pub(crate) struct Prototype {
    pub func: FuncId,
    pub result: Type,
    pub params: Vec<Param>,
}

#[derive(Clone, Copy)]
pub(crate) struct Param {
    pub id: Id,
    pub ty: Type,
    /// The type that the caller makes a private copy of, and passes the address of.
    pub copied: Option<Type>,
}

pub(crate) fn translate<'a>(
    words: &'a Words,
    settings: Settings<'a>,
) -> std::result::Result<(Module, String), Error> {
    let mut unit = Unit {
        settings,
        module: Module::default(),
        code: Budget::code(),
        data: Budget::data(),
        annotations: Annotations::default(),
        lines: Lines::default(),
        gaps: Gaps::default(),
        types: Types::default(),
        items: FxHashMap::default(),
        prototypes: Vec::new(),
        modes: FxHashMap::default(),
        arg_notes: FxHashMap::default(),
        contraction_off: false,
        homes: FxHashMap::default(),
        helpers: FxHashMap::default(),
        blocks: FxHashMap::default(),
    };
    // A function may call one that follows it, so the bodies come second.
    let (mut entry_points, mut bodies, mut has_model) = (Vec::new(), Vec::new(), false);
    let mut rest = words.instructions();
    while let Some(inst) = rest.next().transpose()? {
        unit.code.spend(1).map_err(|problem| problem.at(&inst))?;
        has_model |= inst.op == Op::MemoryModel;
        match inst.op {
            Op::EntryPoint => entry_points.push(inst),
            Op::Function => bodies.extend(unit.declare_function(&inst, &mut rest)?),
            _ => {
                let declared = unit.gaps.check(inst.id).and_then(|()| unit.declare(&inst));
                declared.or_else(|problem| unit.lose(&inst, problem))?;
            }
        }
    }
    require(has_model, "there is no OpMemoryModel")?;
    // What is exported, other than kernels, may serve an entry point whose modes are not known.
    let names = entry_points.iter().filter_map(|inst| words::string(inst.operands.get(2..)?).ok());
    let kernels: FxHashSet<String> = names.map(|(name, _)| name).collect();
    unit.contraction_off |= unit.module.functions.values().any(|func| {
        matches!(func.linkage, Linkage::Export | Linkage::Weak) && !kernels.contains(&func.name)
    });
    for (prototype, instructions) in bodies {
        let mut func = unit.module.functions[prototype.func].clone();
        let body = Body::new(&mut unit, &mut func);
        let is_defined = match instructions {
            Some(instructions) => body.translate(&prototype, instructions).map(|()| true),
            None => body.provide(&prototype).map_err(Error::from),
        };
        match is_defined {
            Ok(true) => unit.module.functions[prototype.func] = func,
            Ok(false) => {}
            Err(error) => unit.gaps.lose_function(prototype.func, error)?,
        }
    }
    unit.add_kernels(&entry_points)?;
    let log = unit.gaps.close(&mut unit.module)?;
    Ok((unit.module, log))
}

impl<'a> Unit<'a> {
    pub fn define(&mut self, id: Id, item: Item) -> Result<()> {
        require(self.items.insert(id, item).is_none(), "an id is defined twice")
    }

    pub fn prototype(&mut self, id: Id) -> Result<Prototype> {
        let Some(&Item::Function(index)) = self.items.get(&id) else {
            return Err(Problem::Expected(id, "a function"));
        };
        self.code.spend(self.prototypes[index].params.len() as u64)?;
        Ok(self.prototypes[index].clone())
    }

    /// The name and linkage of a function or variable.
    pub fn symbol(&self, id: Id) -> Result<(String, Linkage)> {
        let Some(operands) = self.annotations.get(id, Decoration::LinkageAttributes) else {
            let name = self.annotations.name(id).filter(|name| !name.is_empty());
            return Ok((name.unwrap_or_else(|| format!("spirv.{id}")), Linkage::Internal));
        };
        let (name, rest) = words::string(operands)?;
        match rest.first().copied().and_then(LinkageType::from_u32) {
            Some(LinkageType::Export) => Ok((name, Linkage::Export)),
            Some(LinkageType::Import) => Ok((name, Linkage::Import)),
            Some(LinkageType::LinkOnceODR) => Ok((name, Linkage::Weak)),
            _ => Err(Problem::unsupported(format_args!("the linkage of `{name}`"))),
        }
    }

    /// Takes in an instruction that is outside any function.
    fn declare(&mut self, inst: &Inst<'a>) -> Result<()> {
        if let Some(opcode) = inst.unknown {
            return Err(self.gaps.of_opcode(opcode));
        }
        match inst.op {
            Op::Capability => {
                let [number] = inst.take()?;
                let capability = Capability::from_u32(number);
                let name = || match capability {
                    Some(capability) => format!("the capability {capability:?}"),
                    None => format!("capability {number}"),
                };
                if capability == Some(Capability::Shader) {
                    return Err(Problem::Unsupported(name()));
                }
                self.need(name, capability, |device| spirv::capabilities(device).contains(&number))
            }
            Op::Extension => {
                let name = words::string(inst.operands)?.0;
                self.need(
                    || format!("the extension {name}"),
                    None,
                    |device| spirv::extensions(device).iter().any(|own| own.to_str() == Ok(&name)),
                )
            }
            Op::ExtInstImport => self.define(inst.id, instruction_set(inst)?),
            Op::MemoryModel => match inst.take()? {
                [addressing, _] if addressing != AddressingModel::Physical64 as u32 => {
                    Err(Problem::unsupported(
                        "this addressing model; compile for `spirv64` or `spir64`",
                    ))
                }
                [_, model] => {
                    require(model == MemoryModel::OpenCL as u32, "the model is not OpenCL")
                }
            },
            Op::ExecutionMode | Op::ExecutionModeId => {
                let [function, mode] = inst.take()?;
                self.contraction_off |= mode == ExecutionMode::ContractionOff as u32;
                self.modes.entry(function).or_default().push(*inst);
                Ok(())
            }
            Op::String => {
                let text = words::string(inst.operands)?.0;
                if let Some((key, list)) =
                    text.strip_prefix("kernel_arg_").and_then(|t| t.rsplit_once('.'))
                {
                    self.arg_notes.insert(key.to_owned(), list.to_owned());
                }
                self.define(inst.id, Item::String(text))
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                self.gaps.check(inst.take::<1>()?[0])?;
                self.note_debug(inst, &mut Position::default());
                require(self.debug_set(inst).is_some(), "the instruction belongs in a function")
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                self.gaps.note_decoration(inst);
                self.annotations.note(inst, &mut self.code)
            }
            Op::Name | Op::GroupDecorate => self.annotations.note(inst, &mut self.code),
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
                Ok(())
            }
            Op::Nop | Op::Line | Op::NoLine | Op::ModuleProcessed => Ok(()),
            Op::Source | Op::SourceContinued | Op::SourceExtension => Ok(()),
            Op::DecorationGroup | Op::MemberName => Ok(()),
            Op::MemberDecorate | Op::GroupMemberDecorate | Op::MemberDecorateString => Ok(()),
            _ if self.declare_type(inst)? || self.define_constant(inst)? => Ok(()),
            _ => Err(Problem::unsupported("this instruction outside a function")),
        }
    }

    /// Takes in a capability or an extension, given whether a device has it. What a profile has taken
    /// away stops the build, as on the device that it stands for.
    fn need(
        &mut self,
        name: impl Fn() -> String,
        capability: Option<Capability>,
        has: impl Fn(Features) -> bool,
    ) -> Result<()> {
        match has(self.settings.features) {
            true => {}
            false if has(Features::ALL) => return Err(Problem::Unsupported(name())),
            false => self.gaps.declare(name(), capability),
        }
        Ok(())
    }

    /// Goes on without a declaration, if its problem is one that the device lacks something.
    fn lose(&mut self, inst: &Inst<'_>, problem: Problem) -> std::result::Result<(), Error> {
        // An unknown instruction's result is its first operand or, after a type, its second.
        let is_new = |id: &Id| self.types.get(*id).is_err() && self.gaps.check(*id).is_ok();
        let result = match inst.op {
            Op::Nop => inst.operands.iter().take(2).copied().find(is_new),
            Op::TypeForwardPointer => inst.operands.first().copied(),
            _ => None,
        };
        self.gaps.lose_id(result.unwrap_or(inst.id), problem.at(inst))
    }

    /// Reads up to the function's end. It gives nothing for one whose types the device lacks.
    fn declare_function(
        &mut self,
        head: &Inst<'a>,
        rest: &mut Instructions<'a>,
    ) -> std::result::Result<Option<(Prototype, Option<Instructions<'a>>)>, Error> {
        let (mut params, mut body) = (Vec::new(), None);
        loop {
            let here = rest.clone();
            let unended = || Problem::Malformed("a function has no end").at(head);
            let inst = rest.next().ok_or_else(unended)??;
            match inst.op {
                Op::FunctionEnd => break,
                Op::FunctionParameter if body.is_none() => {
                    params.push(self.param(&inst).map_err(|problem| problem.at(&inst)));
                }
                Op::Label => drop(body.get_or_insert(here)),
                Op::Line | Op::NoLine | Op::ExtInst => {}
                _ if body.is_some() => {}
                _ => return Err(Problem::Malformed("the instruction is in no block").at(&inst)),
            }
        }
        let params = params.into_iter().collect::<std::result::Result<_, _>>();
        let prototype = params.and_then(|params| {
            self.add_function(head, params, body.is_some()).map_err(|problem| problem.at(head))
        });
        match prototype {
            Ok(prototype) => Ok(Some((prototype, body))),
            Err(error) => self.gaps.lose_id(head.id, error).map(|()| None),
        }
    }

    fn param(&mut self, inst: &Inst<'_>) -> Result<Param> {
        self.code.spend(1)?;
        self.gaps.check(inst.id)?;
        let ty = self.types.of_values(inst.ty)?;
        let copied = match self
            .annotations
            .has_attribute(inst.id, FunctionParameterAttribute::ByVal)
        {
            true if ty.ir() == ir::Type::ptr(ir::Space::Private) => Some(self.types.pointee(ty)?),
            _ => ty.is_aggregate().then_some(ty),
        };
        Ok(Param { id: inst.id, ty, copied })
    }

    /// An array or struct is returned through a first, hidden pointer.
    fn add_function(
        &mut self,
        head: &Inst<'_>,
        params: Vec<Param>,
        has_body: bool,
    ) -> Result<Prototype> {
        self.gaps.check(head.id)?;
        let (result, (name, linkage)) = (self.types.get(head.ty)?, self.symbol(head.id)?);
        require(
            has_body != (linkage == Linkage::Import),
            "just the imported functions have no body",
        )?;
        let hidden = result.is_aggregate().then_some(result);
        let types = hidden.into_iter().chain(params.iter().map(|param| param.ty)).map(Type::ir);
        let returned = if hidden.is_some() { ir::Type::VOID } else { result.ir() };
        let mut func = Function::new(name, &types.collect::<Vec<_>>(), returned);
        func.linkage = linkage;
        // `DontInline` says nothing: Clang gives it to every function when it does not optimise.
        if FunctionControl::from_bits_retain(head.take::<1>()?[0]).contains(FunctionControl::INLINE)
        {
            func.inline = Inline::Always;
        }
        // A function costs as much memory as this many instructions.
        self.code.spend(8)?;
        let prototype = Prototype { func: self.module.functions.push(func), result, params };
        self.prototypes.push(prototype.clone());
        self.define(head.id, Item::Function(self.prototypes.len() - 1)).map(|()| prototype)
    }
}

fn instruction_set(inst: &Inst<'_>) -> Result<Item> {
    match words::string(inst.operands)?.0.as_str() {
        "OpenCL.std" => Ok(Item::OpenClStd),
        name => (DebugSet::named(name).map(Item::DebugSet))
            .ok_or_else(|| Problem::unsupported(format_args!("the instruction set {name}"))),
    }
}
