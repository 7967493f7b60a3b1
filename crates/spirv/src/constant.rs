//! Constants, and the variables of the module.

use std::rc::Rc;

use ferrocl_abi::image::sampler;
use ferrocl_abi::limits::ALIGNMENT;
use ferrocl_abi::spirv::host_alias;
use ferrocl_ir::{Global, GlobalId, Linkage, Relocation, Space};
use rspirv::spirv::{BuiltIn, Decoration, Op};

use crate::error::{Problem, Result, require};
use crate::limits;
use crate::types::{Kind, Type};
use crate::unit::{Item, Unit};
use crate::words::{self, Id, Inst};

/// A value that is known before the program runs. Its parts are shared, so it may be much larger
/// than the module.
#[derive(Clone)]
pub(crate) enum Constant {
    /// Any bits, of any type.
    Undefined,
    /// All zeros, of any type.
    Zero,
    /// A scalar.
    Bits(u64),
    /// A pointer or an integer: the address of a variable, and a number of bytes to add.
    Address(GlobalId, i64),
    /// One for each part of a composite.
    Parts(Rc<[Constant]>),
}

impl Constant {
    /// A part of a composite, which is known to have it.
    pub fn part(&self, index: usize) -> Constant {
        match self {
            Constant::Parts(parts) => parts[index].clone(),
            uniform => uniform.clone(),
        }
    }

    /// The bits of a scalar.
    pub fn bits(&self) -> Option<u64> {
        match *self {
            Constant::Undefined | Constant::Zero => Some(0),
            Constant::Bits(bits) => Some(bits),
            Constant::Address(..) | Constant::Parts(_) => None,
        }
    }
}

impl<'a> Unit<'a> {
    pub fn constant(&self, id: Id) -> Result<(Type, Constant)> {
        match self.items.get(&id) {
            Some(Item::Constant(ty, constant)) => Ok((self.types.get(*ty)?, constant.clone())),
            _ => Err(Problem::Expected(id, "a constant")),
        }
    }

    /// The value of an integer constant.
    pub fn integer(&self, id: Id) -> Result<u64> {
        let (ty, constant) = self.constant(id)?;
        let is_integer = ty.ir().scalar.is_int() && !ty.ir().is_vector();
        constant.bits().filter(|_| is_integer).ok_or(Problem::Expected(id, "an integer constant"))
    }

    /// Defines a constant or a variable, if the instruction is one that does.
    pub fn define_constant(&mut self, inst: &Inst<'a>) -> Result<bool> {
        let set = self.annotations.literal(inst.id, Decoration::SpecId);
        let set = set.and_then(|id| self.settings.constants.get(&id)).copied();
        let constant = match inst.op {
            Op::Undef => Constant::Undefined,
            Op::ConstantNull | Op::ConstantFalse => Constant::Zero,
            Op::ConstantTrue => self.scalar(inst, 1)?,
            Op::SpecConstantTrue => self.scalar(inst, set.is_none_or(|bits| bits != 0).into())?,
            Op::SpecConstantFalse => self.scalar(inst, set.is_some_and(|bits| bits != 0).into())?,
            Op::Constant => self.scalar(inst, words::number(inst.operands))?,
            Op::SpecConstant => self.scalar(inst, set.unwrap_or(words::number(inst.operands)))?,
            Op::ConstantSampler => self.scalar(inst, sampler_bits(inst.take()?)?.into())?,
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(inst)?,
            Op::SpecConstantOp => self.fold(inst)?,
            Op::Variable => return self.variable(inst).map(|()| true),
            _ => return Ok(false),
        };
        self.types.of_values(inst.ty)?;
        self.define(inst.id, Item::Constant(inst.ty, constant)).map(|()| true)
    }

    fn scalar(&self, inst: &Inst<'_>, bits: u64) -> Result<Constant> {
        let ty = self.types.get(inst.ty)?;
        let is_scalar = matches!(ty.kind, Kind::Number(..) | Kind::Sampler) && ty.count() == 0;
        require(is_scalar, "the type of a literal is no scalar")?;
        Ok(Constant::Bits(bits & ty.ir().scalar.ones()))
    }

    fn composite(&mut self, inst: &Inst<'_>) -> Result<Constant> {
        let ty = self.types.get(inst.ty)?;
        let is_whole =
            ty.count() == inst.operands.len() as u64 && (ty.is_aggregate() || ty.count() > 0);
        require(is_whole, "a composite has the wrong number of parts")?;
        self.data.spend(8 * ty.count())?;
        let parts = (0..).zip(inst.operands).map(|(index, &part)| {
            let (given, part) = self.constant(part)?;
            let wanted = self.types.part(ty, index)?.0;
            // LLVM's back end writes some null pointers as integers.
            let is_null = matches!(part, Constant::Zero) && given.size == wanted.size;
            require(is_null || given.is_like(wanted), "a part has the wrong type")?;
            Ok(part)
        });
        let parts: Rc<[Constant]> = parts.collect::<Result<_>>()?;
        let is_undefined = parts.iter().all(|part| matches!(part, Constant::Undefined));
        Ok(if is_undefined { Constant::Undefined } else { Constant::Parts(parts) })
    }

    fn variable(&mut self, inst: &Inst<'_>) -> Result<()> {
        let pointer = self.types.get(inst.ty)?;
        let ty = self.types.pointee(pointer)?;
        if let Some(number) = self.annotations.literal(inst.id, Decoration::BuiltIn) {
            let builtin =
                BuiltIn::from_u32(number).ok_or(Problem::Malformed("a built-in is unknown"))?;
            return self.define(inst.id, Item::Input(inst.ty, builtin));
        }
        let (given, contents) = match inst.split::<1>()?.1.first() {
            Some(&initialiser) => self.constant(initialiser)?,
            None => (ty, Constant::Undefined),
        };
        require(given.is_like(ty), "an initialiser has the wrong type")?;
        let is_defined = !matches!(contents, Constant::Undefined);
        let space = match pointer.kind {
            Kind::Pointer(Space::Local, _) if is_defined => {
                return Err(Problem::unsupported("initialisers in local memory"));
            }
            Kind::Pointer(Space::Global, _)
                if !self.settings.features.has("__opencl_c_program_scope_global_variables") =>
            {
                return Err(Problem::unsupported("program-scope variables in global memory"));
            }
            Kind::Pointer(space @ (Space::Global | Space::Constant | Space::Local), _) => space,
            _ => return Err(Problem::Malformed("a module's variable has the wrong storage class")),
        };
        let (mut name, mut linkage) = self.symbol(inst.id)?;
        let mut host_name = self.annotations.host_name(inst.id);
        // All units that use such a variable define it, and so rename it alike.
        if matches!(linkage, Linkage::Internal | Linkage::Weak)
            && let Some(own) = host_name.take()
        {
            name = own;
            // The host may use one that no kernel does.
            linkage = if linkage == Linkage::Weak { linkage } else { Linkage::Export };
        }
        let global = Global { name, linkage, space, ..self.data_of(ty, &contents)? };
        let align = self.alignment(inst.id, ty)?;
        if space == Space::Local && align > ALIGNMENT {
            let roomy =
                Global { size: global.size + align - ALIGNMENT, align: ALIGNMENT, ..global };
            let roomy = self.module.globals.push(roomy);
            return self.define(inst.id, Item::Aligned(inst.ty, roomy, align));
        }
        let target = self.module.globals.push(Global { align, ..global });
        if let Some(name) = host_name.filter(|_| linkage == Linkage::Export) {
            let relocations = vec![Relocation { offset: 0, target, addend: 0 }];
            let (name, empty) = (host_alias(&name), text_global(""));
            self.module.globals.push(Global {
                name,
                linkage,
                size: 8,
                align: 8,
                relocations,
                ..empty
            });
        }
        self.define(inst.id, Item::Constant(inst.ty, Constant::Address(target, 0)))
    }

    /// The alignment of a variable of this type.
    pub fn alignment(&self, variable: Id, ty: Type) -> Result<u64> {
        let asked = match self.annotations.literal(variable, Decoration::AlignmentId) {
            Some(constant) => self.integer(constant)?,
            None => self.annotations.literal(variable, Decoration::Alignment).map_or(1, u64::from),
        };
        if asked > limits::ALIGNMENT {
            return Err(Problem::Limit(limits::ALIGNMENT, "bytes of alignment"));
        }
        Ok(asked.max(ty.align))
    }

    /// The variable that holds an array or struct constant.
    pub fn home_of(&mut self, id: Id) -> Result<GlobalId> {
        if let Some(&home) = self.homes.get(&id) {
            return Ok(home);
        }
        let (ty, constant) = self.constant(id)?;
        let global = Global { name: format!("spirv.{id}"), ..self.data_of(ty, &constant)? };
        Ok(*self.homes.entry(id).or_insert(self.module.globals.push(global)))
    }

    /// Internal, constant data without a name.
    fn data_of(&mut self, ty: Type, contents: &Constant) -> Result<Global> {
        let mut global = Global { align: ty.align, size: ty.size, ..text_global("") };
        self.write(&mut global, 0, ty, contents).map(|()| global)
    }

    fn write(&mut self, global: &mut Global, at: u64, ty: Type, constant: &Constant) -> Result<()> {
        // Parts without bytes take time all the same.
        self.data.spend(4)?;
        match *constant {
            Constant::Undefined | Constant::Zero | Constant::Bits(0) => {}
            Constant::Bits(bits) => {
                // Parts come in the order of their offsets.
                self.data.spend(at + ty.size - global.init.len() as u64)?;
                global.init.resize(at as usize, 0);
                global.init.extend(&bits.to_le_bytes()[..ty.size as usize]);
            }
            Constant::Address(target, addend) => {
                self.code.spend(1)?;
                global.relocations.push(Relocation { offset: at, target, addend });
            }
            Constant::Parts(ref parts) => {
                for (index, part) in (0..).zip(parts.iter()) {
                    let (ty, offset) = self.types.part(ty, index)?;
                    self.write(global, at + offset, ty, part)?;
                }
            }
        }
        Ok(())
    }
}

/// An internal C string that is named as it reads.
pub(crate) fn text_global(text: &str) -> Global {
    Global {
        name: text.to_owned(),
        linkage: Linkage::Internal,
        space: Space::Constant,
        size: text.len() as u64 + 1,
        align: 1,
        init: text.as_bytes().to_vec(),
        relocations: Vec::new(),
    }
}

fn sampler_bits([addressing, normalised, filter]: [u32; 3]) -> Result<u32> {
    const ADDRESSING: [u32; 5] = [
        sampler::ADDRESS_NONE,
        sampler::ADDRESS_CLAMP_TO_EDGE,
        sampler::ADDRESS_CLAMP,
        sampler::ADDRESS_REPEAT,
        sampler::ADDRESS_MIRRORED_REPEAT,
    ];
    let choose = |choices: &[u32], index: u32| {
        choices.get(index as usize).copied().ok_or(Problem::Malformed("a sampler is unknown"))
    };
    Ok(choose(&ADDRESSING, addressing)?
        | choose(&[0, sampler::NORMALIZED_COORDS], normalised)?
        | choose(&[sampler::FILTER_NEAREST, sampler::FILTER_LINEAR], filter)?)
}
