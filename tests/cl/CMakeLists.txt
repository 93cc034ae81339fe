mws_test(cl
    SOURCES arithmetic_test.cpp backend_test.cpp binary_cache_test.cpp choice_test.cpp
            pacing_test.cpp
    LIBRARIES mws_cl mws_test_support)

add_library(fault_layer MODULE fault_layer.cpp)
target_include_directories(fault_layer SYSTEM PRIVATE ${MWS_OPENCL_INCLUDE_DIR})

foreach(class WithoutDriver Simulated Workunits Options Failures Checkpoints UnderBoinc)
    mws_program_test(opencl.${class} test_opencl.${class})
    set_property(TEST opencl.${class} APPEND PROPERTY ENVIRONMENT
                 XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
endforeach()
