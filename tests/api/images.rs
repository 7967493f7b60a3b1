//! Images and samplers.

use crate::cl::{self, H, NULL, make, ok, query, refused};
use crate::fixture::Fixture;

const ORIGIN: [usize; 3] = [0; 3];
const BYTES: [u32; 2] = [cl::R, cl::UNSIGNED_INT8];

/// A `cl_image_desc`, of width, height, depth, layers and row pitch.
fn descriptor(kind: u32, [w, h, d, layers, pitch]: [usize; 5], buffer: H) -> [usize; 9] {
    [kind as usize, w, h, d, layers, pitch, 0, 0, buffer]
}

fn image(f: Fixture, format: [u32; 2], descriptor: [usize; 9]) -> Result<H, i32> {
    make!(clCreateImage(f.context, 0, &format, &descriptor, NULL))
}

fn read(f: Fixture, image: H, region: [usize; 3], pixel_size: usize) -> Vec<u8> {
    let mut bytes = vec![0; region.iter().product::<usize>() * pixel_size];
    ok!(clEnqueueReadImage(
        f.queue,
        image,
        1,
        &ORIGIN,
        &region,
        0,
        0,
        &mut bytes[..],
        0,
        NULL,
        NULL
    ));
    bytes
}

#[test]
fn pixels_move_between_kinds_of_image() {
    let f = Fixture::new();
    let (pixels, cube) =
        ((0..24).collect::<Vec<u8>>(), descriptor(cl::MEM_OBJECT_IMAGE3D, [3, 2, 3, 0, 4], 0));
    let cube =
        make!(clCreateImage(f.context, cl::MEM_COPY_HOST_PTR, &BYTES, &cube, &pixels[..])).unwrap();
    let array =
        image(f, BYTES, descriptor(cl::MEM_OBJECT_IMAGE1D_ARRAY, [3, 0, 0, 2, 0], 0)).unwrap();
    let (from, to, row) = ([1usize, 1, 2], [0usize, 1, 0], [2usize, 1, 1]);
    ok!(clEnqueueCopyImage(f.queue, cube, array, &from, &to, &row, 0, NULL, NULL));
    assert_eq!(read(f, array, [3, 2, 1], 1), [0, 0, 0, 21, 22, 0]);
    assert_eq!(query!(usize, clGetImageInfo(array, cl::IMAGE_ARRAY_SIZE)), [2]);
    assert_eq!(query!(usize, clGetImageInfo(array, cl::IMAGE_HEIGHT)), [0]);

    let buffer = f.buffer(&[99u8; 4]);
    ok!(clEnqueueCopyImageToBuffer(
        f.queue,
        cube,
        buffer,
        &ORIGIN,
        &[1usize, 1, 3],
        1,
        0,
        NULL,
        NULL
    ));
    assert_eq!(f.read::<u8>(buffer), [99, 0, 8, 16]);
    refused!(
        MEM_COPY_OVERLAP,
        clEnqueueCopyImage(f.queue, cube, cube, &from, &from, &row, 0, NULL, NULL)
    );
    refused!(
        INVALID_VALUE,
        clEnqueueCopyImage(f.queue, cube, array, &from, &from, &row, 0, NULL, NULL)
    );
}

#[test]
fn a_fill_converts_and_reorders_its_colour() {
    let f = Fixture::new();
    let image = image(
        f,
        [cl::BGRA, cl::UNORM_INT8],
        descriptor(cl::MEM_OBJECT_IMAGE2D, [1, 2, 0, 0, 0], 0),
    )
    .unwrap();
    let colour = [2.0f32, 0.5, -1.0, 0.2];
    ok!(clEnqueueFillImage(f.queue, image, &colour, &[0usize, 1, 0], &[1usize; 3], 0, NULL, NULL));
    assert_eq!(read(f, image, [1, 2, 1], 4), [0, 0, 0, 0, 0, 128, 255, 51]);
}

#[test]
fn a_kernel_samples_an_image_of_a_buffer() {
    let f = Fixture::new();
    let (format, buffer) = ([cl::R, cl::FLOAT], f.buffer(&[1f32, 2.0, -9.0, 3.0, 6.0, -9.0]));
    let image =
        image(f, format, descriptor(cl::MEM_OBJECT_IMAGE2D, [2, 2, 0, 0, 12], buffer)).unwrap();
    let sampler =
        make!(clCreateSampler(f.context, 1, cl::ADDRESS_REPEAT, cl::FILTER_LINEAR)).unwrap();
    assert_eq!(
        query!(u32, clGetSamplerInfo(sampler, cl::SAMPLER_ADDRESSING_MODE)),
        [cl::ADDRESS_REPEAT]
    );
    let source = "kernel void k(read_only image2d_t in, sampler_t s, global float *out) {
        *out = read_imagef(in, s, (float2)(1.5f, 0.5f)).x;
    }";
    let out = f.buffer(&[0f32]);
    let kernel = f.kernel(source, &[image, sampler, out]);
    f.run(kernel, 1);
    assert_eq!(f.read::<f32>(out), [3.0]);
    refused!(INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, size_of::<H>(), &buffer));
    refused!(INVALID_SAMPLER, clSetKernelArg(kernel, 1, size_of::<H>(), &buffer));
}

#[test]
fn wrong_images_get_their_codes() {
    let f = Fixture::new();
    let flat = |sizes, buffer| descriptor(cl::MEM_OBJECT_IMAGE2D, sizes, buffer);
    for (format, descriptor, code) in [
        (BYTES, flat([0, 1, 0, 0, 0], 0), cl::INVALID_IMAGE_SIZE),
        (BYTES, flat([1, 1 << 20, 0, 0, 0], 0), cl::INVALID_IMAGE_SIZE),
        (BYTES, flat([4, 4, 0, 0, 0], f.buffer(&[0u8; 15])), cl::INVALID_IMAGE_SIZE),
        (BYTES, flat([4, 4, 0, 0, 4], 0), cl::INVALID_IMAGE_DESCRIPTOR),
        ([0, 0], flat([4, 4, 0, 0, 0], 0), cl::INVALID_IMAGE_FORMAT_DESCRIPTOR),
        ([cl::RGB, cl::UNORM_SHORT_565], flat([4, 4, 0, 0, 0], 0), cl::IMAGE_FORMAT_NOT_SUPPORTED),
    ] {
        assert_eq!(image(f, format, descriptor), Err(code), "{descriptor:?}");
    }
}

#[test]
fn srgb_and_depth_images_are_filled_and_viewed() {
    let f = Fixture::new();
    let flat = |parent| descriptor(cl::MEM_OBJECT_IMAGE2D, [1, 1, 0, 0, 0], parent);
    let fill = |image: H, colour: &[f32]| {
        ok!(clEnqueueFillImage(f.queue, image, colour, &[0usize; 3], &[1usize; 3], 0, NULL, NULL));
    };
    let curved = image(f, [cl::SBGRA, cl::UNORM_INT8], flat(0)).unwrap();
    fill(curved, &[0.5, 0.0, 1.0, 0.5]);
    let linear = image(f, [cl::BGRA, cl::UNORM_INT8], flat(curved)).unwrap();
    assert_eq!(read(f, linear, [1; 3], 4), [255, 0, 188, 128]);

    let depth = image(f, [cl::DEPTH, cl::FLOAT], flat(0)).unwrap();
    fill(depth, &[0.25]);
    assert_eq!(read(f, depth, [1; 3], 4), 0.25f32.to_ne_bytes());
    let solid = descriptor(cl::MEM_OBJECT_IMAGE3D, [2, 2, 2, 0, 0], 0);
    assert_eq!(image(f, [cl::DEPTH, cl::FLOAT], solid), Err(cl::IMAGE_FORMAT_NOT_SUPPORTED));
}
