// A host of OpenCL 1.0's time: it parses the version strings, and calls only what existed then.
#define CL_TARGET_OPENCL_VERSION 100
#include <CL/cl.h>
#include <stdio.h>

static void print_version(const char *text, const char *format)
{
    int major = 0, minor = 0;
    char space = 0;
    if (sscanf(text, format, &major, &minor, &space) == 3 && space == ' ')
        printf("%d.%d ", major, minor);
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    char text[256] = "";
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof text, text, NULL);
    print_version(text, "OpenCL %d.%d%c");
    clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof text, text, NULL);
    print_version(text, "OpenCL %d.%d%c");
    clGetDeviceInfo(device, 0x103D /* CL_DEVICE_OPENCL_C_VERSION */, sizeof text, text, NULL);
    print_version(text, "OpenCL C %d.%d%c");

    const char *source = "kernel void k(global int *out) { *out = __OPENCL_VERSION__; }";
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    clUnloadCompiler();
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_int version = 0;
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof version, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    clEnqueueBarrier(queue);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof version, &version, 0, NULL, NULL);
    printf("%d\n", version);
}
