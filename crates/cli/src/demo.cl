// Without contraction, the host gets the same bits from the same formula.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global uint *steps) {
    size_t column = get_global_id(0), row = get_global_id(1);
    float cx = column * SCALE - 2.25f, cy = row * SCALE - 1.125f, x = 0, y = 0;
    uint step = 0;
    for (; step < LIMIT && x * x + y * y <= 4; step++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    steps[row * get_global_size(0) + column] = step;
}
