mws_library(kernels
    SOURCES cpu_backend.cpp cpu_paths.cpp cpu_routines.cpp reference.cpp routine.cpp
            formula/compiler.cpp formula/formula.cpp formula/reverse.cpp formula/tape.cpp
    PUBLIC mws_common)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|i.86")
    set(native_sets x87 sse2 sse3 sse41 avx avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    set(native_sets neon)
endif()
set(MWS_INSTRUCTION_SETS "${native_sets}" CACHE STRING "The CPU paths to build beside the scalar one")

# Unlike the workunit's kernels, these leave it to the compiler where to fuse.
set_source_files_properties(simd/steps.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast
                            SKIP_UNITY_BUILD_INCLUSION ON)

# Compiles those sources into the namespace ISA.
function(mws_path_objects isa sources)
    add_library(mws_kernels_${isa} OBJECT ${sources})
    target_include_directories(mws_kernels_${isa} PRIVATE ${mws_include_folders})
    target_compile_definitions(mws_kernels_${isa} PRIVATE MWS_ISA=${isa})
    # Always optimised: an accessor left out of line would be shared between instruction sets.
    target_compile_options(mws_kernels_${isa} PRIVATE -O2 ${ARGN})
    if(MWS_SANITIZE)
        # These checks pin every Pack in memory, and then the file takes minutes to compile.
        target_compile_options(mws_kernels_${isa} PRIVATE -fno-sanitize-address-use-after-scope
                               -fno-sanitize=alignment,bounds,null,object-size,pointer-overflow,vptr)
    endif()
    target_sources(mws_kernels PRIVATE $<TARGET_OBJECTS:mws_kernels_${isa}>)
endfunction()

function(mws_instruction_set isa)
    if(isa IN_LIST MWS_INSTRUCTION_SETS)
        target_compile_definitions(mws_kernels PRIVATE MWS_BUILT_${isa}=1)
        mws_path_objects(${isa} "simd/entry_points.cpp;simd/steps.cpp" ${ARGN})
    else()
        target_compile_definitions(mws_kernels PRIVATE MWS_BUILT_${isa}=0)
    endif()
endfunction()

mws_path_objects(reference simd/steps.cpp -DMWS_ISA_SCALAR_REGISTERS -DMWS_LIBRARY_FUNCTIONS)
mws_instruction_set(x87 -DMWS_ISA_SCALAR_REGISTERS -fno-tree-vectorize
                    $<$<CXX_COMPILER_ID:GNU>:-mfpmath=387>)
mws_instruction_set(sse2 -mfpmath=sse -msse2)
mws_instruction_set(sse3 -mfpmath=sse -msse3)
mws_instruction_set(sse41 -mfpmath=sse -msse4.1)
mws_instruction_set(avx -mfpmath=sse -mavx)
# Interleaving a loop's chains before their registers are allocated gains up to 15%.
set(interleave $<$<CXX_COMPILER_ID:GNU>:-fschedule-insns>)
mws_instruction_set(avx2 -mfpmath=sse -mavx2 -mfma ${interleave})
# GCC 12's own AVX-512 header sets off these warnings.
mws_instruction_set(avx512 -mfpmath=sse -mavx512f -mfma ${interleave}
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
mws_instruction_set(neon)
