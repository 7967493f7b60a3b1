//! Entry points. Each becomes a kernel that does nothing but call the entry point's function.

use ferrocl_abi::kernel::{Access, ArgInfo, ArgKind, ImageKind, Signature};
use ferrocl_abi::limits::SUB_GROUP_SIZES;
use ferrocl_ir::{
    self as ir, Block, Function, GlobalId, Inline, Linkage, Scalar, Space, Terminator,
};
use rspirv::spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op};
use rustc_hash::FxHashMap;

use crate::body::{Body, scalar_name};
use crate::constant::text_global;
use crate::error::{Error, Problem, Result, require};
use crate::types::{Image, Kind, Type};
use crate::unit::{Param, Prototype, Unit};
use crate::words::{self, Id, Inst};

impl<'a> Unit<'a> {
    pub fn add_kernels(&mut self, entry_points: &[Inst<'a>]) -> std::result::Result<(), Error> {
        let functions = self.module.functions.iter();
        let public =
            functions.filter(|(_, func)| matches!(func.linkage, Linkage::Export | Linkage::Weak));
        let mut public: FxHashMap<_, _> =
            public.map(|(id, func)| (func.name.clone(), id)).collect();
        for inst in entry_points {
            let name = inst.operands.get(2..).and_then(|rest| words::string(rest).ok());
            let name = name.map(|(name, _)| name).unwrap_or_default();
            // Producers also export the function under the kernel's name. It takes the name that
            // the front end gives a kernel for its callers.
            if let Some(twin) = public.remove(&name) {
                let twin = &mut self.module.functions[twin];
                (twin.name, twin.linkage) = (format!("{name}.called"), Linkage::Weak);
            }
            match self.kernel(inst) {
                Ok(Some(kernel)) => _ = self.module.functions.push(kernel),
                Ok(None) => {}
                Err(problem) => self.gaps.lose_kernel(name, problem.at(inst))?,
            }
        }
        Ok(())
    }

    /// The name of the hidden kernel that runs a block, which takes its data and any local memory.
    pub fn block_kernel(&mut self, function: Id) -> Result<GlobalId> {
        if let Some(&name) = self.blocks.get(&function) {
            return Ok(name);
        }
        let prototype = self.prototype(function)?;
        let (_, local) =
            prototype.params.split_first().ok_or(Problem::Expected(function, "a block"))?;
        require(
            local.iter().all(|param| param.ty.ir() == ir::Type::ptr(Space::Local)),
            "a block takes other than local memory",
        )?;
        let kinds = [ArgKind::Global].into_iter().chain(local.iter().map(|_| ArgKind::Local));
        let args =
            prototype.params.iter().zip(kinds).map(|(&param, kind)| self.arg_info(param, kind));
        let signature = Signature {
            args: args.collect::<Result<_>>()?,
            uniform_groups: self.settings.uniform_groups,
            hidden: true,
            ..Signature::default()
        };
        let name = format!("spirv.block.{function}");
        let kernel = self.launcher(&name, &prototype, signature)?;
        self.module.functions.push(kernel);
        Ok(*self.blocks.entry(function).or_insert(self.module.globals.push(text_global(&name))))
    }

    fn kernel(&mut self, inst: &Inst<'_>) -> Result<Option<Function>> {
        let ([model, function], rest) = inst.split()?;
        if model != ExecutionModel::Kernel as u32 {
            return Err(Problem::unsupported("entry points that are not kernels"));
        }
        let (name, prototype) = (words::string(rest)?.0, self.prototype(function)?);
        require(!name.is_empty(), "a kernel has no name")?;
        // Blocks are listed as entry points too, but only kernels can enqueue them.
        if prototype
            .params
            .first()
            .is_some_and(|first| first.ty.ir() == ir::Type::ptr(Space::Generic))
        {
            return Ok(None);
        }
        let args = prototype.params.iter().map(|&param| self.arg_info(param, arg_kind(param)?));
        let mut signature = Signature {
            args: args.collect::<Result<_>>()?,
            uniform_groups: self.settings.uniform_groups,
            ..Signature::default()
        };
        self.apply_notes(&name, &mut signature.args);
        for mode in self.modes.get(&function).cloned().unwrap_or_default() {
            self.code.spend(1)?;
            self.apply_mode(&mode, &mut signature)?;
        }
        let mut kernel = self.launcher(&name, &prototype, signature)?;
        kernel.linkage = Linkage::Export;
        Ok(Some(kernel))
    }

    fn apply_mode(&self, inst: &Inst<'_>, signature: &mut Signature) -> Result<()> {
        let ([_, mode], operands) = inst.split()?;
        let number = |&word: &u32| match inst.op {
            Op::ExecutionModeId => self.integer(word),
            _ => Ok(word.into()),
        };
        match (ExecutionMode::from_u32(mode), operands) {
            (Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId), [x, y, z]) => {
                signature.required_size = Some([number(x)?, number(y)?, number(z)?]);
            }
            (
                Some(ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId),
                [count],
            ) => {
                signature.sub_group_count = Some(u32::try_from(number(count)?).unwrap_or(u32::MAX));
            }
            (Some(ExecutionMode::SubgroupSize), &[size]) => {
                let lacking = || Problem::unsupported(format_args!("requiring sub-groups of {size}"));
                let own = SUB_GROUP_SIZES.into_iter().find(|&own| size == own.into());
                signature.sub_group_size = Some(own.ok_or_else(lacking)?);
            }
            (
                Some(
                    ExecutionMode::LocalSizeHint
                    | ExecutionMode::LocalSizeHintId
                    | ExecutionMode::VecTypeHint
                    | ExecutionMode::ContractionOff
                    // Our arithmetic is always so.
                    | ExecutionMode::DenormPreserve
                    | ExecutionMode::SignedZeroInfNanPreserve
                    | ExecutionMode::RoundingModeRTE,
                ),
                _,
            ) => {}
            (Some(mode), _) => return Err(Problem::unsupported(format_args!("the mode {mode:?}"))),
            (None, _) => return Err(Problem::unsupported(format_args!("execution mode {mode}"))),
        }
        Ok(())
    }

    fn launcher(
        &mut self,
        name: &str,
        callee: &Prototype,
        signature: Signature,
    ) -> Result<Function> {
        require(callee.result.kind == Kind::Void, "a kernel returns a value")?;
        let types = signature.args.iter().zip(&callee.params).map(|(arg, param)| match arg.kind {
            ArgKind::Aggregate(_) => ir::Type::ptr(Space::Constant),
            ArgKind::Global => ir::Type::ptr(Space::Global),
            _ => param.ty.ir(),
        });
        let mut kernel = Function::new(name, &types.collect::<Vec<_>>(), ir::Type::VOID);
        kernel.kernel = Some(signature);
        self.module.functions[callee.func].inline = Inline::Always;

        let given = kernel[Block::ENTRY].params.clone();
        let mut body = Body::new(self, &mut kernel);
        let args = given.into_iter().zip(&callee.params).map(|(value, param)| match param.copied {
            Some(_) => value,
            None => body.bits(value, param.ty.ir()),
        });
        let args: Vec<_> = args.collect();
        body.invoke(callee, &args);
        body.terminate(Terminator::Return(None));
        self.code.spend(8 + 4 * kernel.values.len() as u64).map(|()| kernel)
    }

    fn arg_info(&mut self, param: Param, kind: ArgKind) -> Result<ArgInfo> {
        let has = |attribute| self.annotations.has_attribute(param.id, attribute);
        let is_pointer = matches!(kind, ArgKind::Global | ArgKind::Constant | ArgKind::Local);
        let is_restrict = has(FunctionParameterAttribute::NoAlias)
            || self.annotations.has(param.id, Decoration::Restrict);
        let is_signed = !has(FunctionParameterAttribute::Zext);
        let info = ArgInfo {
            name: self.annotations.name(param.id).unwrap_or_default(),
            type_name: self.type_name(param.copied.unwrap_or(param.ty), is_signed),
            kind,
            is_const: kind == ArgKind::Constant
                || is_pointer && has(FunctionParameterAttribute::NoWrite),
            is_volatile: is_pointer && self.annotations.has(param.id, Decoration::Volatile),
            is_restrict: is_pointer && is_restrict,
            is_depth: matches!(param.ty.kind, Kind::Image(image) if image.is_depth),
        };
        self.data.spend((info.name.len() + info.type_name.len()) as u64).map(|()| info)
    }

    /// Khronos' translator can keep the source's own spelling of types and qualifiers in strings.
    fn apply_notes(&mut self, kernel: &str, args: &mut [ArgInfo]) {
        if let Some(names) = self.arg_notes.remove(&format!("type.{kernel}")) {
            for (arg, name) in args.iter_mut().zip(names.split_terminator(',')) {
                arg.type_name = name.to_owned();
            }
        }
        if let Some(qualifiers) = self.arg_notes.remove(&format!("type_qual.{kernel}")) {
            for (arg, words) in args.iter_mut().zip(qualifiers.split_terminator(',')) {
                [arg.is_const, arg.is_volatile, arg.is_restrict] =
                    ["const", "volatile", "restrict"].map(|word| words.contains(word));
            }
        }
    }

    /// The nearest type of OpenCL C.
    fn type_name(&self, mut ty: Type, is_signed: bool) -> String {
        // A pointer can lead back to itself.
        let mut stars = String::new();
        while let Some(pointee) = self.types.pointee(ty).ok().filter(|_| stars.len() < 8) {
            (ty, stars) = (pointee, stars + "*");
        }
        let name = match ty.kind {
            Kind::Number(number, _) if number.scalar != Scalar::Bool => {
                scalar_name(number, is_signed)
            }
            Kind::Number(..) => "bool".to_owned(),
            Kind::Struct(..) => {
                self.annotations.name(ty.id).unwrap_or_default().replacen('.', " ", 1)
            }
            Kind::Image(Image { kind, is_depth: true, .. }) => {
                format!("image{}_depth_t", image_name(kind))
            }
            Kind::Image(Image { kind, .. }) => format!("image{}_t", image_name(kind)),
            Kind::Sampler => "sampler_t".to_owned(),
            Kind::Queue => "queue_t".to_owned(),
            _ => "void".to_owned(),
        };
        name + &stars
    }
}

fn arg_kind(param: Param) -> Result<ArgKind> {
    Ok(match (param.copied, param.ty.kind) {
        (Some(ty), _) => ArgKind::Aggregate(ty.size),
        (_, Kind::Number(number, _)) if number.scalar != Scalar::Bool => {
            ArgKind::Value(param.ty.size)
        }
        (_, Kind::Pointer(Space::Global, _)) => ArgKind::Global,
        (_, Kind::Pointer(Space::Constant, _)) => ArgKind::Constant,
        (_, Kind::Pointer(Space::Local, _)) => ArgKind::Local,
        (_, Kind::Image(image)) => ArgKind::Image(image.kind, image.access),
        (_, Kind::Sampler) => ArgKind::Sampler,
        (_, Kind::Pipe(access @ (Access::Read | Access::Write))) => ArgKind::Pipe(access),
        (_, Kind::Queue) => ArgKind::Queue,
        _ => return Err(Problem::Expected(param.id, "of a type that a kernel can take")),
    })
}

fn image_name(kind: ImageKind) -> &'static str {
    match kind {
        ImageKind::D1 => "1d",
        ImageKind::D1Buffer => "1d_buffer",
        ImageKind::D1Array => "1d_array",
        ImageKind::D2 => "2d",
        ImageKind::D2Array => "2d_array",
        ImageKind::D3 => "3d",
    }
}
