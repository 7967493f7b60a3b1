//! OpenCL C to FerroCL's IR.
