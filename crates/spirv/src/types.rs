//! Types, laid out as OpenCL C lays them out.

use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_ir::{self as ir, Scalar, Space};
use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::error::{Problem, Result, require};
use crate::limits;
use crate::unit::Unit;
use crate::words::{Id, Inst};

#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub id: Id,
    pub kind: Kind,
    /// Bytes in memory, with padding.
    pub size: u64,
    pub align: u64,
    /// Whether some of its bytes belong to no number.
    pub has_padding: bool,
    /// How many arrays and structs nest in it.
    depth: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Void,
    /// A scalar or a vector, and the type of one lane. In memory a `bool` is a byte.
    Number(ir::Type, Id),
    Pointer(Space, Id),
    /// The type of the elements, and their number.
    Array(Id, u64),
    /// Where its members start in [`Types::members`], and their number.
    Struct(u32, u32),
    Image(Image),
    SampledImage(Image),
    Sampler,
    Event,
    DeviceEvent,
    ReserveId,
    Queue,
    Pipe(Access),
    /// A function, or a struct whose members are unknown. It has no values.
    Opaque,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Image {
    pub kind: ImageKind,
    pub access: Access,
    pub is_depth: bool,
}

#[derive(Default)]
pub(crate) struct Types {
    types: FxHashMap<Id, Type>,
    /// The type and offset of each member of each struct.
    members: Vec<(Id, u64)>,
}

impl Type {
    /// The type of its values in the IR. An array or struct is a pointer to its bytes.
    pub fn ir(self) -> ir::Type {
        match self.kind {
            Kind::Void | Kind::Opaque => ir::Type::VOID,
            Kind::Number(ty, _) => ty,
            Kind::Pointer(space, _) => ir::Type::ptr(space),
            Kind::Array(..) | Kind::Struct(..) => ir::Type::ptr(Space::Private),
            Kind::Image(..) | Kind::SampledImage(..) => ir::Type::ptr(Space::Image),
            Kind::Sampler => ir::Type::I32,
            Kind::Event | Kind::DeviceEvent | Kind::ReserveId | Kind::Queue => ir::Type::I64,
            Kind::Pipe(_) => ir::Type::ptr(Space::Global),
        }
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(..))
    }

    /// The number of its elements, members or lanes.
    pub fn count(self) -> u64 {
        match self.kind {
            Kind::Array(_, count) => count,
            Kind::Struct(_, count) => count.into(),
            Kind::Number(ty, _) if ty.is_vector() => ty.lanes.into(),
            _ => 0,
        }
    }

    /// Whether a value of one type can stand for one of the other. Producers declare pointer types
    /// more than once, and are loose about what those point to.
    pub fn is_like(self, other: Type) -> bool {
        match self.is_aggregate() || other.is_aggregate() {
            true => self.id == other.id,
            false => self.ir() == other.ir(),
        }
    }
}

impl Types {
    pub fn get(&self, id: Id) -> Result<Type> {
        self.types.get(&id).copied().ok_or(Problem::Expected(id, "a type"))
    }

    /// A type that has values.
    pub fn of_values(&self, id: Id) -> Result<Type> {
        let ty = self.get(id)?;
        if ty.ir() == ir::Type::VOID {
            Err(Problem::Expected(id, "a type of values"))
        } else {
            Ok(ty)
        }
    }

    pub fn pointee(&self, pointer: Type) -> Result<Type> {
        match pointer.kind {
            Kind::Pointer(_, pointee) => self.get(pointee),
            _ => Err(Problem::Expected(pointer.id, "a pointer type")),
        }
    }

    /// The type of an array's or a vector's elements.
    pub fn element(&self, ty: Type) -> Result<Type> {
        match ty.kind {
            Kind::Array(element, _) => self.get(element),
            Kind::Number(number, lane) if number.is_vector() => self.get(lane),
            _ => Err(Problem::Expected(ty.id, "a composite type")),
        }
    }

    /// The type and the offset of a part of a composite.
    pub fn part(&self, ty: Type, index: u64) -> Result<(Type, u64)> {
        require(index < ty.count(), "an index is out of range")?;
        if let Kind::Struct(first, _) = ty.kind {
            let (member, offset) = self.members[first as usize + index as usize];
            return Ok((self.get(member)?, offset));
        }
        self.element(ty).map(|element| (element, element.size * index))
    }
}

/// The address space of a storage class. A built-in variable is copied to private memory.
pub(crate) fn space(class: u32) -> Result<Space> {
    match StorageClass::from_u32(class)
        .ok_or_else(|| Problem::unsupported(format_args!("storage class {class}")))?
    {
        StorageClass::Function | StorageClass::Input => Ok(Space::Private),
        StorageClass::CrossWorkgroup => Ok(Space::Global),
        StorageClass::UniformConstant => Ok(Space::Constant),
        StorageClass::Workgroup => Ok(Space::Local),
        StorageClass::Generic => Ok(Space::Generic),
        other => Err(Problem::unsupported(format_args!("the storage class {other:?}"))),
    }
}

impl Unit<'_> {
    /// Declares a type, if the instruction is one that does.
    pub fn declare_type(&mut self, inst: &Inst<'_>) -> Result<bool> {
        let mut id = inst.id;
        let kind = match inst.op {
            Op::TypeVoid => Kind::Void,
            Op::TypeBool => Kind::Number(ir::Type::BOOL, id),
            Op::TypeInt | Op::TypeFloat => Kind::Number(scalar(inst)?.into(), id),
            Op::TypeVector => self.vector(inst.take()?)?,
            Op::TypeForwardPointer => {
                let [pointer, class] = inst.take()?;
                id = pointer;
                Kind::Pointer(space(class)?, 0)
            }
            Op::TypePointer => {
                inst.take().and_then(|[class, to]| Ok(Kind::Pointer(space(class)?, to)))?
            }
            Op::TypeArray => return self.array(inst).and_then(|ty| self.add_type(ty)),
            Op::TypeStruct => return self.structure(inst).and_then(|ty| self.add_type(ty)),
            Op::TypeImage => image(inst)?,
            Op::TypeSampledImage => match self.types.get(inst.take::<1>()?[0])?.kind {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => return Err(Problem::Malformed("only an image can be sampled")),
            },
            Op::TypeSampler => Kind::Sampler,
            Op::TypeEvent => Kind::Event,
            Op::TypeDeviceEvent => Kind::DeviceEvent,
            Op::TypeReserveId => Kind::ReserveId,
            Op::TypeQueue => Kind::Queue,
            Op::TypePipe => Kind::Pipe(access(inst.operands.first())?),
            Op::TypeFunction | Op::TypeOpaque => Kind::Opaque,
            _ => return Ok(false),
        };
        let bare = Type { id, kind, size: 0, align: 1, has_padding: false, depth: 0 };
        let value = bare.ir();
        let size = value.scalar.bytes().max(1) * u64::from(value.lanes.next_power_of_two());
        self.add_type(Type { size, align: size, has_padding: value.lanes == 3, ..bare })
    }

    fn add_type(&mut self, ty: Type) -> Result<bool> {
        if ty.size > limits::TYPE_BYTES {
            return Err(Problem::Limit(limits::TYPE_BYTES, "bytes in a type"));
        }
        let is_new = match (self.types.types.insert(ty.id, ty).map(|old| old.kind), ty.kind) {
            (Some(Kind::Pointer(promised, 0)), Kind::Pointer(space, _)) => promised == space,
            (earlier, _) => earlier.is_none(),
        };
        require(is_new, "an id is defined twice").map(|()| true)
    }

    fn vector(&self, [lane, lanes]: [u32; 2]) -> Result<Kind> {
        require(matches!(lanes, 2 | 3 | 4 | 8 | 16), "a vector has 2, 3, 4, 8 or 16 components")?;
        match self.types.get(lane)?.kind {
            Kind::Number(ty, _) if !ty.is_vector() => {
                Ok(Kind::Number(ty.times(lanes as u16), lane))
            }
            _ => Err(Problem::Expected(lane, "a scalar type")),
        }
    }

    fn array(&self, inst: &Inst<'_>) -> Result<Type> {
        let [element, count] = inst.take()?;
        let (element, count) = (self.types.of_values(element)?, self.integer(count)?);
        let (kind, size) = (Kind::Array(element.id, count), element.size.saturating_mul(count));
        Ok(Type { id: inst.id, kind, size, depth: deeper(element)?, ..element })
    }

    fn structure(&mut self, inst: &Inst<'_>) -> Result<Type> {
        self.code.spend(inst.operands.len() as u64)?;
        let is_packed = self.annotations.has(inst.id, Decoration::CPacked);
        let kind = Kind::Struct(self.types.members.len() as u32, inst.operands.len() as u32);
        let mut ty = Type { id: inst.id, kind, size: 0, align: 1, has_padding: false, depth: 1 };
        for &member in inst.operands {
            let member = self.types.of_values(member)?;
            let align = if is_packed { 1 } else { member.align };
            let offset = ty.size.next_multiple_of(align);
            self.types.members.push((member.id, offset));
            ty.has_padding |= member.has_padding || offset != ty.size;
            ty.size = offset + member.size;
            (ty.align, ty.depth) = (ty.align.max(align), ty.depth.max(deeper(member)?));
        }
        let size = ty.size.next_multiple_of(ty.align);
        Ok(Type { size, has_padding: ty.has_padding || size != ty.size, ..ty })
    }
}

fn deeper(part: Type) -> Result<u8> {
    part.depth.checked_add(1).ok_or(Problem::Limit(limits::NESTING, "nested types"))
}

fn scalar(inst: &Inst<'_>) -> Result<Scalar> {
    match (inst.op, inst.operands) {
        (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => Ok(Scalar::int(bits)),
        (Op::TypeFloat, [16]) => Ok(Scalar::F16),
        (Op::TypeFloat, [32]) => Ok(Scalar::F32),
        (Op::TypeFloat, [64]) => Ok(Scalar::F64),
        _ => Err(Problem::unsupported(format_args!("this type of {} bits", inst.take::<1>()?[0]))),
    }
}

fn image(inst: &Inst<'_>) -> Result<Kind> {
    let ([_, dim, depth, arrayed, multisampled, _, _], rest) = inst.split()?;
    let kind = match (Dim::from_u32(dim), depth == 1, arrayed, multisampled) {
        (Some(Dim::Dim1D), false, 0, 0) => ImageKind::D1,
        (Some(Dim::Dim1D), false, 1, 0) => ImageKind::D1Array,
        (Some(Dim::DimBuffer), false, 0, 0) => ImageKind::D1Buffer,
        (Some(Dim::Dim2D), _, 0, 0) => ImageKind::D2,
        (Some(Dim::Dim2D), _, 1, 0) => ImageKind::D2Array,
        (Some(Dim::Dim3D), false, 0, 0) => ImageKind::D3,
        _ => return Err(Problem::unsupported("this kind of image")),
    };
    Ok(Kind::Image(Image { kind, access: access(rest.first())?, is_depth: depth == 1 }))
}

fn access(qualifier: Option<&u32>) -> Result<Access> {
    match qualifier.map_or(Some(AccessQualifier::ReadOnly), |&word| AccessQualifier::from_u32(word))
    {
        Some(AccessQualifier::ReadOnly) => Ok(Access::Read),
        Some(AccessQualifier::WriteOnly) => Ok(Access::Write),
        Some(AccessQualifier::ReadWrite) => Ok(Access::ReadWrite),
        None => Err(Problem::Malformed("an access qualifier is unknown")),
    }
}
