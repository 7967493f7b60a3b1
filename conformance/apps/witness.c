/* A loader layer that shows what an application really did, since most fall back to the CPU without
 * a word. It counts in the file that $WITNESS names, so that the counts outlive any kind of exit,
 * and prints the log of each build that fails. */
#define _POSIX_C_SOURCE 200809L
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* In the order of `Witnessed` in session.py. */
static struct {
    atomic_ullong launches, refused_launches, builds, failed_builds;
} *counts;

static const cl_icd_dispatch *next;
static cl_icd_dispatch own;

typedef void(CL_CALLBACK *notify)(cl_program, void *);

static cl_int built(cl_program program, cl_int status)
{
    static _Thread_local char log[1 << 16];
    cl_device_id device;
    counts->builds++;
    if (status == CL_SUCCESS)
        return status;
    counts->failed_builds++;
    log[0] = 0;
    if (program && !next->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof device, &device, NULL))
        next->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fprintf(stderr, "witness: a build failed with %d\n%s\n", status, log);
    return status;
}

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, notify callback, void *data)
{
    return built(program, next->clBuildProgram(program, count, devices, options, callback, data));
}

static cl_int CL_API_CALL compile(cl_program program, cl_uint count, const cl_device_id *devices,
                                  const char *options, cl_uint header_count,
                                  const cl_program *headers, const char **names, notify callback,
                                  void *data)
{
    return built(program, next->clCompileProgram(program, count, devices, options, header_count,
                                                 headers, names, callback, data));
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    cl_int status = next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 wait_count, waits, event);
    if (status == CL_SUCCESS) {
        counts->launches++;
    } else {
        char name[256] = "";
        counts->refused_launches++;
        next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
        fprintf(stderr, "witness: a launch of %s failed with %d; in x, global %zu and local %zu\n",
                name, status, global ? global[0] : 0, local ? local[0] : 0);
    }
    return status;
}

CL_API_ENTRY cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t capacity, void *value,
                                               size_t *size)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && capacity < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size)
        *size = sizeof version;
    return CL_SUCCESS;
}

CL_API_ENTRY cl_int CL_API_CALL clInitLayer(cl_uint count, const cl_icd_dispatch *target,
                                            cl_uint *own_count, const cl_icd_dispatch **table)
{
    const char *path = getenv("WITNESS");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0)
        return CL_INVALID_VALUE;
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (counts == MAP_FAILED)
        return CL_INVALID_VALUE;

    const cl_uint known = sizeof own / sizeof own.clBuildProgram;
    next = target;
    own.clBuildProgram = build;
    own.clCompileProgram = compile;
    own.clEnqueueNDRangeKernel = launch;
    *own_count = count < known ? count : known;
    *table = &own;
    return CL_SUCCESS;
}
