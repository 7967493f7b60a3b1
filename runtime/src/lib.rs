//! OpenCL's objects, the event graph and the scheduler.
