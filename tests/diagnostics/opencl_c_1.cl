int counter;
void later(__generic int *p, read_write image2d_t image) {
    int pipe = 0, generic = 0;
    ^{};
    to_global(&pipe);
    get_global_linear_id();
}
