mws_library(kernels
    SOURCES cpu_backend.cpp cpu_paths.cpp reference.cpp
    PUBLIC mws_common)

# Compiles kernels/simd for one instruction set, into the namespace ISA.
function(mws_instruction_set isa)
    add_library(mws_kernels_${isa} OBJECT simd/entry_points.cpp)
    target_include_directories(mws_kernels_${isa} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(mws_kernels_${isa} PRIVATE MWS_ISA=${isa})
    # Always optimised: an accessor left out of line would be shared between instruction sets.
    target_compile_options(mws_kernels_${isa} PRIVATE -O2 ${ARGN})
    target_sources(mws_kernels PRIVATE $<TARGET_OBJECTS:mws_kernels_${isa}>)
    set_property(GLOBAL APPEND PROPERTY MWS_INSTRUCTION_SETS ${isa})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|i.86")
    mws_instruction_set(x87 -DMWS_ISA_SCALAR_REGISTERS -fno-tree-vectorize
                        $<$<CXX_COMPILER_ID:GNU>:-mfpmath=387>)
    mws_instruction_set(sse2 -mfpmath=sse -msse2)
    mws_instruction_set(sse3 -mfpmath=sse -msse3)
    mws_instruction_set(sse41 -mfpmath=sse -msse4.1)
    mws_instruction_set(avx -mfpmath=sse -mavx)
    mws_instruction_set(avx2 -mfpmath=sse -mavx2 -mfma)
    # GCC 12's own AVX-512 header sets off these warnings.
    mws_instruction_set(avx512 -mfpmath=sse -mavx512f -mfma
                        "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    mws_instruction_set(neon)
endif()
