/* Runs one kernel on FerroCL and on any second platform, hands data between them, and compares.
 *
 *     cc -o two_platforms two_platforms.c -lOpenCL
 *     ferrocl run -- ./two_platforms [PART OF THE OTHER PLATFORM'S NAME]
 *
 * Platforms share no objects, so each has its own context, and data goes through the host.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 1 << 20, STEPS = 8, MAX_PLATFORMS = 16, NAME = 256 };

/* A step of diffusion on a ring. Without contraction, every device gives the same bits. */
static const char *source =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "kernel void diffuse(global const float *old, global float *next) {\n"
    "    size_t i = get_global_id(0), n = get_global_size(0);\n"
    "    next[i] = 0.6f * old[i] + 0.2f * (old[(i + n - 1) % n] + old[(i + 1) % n]);\n"
    "}\n";

static const size_t bytes = CELLS * sizeof(float);

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem old, next;
} Side;

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", what, status);
        exit(1);
    }
}

static Side open_side(cl_device_id device)
{
    Side side;
    cl_int status;
    side.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    side.queue = clCreateCommandQueue(side.context, device, 0, &status);
    check(status, "clCreateCommandQueue");
    cl_program program = clCreateProgramWithSource(side.context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
    side.kernel = clCreateKernel(program, "diffuse", &status);
    check(status, "clCreateKernel");
    clReleaseProgram(program);
    side.old = clCreateBuffer(side.context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check(status, "clCreateBuffer");
    side.next = clCreateBuffer(side.context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check(status, "clCreateBuffer");
    return side;
}

static void close_side(Side side)
{
    clReleaseMemObject(side.next);
    clReleaseMemObject(side.old);
    clReleaseKernel(side.kernel);
    clReleaseCommandQueue(side.queue);
    clReleaseContext(side.context);
}

/* Takes the cells to a device, runs one step there, and brings them back. */
static void step(Side side, float *cells)
{
    const size_t size = CELLS;
    check(clEnqueueWriteBuffer(side.queue, side.old, CL_FALSE, 0, bytes, cells, 0, NULL, NULL),
          "clEnqueueWriteBuffer");
    check(clSetKernelArg(side.kernel, 0, sizeof(cl_mem), &side.old), "clSetKernelArg");
    check(clSetKernelArg(side.kernel, 1, sizeof(cl_mem), &side.next), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(side.queue, side.kernel, 1, NULL, &size, NULL, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
    check(clEnqueueReadBuffer(side.queue, side.next, CL_TRUE, 0, bytes, cells, 0, NULL, NULL),
          "clEnqueueReadBuffer");
}

/* The loader's order of platforms differs between machines, so they are chosen by name. */
static void choose(const char *wanted, cl_device_id *ours, cl_device_id *other)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count;
    check(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "clGetPlatformIDs");
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        char name[NAME], device_name[NAME];
        cl_device_id device;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
            continue;
        check(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, NAME, name, NULL), "the name");
        check(clGetDeviceInfo(device, CL_DEVICE_NAME, NAME, device_name, NULL), "the name");
        cl_device_id *place = NULL;
        if (!*ours && strstr(name, "FerroCL"))
            place = ours;
        else if (!*other && strstr(name, wanted))
            place = other;
        if (place)
            *place = device;
        printf("%c %s: %s\n", place ? '*' : ' ', name, device_name);
    }
}

int main(int argc, char **argv)
{
    static float on_ours[CELLS], on_other[CELLS], in_turn[CELLS];
    cl_device_id our_device = NULL, other_device = NULL;
    choose(argc > 1 ? argv[1] : "", &our_device, &other_device);
    if (!our_device || !other_device) {
        fputs("This needs FerroCL and a second platform.\n", stderr);
        return 1;
    }

    const Side ours = open_side(our_device), other = open_side(other_device);
    for (int i = 0; i < CELLS; i++)
        on_ours[i] = on_other[i] = in_turn[i] = (float)(1 + rand() % 1000);
    for (int i = 0; i < STEPS; i++) {
        step(ours, on_ours);
        step(other, on_other);
        step(i % 2 ? ours : other, in_turn);
    }
    close_side(ours);
    close_side(other);

    int apart = 0, mixed = 0;
    for (int i = 0; i < CELLS; i++) {
        apart += on_ours[i] != on_other[i];
        mixed += on_ours[i] != in_turn[i];
    }
    printf("%d steps on each platform: %d of %d cells differ\n", STEPS, apart, CELLS);
    printf("%d steps, handed to and fro: %d of %d cells differ\n", STEPS, mixed, CELLS);
    return apart || mixed;
}
