// The force on each atom from those in its list of neighbours that are within the cut-off.
__kernel void forces(__global const float4 *positions, __global const int *neighbours,
                     __global float4 *force, const int listed, const float cutoff_squared,
                     const float repulsion, const float attraction)
{
    const uint atom = get_global_id(0), atoms = get_global_size(0);
    const float4 own = positions[atom];
    float4 sum = (float4)(0.0f);

    for (int j = 0; j < listed; j++) {
        const float4 other = positions[neighbours[j * atoms + atom]];
        const float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        const float squared = dx * dx + dy * dy + dz * dz;
        if (squared < cutoff_squared) {
            const float r2 = 1.0f / squared, r6 = r2 * r2 * r2;
            const float strength = r2 * r6 * (repulsion * r6 - attraction);
            sum.x += dx * strength;
            sum.y += dy * strength;
            sum.z += dz * strength;
        }
    }
    force[atom] = sum;
}
