//! options -cl-std=CL3.0
void named(int *p) { private int *q = p; }
