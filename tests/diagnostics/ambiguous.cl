kernel void k(global int *i, global float *f, read_only image2d_t image, sampler_t sampler) {
    i[0] = min(-1, get_global_size(0));
    f[0] = abs(-1.5f);
    f[0] = clamp(f[0], 0, 1);
    f[0] = sqrt(2);
    f[0] = read_imagef(image, sampler, 0).x;
    f[0] = vload4(0, (global float4 *)f).x;

    // Each of these has a best overload.
    f[0] = pow(f[0], 2) + fmax((float4)f[0], 0.5).x + native_sqrt(2);
    i[0] = atomic_add(i, 1u) + max((char)i[0], (char)1) + mul24(i[0], get_global_id(0));
}
