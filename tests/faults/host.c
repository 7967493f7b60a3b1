// A host program with faults, each of whose reports must name the lines that have its mark.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

static cl_context context;

static cl_mem make_buffer(size_t size) {
    return clCreateBuffer(context, 0, size, NULL, NULL); // leak, api
}

int main(void) {
    const char *source = "kernel void k(global int *p) { *p = 1; }";
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);

    cl_mem kept = make_buffer(40); // leak
    cl_mem twice = make_buffer(80); // api
    clReleaseMemObject(twice);
    clReleaseMemObject(twice); // api

    // Enough is allocated afterwards for any allocator to have used the address again.
    void *stale = clSVMAlloc(context, 0, 64, 0); // released
    clSVMFree(context, stale);
    for (int i = 0; i < 3000; i++)
        clSVMFree(context, clSVMAlloc(context, 0, i % 100 ? 64 : 64 << 20, 0));
    void *fresh = clSVMAlloc(context, 0, 64, 0);
    clSetKernelArgSVMPointer(kernel, 0, stale); // released
    clSVMFree(context, fresh);

    static int result;
    clEnqueueReadBuffer(queue, kept, CL_FALSE, 0, sizeof result, &result, 0, NULL, NULL); // race

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
