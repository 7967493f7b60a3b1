// Stores the points feature by feature, so that neighbouring work-items read neighbouring numbers.
__kernel void by_feature(__global const float *points, __global float *features, const int count,
                         const int dimensions)
{
    const unsigned int point = get_global_id(0);
    if (point < count)
        for (int d = 0; d < dimensions; d++)
            features[d * count + point] = points[point * dimensions + d];
}

__kernel void assign(__global const float *features, __global const float *centres,
                     __global int *membership, const int count, const int clusters,
                     const int dimensions)
{
    const unsigned int point = get_global_id(0);
    if (point >= count)
        return;

    int nearest = 0;
    float least = FLT_MAX;
    for (int c = 0; c < clusters; c++) {
        float distance = 0.0f;
        for (int d = 0; d < dimensions; d++) {
            const float difference = features[d * count + point] - centres[c * dimensions + d];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = c;
        }
    }
    membership[point] = nearest;
}
