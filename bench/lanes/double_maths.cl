// Distances and bearings on a sphere.
kernel void bearings(global const double2 *places, global double *out, double2 home)
{
    const size_t i = get_global_id(0);
    const double2 p = places[i];
    const double a = pow(sin((p.x - home.x) / 2), 2)
                   + cos(p.x) * cos(home.x) * pow(sin((p.y - home.y) / 2), 2);
    const double north = cos(home.x) * sin(p.x) - sin(home.x) * cos(p.x) * cos(p.y - home.y);
    out[i] = 2 * asin(sqrt(a)) + fabs(atan2(sin(p.y - home.y) * cos(p.x), north));
}

// The density of a gamma distribution, and some of what a statistician would put beside it.
kernel void densities(global const double2 *points, global double *out)
{
    const size_t i = get_global_id(0);
    const double x = 4 + points[i].x, shape = 4 + points[i].y;
    const double density = pow(x, shape - 1) * exp(-x - lgamma(shape));
    out[i] = density + erfc(x / 4) + log1p(density) + cbrt(x) + tanh(hypot(x, shape) / 8);
}
