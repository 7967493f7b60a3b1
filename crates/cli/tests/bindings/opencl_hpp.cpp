// Khronos' C++ bindings. They parse version strings, and retain and release every handle.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>

static const char *source = R"(
    kernel void sum(global const int *in, global int *total, local int *part) {
        size_t id = get_local_id(0);
        part[id] = in[get_global_id(0)];
        for (size_t step = get_local_size(0) / 2; step; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < step) part[id] += part[id + step];
        }
        if (id == 0) atomic_add(total, part[0]);
    })";

int main()
{
    const cl::Device device = cl::Device::getDefault();
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    std::cout << platform.getInfo<CL_PLATFORM_NAME>() << '\n';

    try {
        cl::Program("kernel void broken() { nonsense; }", true);
    } catch (const cl::BuildError &error) {
        const bool is_named = error.getBuildLog().at(0).second.find("nonsense") != std::string::npos;
        std::cout << "log " << is_named << '\n';
    }

    // The kernel comes from a binary, as in a program that keeps its own cache.
    const auto binaries = cl::Program(source, true).getInfo<CL_PROGRAM_BINARIES>();
    cl::Program program(cl::Context::getDefault(), {device}, binaries);
    program.build();
    std::vector<int> numbers(1024), total(1);
    std::iota(numbers.begin(), numbers.end(), 1);
    cl::Buffer in(numbers.begin(), numbers.end(), true), out(total.begin(), total.end(), false);
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::LocalSpaceArg> sum(program, "sum");
    sum(cl::EnqueueArgs(cl::NDRange(1024), cl::NDRange(64)), in, out, cl::Local(256)).wait();
    cl::copy(out, total.begin(), total.end());
    std::cout << "sum " << total[0] << '\n';
}
