// Getting the IL kernel into a program: the driver compiles a placeholder, whose IL is replaced.
#pragma once

#include <string>

#include "il/layout.hpp"
#include "il/metadata.hpp"
#include "il/target.hpp"

namespace mws::il {

/// With these, AMD's compiler leaves IL in the binary and nothing else to run.
inline constexpr const char* placeholder_options =
    "-fbin-amdil -fno-bin-exe -fno-bin-llvmir -fno-bin-source";

/// The kernel for a binary that has the arguments in order, in the target's default UAV.
std::string default_il(const Target& target, const Shape& shape);

/// That kernel for all of a model's components. Throws InputError if the model has none.
std::string listing(const Target& target, const kernels::Densities& densities);

/// OpenCL C with the kernel's name and arguments. It computes nothing of use, and is long so that
/// its IL leaves room for ours.
std::string placeholder_source(const Target& target, const Shape& shape);

/// Throws Declined unless each argument has its own slot, and the pointers use the default UAV.
Binding binding_of(const Metadata& metadata, const Target& target);

/// The placeholder's binary with the generated kernel in it. Throws Declined.
std::string patch_binary(std::string binary, const Target& target, const Shape& shape);

}  // namespace mws::il
