#include <elf.h>
#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "tests/il/driver/objects.hpp"

namespace mws::stand_in {
namespace {

using Functions = cl_icd_dispatch;

bool has_fault(std::string_view fault) { return setting("FAULT") == fault; }

/// Writes to a file in the folder STAND_IN_RECORD, from which a test learns what really ran.
void record(const std::string& file, const std::string& bytes, std::ios::openmode mode) {
    if (const std::string folder = setting("RECORD"); !folder.empty()) {
        std::ofstream(folder + "/" + file, mode | std::ios::binary) << bytes;
    }
}

cl_program program_from_source(cl_context context, cl_uint count, const char** texts,
                               const std::size_t* sizes, cl_int* status) {
    cl_program program =
        forward<&Functions::clCreateProgramWithSource>(context, count, texts, sizes, status);
    for (cl_uint k = 0; k < count; ++k) {
        program->source.append(texts[k], sizes[k]);
    }
    return program;
}

cl_program program_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                               const std::size_t* sizes, const unsigned char** binaries,
                               cl_int* statuses, cl_int* status) {
    const std::string_view binary(reinterpret_cast<const char*>(binaries[0]), sizes[0]);
    if (!binary.starts_with(ELFMAG)) {
        return forward<&Functions::clCreateProgramWithBinary>(context, count, devices, sizes,
                                                              binaries, statuses, status);
    }
    *status = CL_SUCCESS;
    return new _cl_program{.binary = std::string(binary)};
}

void compile_to_il(cl_program program, std::string_view options) {
    // PoCL's compiler vouches that the source is OpenCL C.
    if (!setting("CHECK_SOURCE").empty() &&
        pocl().clBuildProgram(program->inner, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS) {
        throw std::runtime_error("the source does not compile");
    }
    pocl().clReleaseProgram(std::exchange(program->inner, nullptr));
    if (has_fault("source-build")) {
        throw std::runtime_error("the compiler was told to fail");
    }
    Habits habits{.first_slot = static_cast<unsigned>(std::stoul(setting("FIRST_SLOT", "0"))),
                  .expansion = std::stod(setting("EXPANSION", "2"))};
    if (!setting("UAV").empty()) {
        habits.uav = std::stoul(setting("UAV"));
    }
    std::vector<Symbol> symbols = compile(program->source, card(), habits);
    if (options.find("-fno-bin-exe") == std::string_view::npos) {
        std::string name = symbols.back().name;
        symbols.push_back({name.replace(name.rfind('_'), name.size(), "_kernel"), ".text", "code"});
    }
    program->binary = link(symbols, card());
    if (has_fault("damaged-binary")) {
        program->binary.resize(program->binary.size() - 50);
    }
}

void load_il(cl_program program) {
    record("patched.bin", program->binary, std::ios::trunc);
    if (has_fault("binary-build")) {
        throw std::runtime_error("the assembler was told to fail");
    }
    program->loaded = std::make_shared<LoadedKernel>(program->binary, card());
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, void (*notify)(cl_program, void*), void* data) {
    try {
        if (program->inner == nullptr) {
            load_il(program);
        } else if (std::strstr(options, "-fbin-amdil") != nullptr) {
            compile_to_il(program, options);
        } else {
            return forward<&Functions::clBuildProgram>(program, count, devices, options, notify,
                                                       data);
        }
    } catch (const std::exception& error) {
        program->log = error.what();
        return CL_BUILD_PROGRAM_FAILURE;
    }
    return CL_SUCCESS;
}

cl_int describe_build(cl_program program, cl_device_id device, cl_program_build_info query,
                      std::size_t room, void* value, std::size_t* size) {
    if (program->inner != nullptr) {
        return forward<&Functions::clGetProgramBuildInfo>(program, device, query, room, value,
                                                          size);
    }
    return query == CL_PROGRAM_BUILD_LOG ? answer(program->log + '\0', room, value, size)
                                         : CL_INVALID_VALUE;
}

cl_int describe_program(cl_program program, cl_program_info query, std::size_t room, void* value,
                        std::size_t* size) {
    if (program->inner != nullptr) {
        return forward<&Functions::clGetProgramInfo>(program, query, room, value, size);
    }
    const std::string& binary = program->binary;
    if (query == CL_PROGRAM_BINARIES) {
        return answer(binary, binary.size(), *static_cast<void**>(value), nullptr);
    }
    return query == CL_PROGRAM_BINARY_SIZES ? answer_value(binary.size(), room, value, size)
                                            : CL_INVALID_VALUE;
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    if (program->inner != nullptr) {
        return forward<&Functions::clCreateKernel>(program, name, status);
    }
    const bool found = program->loaded && program->loaded->name() == name;
    *status = found ? CL_SUCCESS : CL_INVALID_KERNEL_NAME;
    return found ? new _cl_kernel{.loaded = program->loaded} : nullptr;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
    if (kernel->inner != nullptr) {
        return forward<&Functions::clSetKernelArg>(kernel, index, size, value);
    }
    kernel->buffers.resize(std::max<std::size_t>(kernel->buffers.size(), index + 1));
    kernel->arguments.resize(kernel->buffers.size());
    if (kernel->loaded->takes_pointer(index)) {
        kernel->buffers[index] = *static_cast<const cl_mem*>(value);
        return CL_SUCCESS;
    }
    if (has_fault("lost-scalar")) {
        return CL_SUCCESS;
    }
    return answer({static_cast<const char*>(value), size}, sizeof(cl_uint),
                  &kernel->arguments[index].scalar, nullptr);
}

/// Copies each buffer between PoCL and the kernel's arguments.
template <class Copy>
void copy_buffers(cl_command_queue queue, cl_kernel kernel, Copy copy) {
    for (std::size_t k = 0; k < kernel->buffers.size(); ++k) {
        if (cl_mem buffer = kernel->buffers[k]) {
            std::size_t size = 0;
            pocl().clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
            std::vector<std::byte>& bytes = kernel->arguments[k].buffer;
            bytes.resize(size);
            copy(queue->inner, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr);
        }
    }
}

void run_il(cl_command_queue queue, cl_kernel kernel, std::size_t items, std::size_t group_size,
            std::size_t offset) {
    static unsigned long launches = 0;
    if (std::to_string(++launches) == setting("FAILING_LAUNCH")) {
        throw std::runtime_error("the launch was told to fail");
    }
    copy_buffers(queue, kernel, pocl().clEnqueueReadBuffer);
    if (!has_fault("idle-kernel")) {
        kernel->loaded->run(kernel->arguments,
                            {.fused_dmad = setting("DMAD") != "unfused",
                             .estimate_ulps = std::stoi(setting("ULPS", "0"))},
                            items, group_size, offset);
    }
    if (has_fault("wrong-result")) {
        std::byte* const first_sum = kernel->arguments[0].buffer.data();
        double sum = 0;
        std::memcpy(&sum, first_sum, sizeof sum);
        sum *= 1 + 1e-9;
        std::memcpy(first_sum, &sum, sizeof sum);
    }
    copy_buffers(queue, kernel, pocl().clEnqueueWriteBuffer);
    record("launches.txt", fmt::format("{}\n", items), std::ios::app);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
              const std::size_t* offset, const std::size_t* items, const std::size_t* group_size,
              cl_uint wait_count, const cl_event* waits, cl_event* event) {
    if (kernel->inner != nullptr) {
        return forward<&Functions::clEnqueueNDRangeKernel>(queue, kernel, dimensions, offset, items,
                                                           group_size, wait_count, waits, event);
    }
    try {
        run_il(queue, kernel, *items, *group_size, offset != nullptr ? *offset : 0);
    } catch (const std::exception& error) {
        fmt::print(stderr, "stand-in driver: {}\n", error.what());
        return CL_OUT_OF_RESOURCES;
    }
    return forward<&Functions::clEnqueueMarkerWithWaitList>(queue, wait_count, waits, event);
}

}  // namespace

void add_program_functions(cl_icd_dispatch& functions) {
    functions.clCreateProgramWithSource = program_from_source;
    functions.clCreateProgramWithBinary = program_from_binary;
    functions.clBuildProgram = build_program;
    functions.clGetProgramBuildInfo = describe_build;
    functions.clGetProgramInfo = describe_program;
    functions.clReleaseProgram = release<&Functions::clReleaseProgram>;
    functions.clCreateKernel = create_kernel;
    functions.clSetKernelArg = set_argument;
    functions.clEnqueueNDRangeKernel = launch;
    functions.clReleaseKernel = release<&Functions::clReleaseKernel>;
}

}  // namespace mws::stand_in
