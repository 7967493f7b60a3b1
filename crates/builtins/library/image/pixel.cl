// Image formats. A pixel is its bytes, as the first of a `uint4`'s; its channels are one to a lane,
// in the order of memory; a colour is in the order red, green, blue, alpha.

#define order_of(source) get_image_channel_order(source)
#define type_of(source) get_image_channel_data_type(source)

// Whether a channel type or order is in a set. The codes of each differ in their lowest five bits.
#define CODE(code) (1u << (CLK_##code & 31))
#define is_among(code, set) (((set) >> (code) & 1) != 0)

#define TYPES_OF_8 (CODE(SNORM_INT8) | CODE(UNORM_INT8) | CODE(SIGNED_INT8) | CODE(UNSIGNED_INT8))
#define TYPES_OF_32 (CODE(SIGNED_INT32) | CODE(UNSIGNED_INT32) | CODE(FLOAT))
#define SNORM_TYPES (CODE(SNORM_INT8) | CODE(SNORM_INT16))
#define UNORM_TYPES (CODE(UNORM_INT8) | CODE(UNORM_INT16))
#define SIGNED_TYPES (SNORM_TYPES | CODE(SIGNED_INT8) | CODE(SIGNED_INT16) | CODE(SIGNED_INT32))
#define SRGB_ORDERS (CODE(sRGBA) | CODE(sBGRA))
#define ORDERS_OF_4 (CODE(RGBA) | CODE(BGRA) | CODE(ARGB) | SRGB_ORDERS)

#define has_type(source, set) is_among(type_of(source), set)
#define is_srgb(source) is_among(order_of(source), SRGB_ORDERS)
#define log2_channel_size(source)                                                                  \
    pick(has_type(source, TYPES_OF_8), 0, pick(has_type(source, TYPES_OF_32), 2, 1))
#define extent_of(source) get_image_dim(source).xyz

static int channel_bits(image source)
{
    return 8 << log2_channel_size(source);
}

// The greatest integer in a channel.
static uint channel_max(image source)
{
    return UINT_MAX >> (32 - channel_bits(source) + has_type(source, SIGNED_TYPES));
}

static int log2_pixel_size(image source)
{
    int order = order_of(source);
    int log2_channels = pick(is_among(order, ORDERS_OF_4), 2, (int)(order == CLK_RG));
    return log2_channel_size(source) + log2_channels;
}

// The start of the slice that holds `place`, and the pixel's index there, which fits 31 bits.
#define slice_of(source, place)                                                                    \
    (__ir_image_data(source) + (uint)(place).z * __ir_image_slice_pitch(source))
#define index_of(source, place, log2_size)                                                         \
    ((place).y * (int)(__ir_image_row_pitch(source) >> (log2_size)) + (place).x)

static uint4 load_pixel(image source, int3 place)
{
    int log2_size = log2_pixel_size(source), index = index_of(source, place, log2_size);
    global uchar *slice = slice_of(source, place);
    switch (log2_size) {
    case 0: return (uint4)(slice[index], 0, 0, 0);
    case 1: return (uint4)(((global ushort *)slice)[index], 0, 0, 0);
    case 2: return (uint4)(((global uint *)slice)[index], 0, 0, 0);
    case 3: return (uint4)(((global uint2 *)slice)[index], 0, 0);
    default: return ((global uint4 *)slice)[index];
    }
}

static void store_pixel(image target, int3 place, uint4 pixel)
{
    int log2_size = log2_pixel_size(target), index = index_of(target, place, log2_size);
    global uchar *slice = slice_of(target, place);
    switch (log2_size) {
    case 0: slice[index] = pixel.x; break;
    case 1: ((global ushort *)slice)[index] = pixel.x; break;
    case 2: ((global uint *)slice)[index] = pixel.x; break;
    case 3: ((global uint2 *)slice)[index] = pixel.xy; break;
    default: ((global uint4 *)slice)[index] = pixel;
    }
}

static uint4 channels_of(image source, uint4 pixel)
{
    uint bits = channel_bits(source);
    if (bits == 32)
        return pixel;
    uint4 words = bits == 8 ? pixel.xxxx : pixel.xxyy;
    uint4 lowest = words >> (uint4)(0, bits, 2 * bits, 3 * bits);
    if (has_type(source, SIGNED_TYPES))
        return as_uint4(as_int4(lowest << (32 - bits)) >> (int)(32 - bits));
    return lowest & channel_max(source);
}

static uint4 pixel_of(image target, uint4 channels)
{
    switch (channel_bits(target)) {
    case 8:
        channels &= 0xff;
        return (uint4)(channels.x | channels.y << 8 | channels.z << 16 | channels.w << 24, 0, 0, 0);
    case 16: return (uint4)((channels.even & 0xffff) | channels.odd << 16, 0, 0);
    default: return channels;
    }
}

// `opaque` is the alpha of formats that have none. A pixel of zeros gives the border colour.
static uint4 colour_of(image source, uint4 channels, uint opaque)
{
    switch (order_of(source)) {
    case CLK_DEPTH:
    case CLK_R: return (uint4)(channels.x, 0, 0, opaque);
    case CLK_A: return (uint4)(0, 0, 0, channels.x);
    case CLK_RG: return (uint4)(channels.xy, 0, opaque);
    case CLK_sBGRA:
    case CLK_BGRA: return channels.zyxw;
    case CLK_ARGB: return channels.yzwx;
    case CLK_INTENSITY: return channels.xxxx;
    case CLK_LUMINANCE: return (uint4)(channels.xxx, opaque);
    default: return channels;
    }
}

static void store_colour(image target, int3 place, uint4 colour)
{
    int order = order_of(target);
    uint4 channels = pick(is_among(order, CODE(BGRA) | CODE(sBGRA)), colour.zyxw, colour);
    channels = pick(is_among(order, CODE(A) | CODE(ARGB)), colour.wxyz, channels);
    uint3 at = as_uint3(place), extent = as_uint3(extent_of(target));
    if ((at.x < extent.x) & (at.y < extent.y) & (at.z < extent.z))
        store_pixel(target, place, pixel_of(target, channels));
}

static uint4 int_colour(image source, uint4 pixel)
{
    return colour_of(source, channels_of(source, pixel), 1);
}

// A pixel's channels as numbers. Normalised ones are not yet scaled, which can wait for blending;
// the sRGB curve cannot.
static float4 numbers_of(image source, uint4 pixel)
{
    uint4 bits = channels_of(source, pixel);
    if (type_of(source) == CLK_FLOAT)
        return as_float4(bits);
    if (type_of(source) == CLK_HALF_FLOAT)
        return convert_float4(as_half4(convert_ushort4(bits)));
    int4 whole = as_int4(bits);
    if (has_type(source, SNORM_TYPES))
        whole = max(whole, -(int)channel_max(source));
    float4 numbers = convert_float4(whole);
    if (is_srgb(source))
        numbers.xyz = from_srgb(numbers.xyz);
    return numbers;
}

// The rounded inverse of each channel's greatest integer still takes that integer to exactly 1.
static float4 finish_float_colour(image source, float4 numbers)
{
    if (is_srgb(source))
        numbers.w *= 1.0f / 255;
    else if (has_type(source, SNORM_TYPES | UNORM_TYPES))
        numbers *= 1.0f / channel_max(source);
    return as_float4(colour_of(source, as_uint4(numbers), as_uint(1.0f)));
}

static float4 float_colour(image source, uint4 pixel)
{
    return finish_float_colour(source, numbers_of(source, pixel));
}

// Each lane's lowest bits are what its channel holds; the others are left for `pixel_of` to drop.
static uint4 encode_floats(image target, float4 colour)
{
    if (type_of(target) == CLK_FLOAT)
        return as_uint4(colour);
    if (type_of(target) == CLK_HALF_FLOAT)
        return convert_uint4(as_ushort4(convert_half4(colour)));
    if (is_srgb(target))
        colour.xyz = to_srgb(colour.xyz);
    float greatest = channel_max(target);
    float4 scaled = colour * greatest;
    if (has_type(target, SIGNED_TYPES))
        scaled = __ir_fmax(select(scaled, 0.0f, isnan(scaled)), -greatest - 1);
    else
        scaled = __ir_fmax(scaled, 0.0f);
    return as_uint4(__ir_fmin(scaled, greatest) + 0x1.8p23f);
}

static uint4 encode_ints(image target, uint4 colour)
{
    uint greatest = channel_max(target);
    if (has_type(target, SIGNED_TYPES))
        return as_uint4(clamp(as_int4(colour), ~(int)greatest, (int)greatest));
    return min(colour, greatest);
}
