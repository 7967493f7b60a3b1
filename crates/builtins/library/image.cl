// Reading and writing images.
//
// Every image is seen as three-dimensional, with an array's layer as the third coordinate; the
// front end passes how many dimensions are sampled, and whether there are layers. Those, the
// format and the sampler are constants by the time a kernel is compiled, so every test of them
// here costs nothing at run time.
//
// No coordinate reaches memory outside the image: reads clamp it, and writes are dropped.

#include "library.h"

// All kinds of image are one type in the IR.
#define image image3d_t

#include "image/srgb.cl"
#include "image/pixel.cl"
#include "image/sampler.cl"
#include "image/block.cl"

float4 __read_pixel_float(image source, int dimensions, bool layered, int3 place)
{
    place = nearest_inside(source, dimensions, layered, place);
    return float_colour(source, load_pixel(source, place));
}

uint4 __read_pixel_int(image source, int dimensions, bool layered, int3 place)
{
    place = nearest_inside(source, dimensions, layered, place);
    return int_colour(source, load_pixel(source, place));
}

float4 __sample_at_pixel_float(image source, int dimensions, bool layered, int3 place, int sampler)
{
    return float_colour(source, pixel_or_border(source, dimensions, layered, place, sampler));
}

uint4 __sample_at_pixel_int(image source, int dimensions, bool layered, int3 place, int sampler)
{
    return int_colour(source, pixel_or_border(source, dimensions, layered, place, sampler));
}

uint4 __sample_int(image source, int dimensions, bool layered, float3 point, int sampler)
{
    int3 place = nearest_place(source, dimensions, layered, point, sampler);
    return __sample_at_pixel_int(source, dimensions, layered, place, sampler);
}

float4 __sample_float(image source, int dimensions, bool layered, float3 point, int sampler)
{
    if (sampler & CLK_FILTER_LINEAR)
        return finish_float_colour(source, blend(source, dimensions, layered, point, sampler));
    int3 place = nearest_place(source, dimensions, layered, point, sampler);
    return __sample_at_pixel_float(source, dimensions, layered, place, sampler);
}

void __write_pixel_float(image target, int dimensions, bool layered, int3 place, float4 colour)
{
    store_colour(target, place, encode_floats(target, colour));
}

void __write_pixel_int(image target, int dimensions, bool layered, int3 place, uint4 colour)
{
    store_colour(target, place, encode_ints(target, colour));
}
