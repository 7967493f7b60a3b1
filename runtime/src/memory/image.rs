//! Images.

use std::sync::Arc;

use super::{Contents, Memory, Shape, Storage, View};
use crate::{
    Attributes, ChannelOrder, Context, Device, Error, Image, Pitches, Result, ensure, refusal,
};

impl Image {
    fn in_bytes(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        [x * self.format.pixel_size(), y, z]
    }

    /// Checks a new image and fills in its pitches. Also gives its size in bytes.
    fn resolve(self, context: &Context) -> Result<(Image, usize)> {
        let limits = || context.profiles().map(|profile| profile.image_limits(self.kind));
        let fits = |limits: [usize; 3]| (0..3).all(|i| (1..=limits[i]).contains(&self.extent[i]));
        ensure!(
            limits().any(fits),
            Error::InvalidImageSize,
            "the image's extent is {:?}, and must be from [1, 1, 1] to {:?}",
            self.extent,
            limits().max().unwrap_or_default()
        );
        let pitches = self.pitches.resolve(self.in_bytes(self.extent));
        let pitches = pitches
            .filter(|p| {
                p.row.is_multiple_of(self.format.pixel_size()) && p.slice.is_multiple_of(p.row)
            })
            .ok_or_else(|| {
                let Pitches { row, slice } = self.pitches;
                refusal!(
                    Error::InvalidImagePitch,
                    "pitches of {row} and {slice} are too small, or not whole pixels and rows"
                )
            })?;
        // Kernels count the pixels of a slice, gaps included, with 31 bits.
        let is_indexable = pitches.row * self.extent[1] / self.format.pixel_size() < 1 << 31;
        let size = pitches.slice.checked_mul(self.extent[2]).filter(|_| is_indexable);
        let size =
            size.ok_or_else(|| refusal!(Error::InvalidImageSize, "the pitches are too large"))?;
        Ok((Image { pitches, ..self }, size))
    }
}

impl Device {
    /// Refuses an image that only other devices of its context can use.
    pub fn check_image(&self, image: &Image) -> Result<()> {
        ensure!(self.has("__opencl_c_images"), Error::InvalidOperation, "the device has no images");
        let limits = self.profile().image_limits(image.kind);
        ensure!(
            (0..3).all(|axis| image.extent[axis] <= limits[axis]),
            Error::InvalidImageSize,
            "the image's extent is {:?}, and the device's limit is {limits:?}",
            image.extent
        );
        ensure!(
            image.format.order != ChannelOrder::Depth || self.has("cl_khr_depth_images"),
            Error::UnsupportedFormat,
            "the device has no depth images"
        );
        Ok(())
    }
}

impl Memory {
    /// Makes an image.
    pub fn new_image(
        context: Arc<Context>,
        attributes: Attributes,
        image: Image,
        contents: Contents,
    ) -> Result<Arc<Memory>> {
        let (image, size) = image.resolve(&context)?;
        context.check_allocation_size(size, Error::AllocationFailed)?;
        let memory = Memory::holding(context, attributes, size, Shape::Image(image), contents)?;
        if let Some(host) = memory.first_contents(contents) {
            let target = memory.pixels([0; 3], image.extent)?;
            memory.initialise(host.view([0; 3], target.size(), image.pitches)?, target)?;
        }
        Ok(memory)
    }

    /// Makes an image of this object's bytes.
    pub fn alias_image(
        self: &Arc<Self>,
        attributes: Attributes,
        image: Image,
    ) -> Result<Arc<Memory>> {
        let (image, size) = image.resolve(&self.context)?;
        ensure!(
            size <= self.size,
            Error::InvalidImageSize,
            "the image has {size} bytes, and its buffer only {}",
            self.size
        );
        let storage = Storage::Part { parent: self.clone(), offset: 0 };
        Ok(Memory::new(self.context.clone(), attributes, storage, size).shaped(Shape::Image(image)))
    }

    /// Its shape, if it is an image.
    pub fn image(&self) -> Result<&Image> {
        match &self.shape {
            Shape::Image(image) => Ok(image),
            _ => Err(self.wrong_shape("an image")),
        }
    }

    /// A box of an image's pixels.
    pub fn pixels(self: &Arc<Self>, origin: [usize; 3], region: [usize; 3]) -> Result<View> {
        let image = self.image()?;
        let fits = |axis: usize| {
            region[axis] > 0 && origin[axis].saturating_add(region[axis]) <= image.extent[axis]
        };
        ensure!(
            (0..3).all(fits),
            Error::InvalidValue,
            "the region {region:?} at {origin:?} is empty, or outside the image's {:?}",
            image.extent
        );
        self.view(image.in_bytes(origin), image.in_bytes(region), image.pitches)
    }

    /// The image as kernels see it.
    pub(crate) fn image_argument(&self) -> Result<ferrocl_abi::image::Image> {
        let Image { format, extent, pitches, .. } = *self.image()?;
        let [width, height, depth] = extent.map(|pixels| pixels as u32);
        Ok(ferrocl_abi::image::Image {
            data: self.address as u64,
            row_pitch: pitches.row as u64,
            slice_pitch: pitches.slice as u64,
            width,
            height,
            depth,
            channel_order: format.order as u32,
            channel_type: format.channel as u32,
        })
    }
}
