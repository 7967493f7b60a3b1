typedef struct {
    float v, x, y, z;
} Particle;

typedef struct {
    int count;
    int neighbours[27];
} Box;

// The potential and force on each particle of a box from those in the boxes around it. A group
// takes one box, and has more work-items than the box has particles.
__kernel void interact(__global const Box *boxes, __global const Particle *particles,
                       __global const float *charges, __global Particle *forces, const float decay)
{
    __local Particle home[PER_BOX], other[PER_BOX];
    __local float other_charges[PER_BOX];
    const int box = get_group_id(0), tx = get_local_id(0), size = get_local_size(0);
    __global Particle *force = forces + box * PER_BOX;

    for (int i = tx; i < PER_BOX; i += size)
        home[i] = particles[box * PER_BOX + i];

    for (int k = 0; k < boxes[box].count; k++) {
        const int first = boxes[box].neighbours[k] * PER_BOX;
        for (int i = tx; i < PER_BOX; i += size) {
            other[i] = particles[first + i];
            other_charges[i] = charges[first + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int i = tx; i < PER_BOX; i += size) {
            for (int j = 0; j < PER_BOX; j++) {
                const float dx = home[i].x - other[j].x;
                const float dy = home[i].y - other[j].y;
                const float dz = home[i].z - other[j].z;
                const float spread = home[i].v + other[j].v + dx * dx + dy * dy + dz * dz;
                const float potential = other_charges[j] * exp(-decay * spread);
                force[i].v += potential;
                force[i].x += 2.0f * potential * dx;
                force[i].y += 2.0f * potential * dy;
                force[i].z += 2.0f * potential * dz;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
