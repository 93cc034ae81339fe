find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

# What scripts/test builds and runs again under the sanitizers: the tests labelled "smoke".
add_custom_target(sanitized_tests DEPENDS milkyway_separation)
set(MWS_SMOKE_TESTS input il likelihood)

# mws_test(NAME SOURCES ... LIBRARIES ...) defines the GoogleTest program NAME_tests. Its tests
# carry the label "unit", and find the checkout at MWS_SOURCE_DIR.
function(mws_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(${name}_tests ${arg_SOURCES})
    target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
    target_compile_definitions(${name}_tests PRIVATE MWS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Optimising test code takes longer than running it.
    target_compile_options(${name}_tests PRIVATE -O0)
    set(label unit)
    if(name IN_LIST MWS_SMOKE_TESTS)
        add_dependencies(sanitized_tests ${name}_tests)
        set(label unit-smoke)
    endif()
    gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${label})
endfunction()

add_subdirectory(support)
add_subdirectory(common)
add_subdirectory(kernels)
add_subdirectory(model)
add_subdirectory(input)
add_subdirectory(quadrature)
add_subdirectory(likelihood)
add_subdirectory(commands)
add_subdirectory(fit)
if(MWS_OPENCL)
    add_subdirectory(il)
    add_subdirectory(cl)
endif()
add_subdirectory(boinc)
add_subdirectory(deployment)
if(NOT MWS_SANITIZE)
    add_subdirectory(python)
endif()
