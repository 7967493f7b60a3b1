// Without AVX, an instruction faults on an operand in memory that is not aligned to 16 bytes.

//! buffer f float[66] = 3
//! buffer d double[66] = 3
//! buffer out int[64]
//! run floats(f, out, float 2.5) global 64
//! expect out = 1
//! run doubles(d, out, double 3.5) global 64
//! expect out = 0

kernel void floats(global const float *p, global int *out, float limit) {
    float own = limit - get_global_id(0);
    out[get_global_id(0)] = own < p[get_global_id(0) + 1];
}

kernel void doubles(global const double *p, global int *out, double limit) {
    double own = limit + get_global_id(0);
    out[get_global_id(0)] = own <= p[get_global_id(0) + 1];
}
