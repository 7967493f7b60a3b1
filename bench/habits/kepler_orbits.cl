#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double axis, eccentricity, inclination, node, phase;
} orbit;

double eccentric_anomaly(double mean, double e)
{
    double anomaly = e < 0.8 ? mean : M_PI, step;
    int tries = 0;
    do {
        step = (anomaly - e * sin(anomaly) - mean) / (1.0 - e * cos(anomaly));
        anomaly -= step;
    } while (fabs(step) > 1e-13 && ++tries < 30);
    return anomaly;
}

// Where each body is at a time.
__kernel void place(__global const orbit *orbits, __global double *positions, double time)
{
    const size_t i = get_global_id(0);
    const orbit o = orbits[i];
    const double mean = fmod(o.phase + time / pow(o.axis, 1.5), 2.0 * M_PI);
    const double anomaly = eccentric_anomaly(mean, o.eccentricity);
    const double x = o.axis * (cos(anomaly) - o.eccentricity);
    const double y = o.axis * sqrt(1.0 - o.eccentricity * o.eccentricity) * sin(anomaly);
    double cos_node, cos_tilt;
    const double sin_node = sincos(o.node, &cos_node), sin_tilt = sincos(o.inclination, &cos_tilt);
    const double3 at = {x * cos_node - y * cos_tilt * sin_node,
                        x * sin_node + y * cos_tilt * cos_node, y * sin_tilt};
    vstore3(at, i, positions);
}
