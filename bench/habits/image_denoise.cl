const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// A bilateral filter.
__kernel void denoise(__read_only image2d_t in, __write_only image2d_t out, int radius, float sharp)
{
    const int2 at = {get_global_id(0), get_global_id(1)};
    if (at.x >= get_image_width(out) || at.y >= get_image_height(out))
        return;
    const float4 centre = read_imagef(in, edge, at);
    float4 sum = 0;
    float total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            const float4 other = read_imagef(in, edge, at + (int2)(dx, dy));
            const float3 change = other.xyz - centre.xyz;
            const float weight = exp(-0.2f * (dx * dx + dy * dy) - sharp * dot(change, change));
            sum += weight * other;
            total += weight;
        }
    write_imagef(out, at, sum / total);
}

// A quarter turn.
__kernel void turn(__read_only image2d_t in, __write_only image2d_t out)
{
    const int x = get_global_id(0), y = get_global_id(1);
    write_imagef(out, (int2)(x, y), read_imagef(in, edge, (int2)(get_image_width(in) - 1 - y, x)));
}
