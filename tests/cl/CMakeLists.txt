mws_test(cl
    SOURCES arithmetic_test.cpp backend_test.cpp batcher_test.cpp binary_cache_test.cpp choice_test.cpp
            pacing_test.cpp survey_test.cpp
    LIBRARIES added_kinds mws_cl mws_fit mws_test_support)
# PoCL takes seconds to compile the kernels, so all tests share its cache.
set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
target_compile_definitions(cl_tests PRIVATE MWS_POCL_CACHE="${cache}/pocl")

add_library(fault_layer MODULE fault_layer.cpp)
target_include_directories(fault_layer SYSTEM PRIVATE ${MWS_OPENCL_INCLUDE_DIR})

foreach(class WithoutDriver Simulated Workunits Surveys Options Failures Checkpoints UnderBoinc)
    mws_program_test(opencl.${class} test_opencl.${class})
    set_property(TEST opencl.${class} APPEND PROPERTY ENVIRONMENT
                 XDG_CACHE_HOME=${cache} POCL_CACHE_DIR=${cache}/pocl)
endforeach()
set_property(TEST opencl.Simulated APPEND PROPERTY LABELS emulated)
set_property(TEST opencl.UnderBoinc APPEND PROPERTY LABELS slow)
