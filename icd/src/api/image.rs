//! Making and querying images.

use std::sync::Arc;

use ferrocl_abi::kernel::{Access, ImageKind};
use ferrocl_runtime::{
    Attributes, ChannelOrder, Context, Device, Error, Format, Image, Memory, Pitches,
};

use super::memory;
use crate::args::{In, Out, Properties, put_list};
use crate::cl;
use crate::flags::MemFlags;
use crate::handle::Handle;
use crate::info::{Info, answer, info, unknown_query};
use crate::status::{self, About, Code, Result, ensure, refusal, status};

/// A `cl_image_format`: the channel order, then the channel type.
type RawFormat = [u32; 2];

/// A `cl_image_desc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Descriptor {
    type_code: u32,
    width: usize,
    height: usize,
    depth: usize,
    layers: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: u32,
    samples: u32,
    parent: Handle<Memory>,
}

const KINDS: [ImageKind; 6] = [
    ImageKind::D1,
    ImageKind::D1Buffer,
    ImageKind::D1Array,
    ImageKind::D2,
    ImageKind::D2Array,
    ImageKind::D3,
];

pub fn type_code(kind: ImageKind) -> u32 {
    match kind {
        ImageKind::D1 => cl::MEM_OBJECT_IMAGE1D,
        ImageKind::D1Buffer => cl::MEM_OBJECT_IMAGE1D_BUFFER,
        ImageKind::D1Array => cl::MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::D2 => cl::MEM_OBJECT_IMAGE2D,
        ImageKind::D2Array => cl::MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::D3 => cl::MEM_OBJECT_IMAGE3D,
    }
}

fn kind_of(code: u32) -> Option<ImageKind> {
    KINDS.into_iter().find(|&kind| type_code(kind) == code)
}

/// Whether this kind of image has slices or layers.
pub fn is_layered(kind: ImageKind) -> bool {
    Image::limits(kind)[2] > 1
}

pub unsafe extern "system" fn create(
    context: Handle<Context>,
    flags: MemFlags,
    format: In<RawFormat>,
    descriptor: In<Descriptor>,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    // SAFETY: the host's memory is as specified.
    status::create(status, || unsafe {
        new(context, &Properties::ABSENT, flags, &format, descriptor.get(), host)
    })
}

pub unsafe extern "system" fn create_with_properties(
    context: Handle<Context>,
    properties: Properties<u64>,
    flags: MemFlags,
    format: In<RawFormat>,
    descriptor: In<Descriptor>,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    // SAFETY: the host's memory is as specified.
    status::create(status, || unsafe {
        new(context, &properties, flags, &format, descriptor.get(), host)
    })
}

pub unsafe extern "system" fn create_2d(
    context: Handle<Context>,
    flags: MemFlags,
    format: In<RawFormat>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    let type_code = cl::MEM_OBJECT_IMAGE2D;
    let descriptor = Descriptor { type_code, width, height, row_pitch, ..Descriptor::default() };
    // SAFETY: the host's memory is as specified.
    status::create(status, || unsafe { new_of_sizes(context, flags, &format, descriptor, host) })
}

pub unsafe extern "system" fn create_3d(
    context: Handle<Context>,
    flags: MemFlags,
    format: In<RawFormat>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut u8,
    status: Out<i32>,
) -> Handle<Memory> {
    let sizes =
        Descriptor { width, height, depth, row_pitch, slice_pitch, ..Descriptor::default() };
    let descriptor = Descriptor { type_code: cl::MEM_OBJECT_IMAGE3D, ..sizes };
    // SAFETY: the host's memory is as specified.
    status::create(status, || unsafe { new_of_sizes(context, flags, &format, descriptor, host) })
}

/// OpenCL 1.1 had no descriptor, and so reports a fault in one as a wrong size.
///
/// # Safety
/// As for [`memory::contents`].
unsafe fn new_of_sizes(
    context: Handle<Context>,
    flags: MemFlags,
    format: &In<RawFormat>,
    descriptor: Descriptor,
    host: *mut u8,
) -> Result<Arc<Memory>> {
    // SAFETY: the contract is the same.
    match unsafe { new(context, &Properties::ABSENT, flags, format, Some(descriptor), host) } {
        Err(code @ cl::INVALID_IMAGE_DESCRIPTOR) => Err(code.into_code(cl::INVALID_IMAGE_SIZE)),
        Ok(_) if descriptor.depth == 1 => {
            Err(refusal!(cl::INVALID_IMAGE_SIZE, "`image_depth` is 1"))
        }
        result => result,
    }
}

/// Refuses a context that has no device with images.
pub fn check_support(context: &Context) -> Result {
    ensure!(
        context.any_has("__opencl_c_images"),
        cl::INVALID_OPERATION,
        "no device of `context` has images"
    );
    Ok(())
}

/// # Safety
/// As for [`memory::contents`].
unsafe fn new(
    context: Handle<Context>,
    properties: &Properties<u64>,
    flags: MemFlags,
    format: &In<RawFormat>,
    descriptor: Option<Descriptor>,
    host: *mut u8,
) -> Result<Arc<Memory>> {
    let (context, attributes) = (context.get()?, memory::attributes(flags, properties)?);
    const WRONG: Code = cl::INVALID_IMAGE_DESCRIPTOR;
    check_support(&context)?;
    let format = read_format(format)?;
    let descriptor = descriptor.ok_or_else(|| refusal!(WRONG, "`image_desc` is NULL"))?;
    let image = descriptor.to_image(format)?;
    // An image that is for reading and writing may still only ever be read.
    let access = if flags.contains(MemFlags::WRITE_ONLY) { Access::Write } else { Access::Read };
    ensure!(
        is_supported(&context, format, image.kind, access),
        cl::IMAGE_FORMAT_NOT_SUPPORTED,
        "`image_format` is not supported for this type of image with these `flags`"
    );
    if descriptor.parent.is_null() {
        // SAFETY: the contract is the same.
        let contents = unsafe { memory::contents(flags, host) }?;
        let may_have_pitches = !host.is_null() || image.pitches == Pitches::default();
        ensure!(may_have_pitches, WRONG, "there are pitches, but `host_ptr` is NULL");
        ensure!(image.kind != ImageKind::D1Buffer, WRONG, "`image_desc` names no buffer");
        return Ok(Memory::new_image(context, attributes, image, contents)?);
    }
    let parent =
        descriptor.parent.get().about("image_desc").map_err(|code| code.into_code(WRONG))?;
    context.check_same(parent.context())?;
    let attributes = flags.inherit(&parent)?.into_attributes(attributes.properties);
    ensure!(host.is_null(), cl::INVALID_HOST_PTR, "`host_ptr` is given as well as a parent");
    alias(&parent, attributes, image)
}

/// An image of the bytes of a buffer, or of an image just like it.
fn alias(parent: &Arc<Memory>, attributes: Attributes, mut image: Image) -> Result<Arc<Memory>> {
    const WRONG: Code = cl::INVALID_IMAGE_DESCRIPTOR;
    match (image.kind, parent.image()) {
        (ImageKind::D1Buffer, _) if parent.is_buffer() => {}
        (ImageKind::D2, _) if parent.is_buffer() => ensure!(
            parent.context().any_has("cl_khr_image2d_from_buffer"),
            cl::INVALID_OPERATION,
            "no device of `context` can make a 2D image of a buffer"
        ),
        (ImageKind::D2, Ok(other)) if other.kind == ImageKind::D2 => {
            let has_same_pitch = [0, other.pitches.row].contains(&image.pitches.row);
            ensure!(
                other.extent == image.extent && has_same_pitch,
                WRONG,
                "`image_desc` differs from the parent's"
            );
            ensure!(
                image.format.can_view(other.format),
                cl::INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "`image_format` is not compatible with the parent's"
            );
            image.pitches = other.pitches;
        }
        _ => return Err(refusal!(WRONG, "this type of image cannot be made of that object")),
    }
    parent.alias_image(attributes, image).map_err(|error| match error {
        Error::InvalidImagePitch => cl::INVALID_IMAGE_FORMAT_DESCRIPTOR.for_error(error),
        other => other.into(),
    })
}

impl Descriptor {
    /// Takes the fields that this kind of image has, as the others may hold anything.
    fn to_image(self, format: Format) -> Result<Image> {
        let kind = kind_of(self.type_code).filter(|_| self.mip_levels == 0 && self.samples == 0);
        let kind = kind.ok_or_else(|| {
            refusal!(
                cl::INVALID_IMAGE_DESCRIPTOR,
                "`image_desc` has an unknown type, mipmaps or samples"
            )
        })?;
        let extent = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => [self.width, 1, 1],
            ImageKind::D1Array => [self.width, 1, self.layers],
            ImageKind::D2 => [self.width, self.height, 1],
            ImageKind::D2Array => [self.width, self.height, self.layers],
            ImageKind::D3 => [self.width, self.height, self.depth],
        };
        let slice = if is_layered(kind) { self.slice_pitch } else { 0 };
        Ok(Image { kind, format, extent, pitches: Pitches { row: self.row_pitch, slice } })
    }
}

fn read_format(format: &In<RawFormat>) -> Result<Format> {
    let raw @ [order, channel] = format
        .get()
        .ok_or_else(|| refusal!(cl::INVALID_IMAGE_FORMAT_DESCRIPTOR, "`image_format` is NULL"))?;
    let is_known = (cl::R..=cl::ABGR).contains(&order)
        && (cl::SNORM_INT8..=cl::UNORM_INT_101010_2).contains(&channel);
    let code =
        if is_known { cl::IMAGE_FORMAT_NOT_SUPPORTED } else { cl::INVALID_IMAGE_FORMAT_DESCRIPTOR };
    Format::all()
        .find(|&format| to_raw(format) == raw)
        .ok_or_else(|| refusal!(code, "`image_format` has order {order:#x} and type {channel:#x}"))
}

fn to_raw(format: Format) -> RawFormat {
    [format.order as u32, format.channel as u32]
}

fn is_supported(context: &Context, format: Format, kind: ImageKind, access: Access) -> bool {
    let is_flat = matches!(kind, ImageKind::D2 | ImageKind::D2Array);
    let has = |device: &Arc<Device>| match device.profile().lists_format(to_raw(format), access) {
        Some(is_listed) => is_listed,
        None if format.order == ChannelOrder::Depth => device.has("cl_khr_depth_images"),
        None if matches!(format.order, ChannelOrder::Srgba | ChannelOrder::Sbgra) => {
            access == Access::Read || device.has("cl_khr_srgb_image_writes")
        }
        None => true,
    };
    (is_flat || format.order != ChannelOrder::Depth) && context.devices().iter().any(has)
}

pub unsafe extern "system" fn get_supported_formats(
    context: Handle<Context>,
    flags: MemFlags,
    type_code: u32,
    capacity: u32,
    formats: *mut RawFormat,
    count: Out<u32>,
) -> i32 {
    status(|| {
        let context = context.get()?;
        (flags - MemFlags::KERNEL_READ_AND_WRITE).check()?;
        let kind = kind_of(type_code).ok_or_else(|| {
            refusal!(cl::INVALID_VALUE, "`image_type` is {type_code:#x}, which is no image")
        })?;
        ensure!(
            capacity > 0 || formats.is_null(),
            cl::INVALID_VALUE,
            "`num_entries` is 0, but there is a list"
        );
        let in_one_kernel = flags.contains(MemFlags::KERNEL_READ_AND_WRITE);
        let only_reads = flags.contains(MemFlags::READ_ONLY) && !in_one_kernel;
        let access = if only_reads { Access::Read } else { Access::Write };
        let needs = [
            (true, "__opencl_c_images"),
            (in_one_kernel, "__opencl_c_read_write_images"),
            (kind == ImageKind::D3 && !only_reads, "cl_khr_3d_image_writes"),
        ];
        let has_any =
            needs.into_iter().all(|(is_needed, name)| !is_needed || context.any_has(name));
        let found = || {
            Format::all().filter(|&format| has_any && is_supported(&context, format, kind, access))
        };
        // SAFETY: the list's room is as specified.
        unsafe { put_list(formats, capacity, found().map(to_raw)) };
        count.put(found().count() as u32);
        Ok(())
    })
}

pub unsafe extern "system" fn get_info(
    image: Handle<Memory>,
    name: u32,
    capacity: usize,
    value: *mut u8,
    size: Out<usize>,
) -> i32 {
    // SAFETY: the answer's room is as specified.
    unsafe { answer(capacity, value, size, &|| query(&*image.get()?, name)) }
}

fn query(memory: &Memory, name: u32) -> Result<Info> {
    let Image { kind, format, extent: [width, height, depth], pitches } = *memory.image()?;
    let only_if = |applies: bool, value: usize| info::<usize>(if applies { value } else { 0 });
    match name {
        cl::IMAGE_FORMAT => info::<[u32]>(to_raw(format)),
        cl::IMAGE_ELEMENT_SIZE => info::<usize>(format.pixel_size()),
        cl::IMAGE_ROW_PITCH => info::<usize>(pitches.row),
        cl::IMAGE_SLICE_PITCH => only_if(is_layered(kind), pitches.slice),
        cl::IMAGE_WIDTH => info::<usize>(width),
        cl::IMAGE_HEIGHT => only_if(Image::limits(kind)[1] > 1, height),
        cl::IMAGE_DEPTH => only_if(kind == ImageKind::D3, depth),
        cl::IMAGE_ARRAY_SIZE => {
            only_if(matches!(kind, ImageKind::D1Array | ImageKind::D2Array), depth)
        }
        cl::IMAGE_BUFFER => info::<Handle<Memory>>(memory.parent().map(|(parent, _)| parent)),
        cl::IMAGE_NUM_MIP_LEVELS | cl::IMAGE_NUM_SAMPLES => info::<u32>(0),
        _ => unknown_query(name),
    }
}
