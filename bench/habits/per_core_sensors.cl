// All are launched with one work-item for each core, as a library does when its device is a CPU.

void own_range(uint count, uint *from, uint *to)
{
    const uint each = (count + get_num_groups(0) - 1) / get_num_groups(0);
    *from = get_group_id(0) * each;
    *to = min(count, *from + each);
}

// Joins two channels of 16 bits into one signal, and silences what is below a floor.
__kernel void mix_down(__global const short *stereo, __global float *out, float least, uint count)
{
    uint from, to;
    own_range(count, &from, &to);
    for (uint i = from; i < to; ++i) {
        float mean = (stereo[2 * i] + stereo[2 * i + 1]) / 65536.0f;
        if (fabs(mean) < least)
            mean = 0.0f;
        out[i] = mean;
    }
}

// Where the signal is loudest, and how often it changes its sign.
__kernel void describe(__global const float *signal, __global uint2 *out, uint count)
{
    uint from, to, loudest, crossings = 0;
    own_range(count, &from, &to);
    float peak = -1.0f, last = signal[from];
    for (uint i = from; i < to; ++i) {
        const float now = signal[i];
        if (fabs(now) > peak) {
            peak = fabs(now);
            loudest = i;
        }
        crossings += now * last < 0.0f;
        last = now;
    }
    out[get_group_id(0)] = (uint2)(loudest, crossings);
}

// The first sample above a level, or the end of the range.
__kernel void trigger(__global const float *signal, __global uint *out, float level, uint count)
{
    uint i, to;
    own_range(count, &i, &to);
    while (i < to && signal[i] <= level)
        ++i;
    out[get_group_id(0)] = i;
}
