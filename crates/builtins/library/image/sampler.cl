// Addressing and filtering, as the specification's chapter of that name defines them.

#define addressing_of(sampler)                                                                     \
    ((sampler) & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_MIRRORED_REPEAT))

// Coordinates that the image does not have stay constant, so that their arithmetic folds away.
static int3 nearest_inside(image source, int dimensions, bool layered, int3 place)
{
    int3 inside = clamp(place, 0, extent_of(source) - 1);
    bool has_slices = layered | (dimensions > 2);
    return (int3)(inside.x, pick(dimensions > 1, inside.y, 0), pick(has_slices, inside.z, 0));
}

static uint4 pixel_or_border(image source, int dimensions, bool layered, int3 place, int sampler)
{
    int3 inside = nearest_inside(source, dimensions, layered, place);
    uint4 pixel = load_pixel(source, inside);
    if (addressing_of(sampler) != CLK_ADDRESS_CLAMP)
        return pixel;
    bool outside = (place.x != inside.x) | (place.y != inside.y);
    outside |= !layered & (place.z != inside.z);
    return pick(outside, (uint4)0, pixel);
}

// A point in units of pixels. Repeating modes bring it into the image, or onto its far edge.
static float3 in_pixels(image source, float3 point, int sampler)
{
    if (addressing_of(sampler) == CLK_ADDRESS_REPEAT)
        point -= floor(point);
    else if (addressing_of(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        point = fabs(point - 2 * rint(0.5f * point));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        point *= convert_float3(extent_of(source));
    return point;
}

// Rounds to the nearest integer, after bounding to a range that holds every sampled image.
static int3 whole_coordinates(float3 point)
{
    return as_int3(clamp(point, -0x1p22f, 0x1p22f) + 0x1.8p23f) - as_int(0x1.8p23f);
}

// Takes coordinates that are one pixel outside a repeating image to the other side.
static int3 wrapped(image source, int3 place, int sampler)
{
    if (addressing_of(sampler) != CLK_ADDRESS_REPEAT)
        return place;
    int3 extent = extent_of(source);
    return select(select(place, place + extent, place < 0), place - extent, place >= extent);
}

// `place` in the sampled dimensions; in the others, the layer that `point` names or zero.
static int3 with_layer(int3 place, int dimensions, bool layered, float3 point)
{
    int layer = layered ? whole_coordinates(point).z : 0;
    return (int3)(place.x, pick(dimensions > 1, place.y, 0), pick(dimensions > 2, place.z, layer));
}

static int3 nearest_place(image source, int dimensions, bool layered, float3 point, int sampler)
{
    int3 place = whole_coordinates(floor(in_pixels(source, point, sampler)));
    // Mirroring reaches the far edge, which `pixel_or_border` clamps.
    return with_layer(wrapped(source, place, sampler), dimensions, layered, point);
}

// The weighted sum of the 2, 4 or 8 pixels around a point.
static float4 blend(image source, int dimensions, bool layered, float3 point, int sampler)
{
    float3 centred = in_pixels(source, point, sampler) - 0.5f, corner = floor(centred);
    float3 far_weight = centred - corner, near_weight = 1 - far_weight;
    int3 first = whole_coordinates(corner);
    int3 near = with_layer(wrapped(source, first, sampler), dimensions, layered, point);
    int3 far = with_layer(wrapped(source, first + 1, sampler), dimensions, layered, point);

    float4 sum = 0;
#pragma unroll
    for (int tap = 0; tap < 1 << dimensions; tap++) {
        int3 is_far = -((int3)tap >> (int3)(0, 1, 2) & 1);
        float3 weights = select(near_weight, far_weight, is_far);
        float weight = pick(dimensions > 1, weights.x * weights.y, weights.x);
        weight = pick(dimensions > 2, weight * weights.z, weight);
        int3 place = select(near, far, is_far);
        uint4 pixel = pixel_or_border(source, dimensions, layered, place, sampler);
        float4 numbers = numbers_of(source, pixel);
        sum = pick(tap == 0, numbers * weight, mad(numbers, weight, sum));
    }
    return sum;
}
