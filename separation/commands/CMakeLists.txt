find_library(POPT_LIBRARY popt REQUIRED)
find_package(nlohmann_json REQUIRED)

mws_library(commands INTERNAL
    SOURCES
        check.cpp compare.cpp evaluate.cpp fit.cpp init.cpp members.cpp mock.cpp pack.cpp results.cpp
        subcommands.cpp sweep.cpp trials.cpp validate.cpp vectors.cpp
        jobs/job.cpp jobs/survey_job.cpp jobs/workunit_job.cpp
        options/gpu_options.cpp options/option_table.cpp options/workunit_options.cpp
        reports/progress_bar.cpp reports/result_rows.cpp
        reports/result_text.cpp reports/text_output.cpp
        running/checkpoints.cpp running/evaluation.cpp running/invocation.cpp
        running/fitted_model.cpp running/terminal_client.cpp running/vector_source.cpp
        validation/reference_cases.cpp validation/reference_check.cpp
        validation/result_comparison.cpp validation/row_check.cpp validation/saved_results.cpp
        validation/self_test.cpp
    PUBLIC mws_client mws_fit nlohmann_json::nlohmann_json
    PRIVATE ${POPT_LIBRARY})
target_compile_definitions(mws_commands PRIVATE
    MWS_VERSION="${PROJECT_VERSION}"
    MWS_PLATFORM="${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}")

# A program links one of these two. They and the commands call each other.
add_library(mws_no_devices OBJECT EXCLUDE_FROM_ALL devices/emit_il_absent.cpp devices/gpu_absent.cpp)
target_link_libraries(mws_no_devices PUBLIC mws_commands)
if(MWS_OPENCL)
    add_library(mws_devices OBJECT devices/gpu.cpp)
    target_link_libraries(mws_devices PUBLIC mws_commands mws_cl)
    if(MWS_IL)
        target_sources(mws_devices PRIVATE devices/emit_il.cpp)
        target_link_libraries(mws_devices PRIVATE mws_il)
    else()
        target_sources(mws_devices PRIVATE devices/emit_il_absent.cpp)
    endif()
else()
    add_library(mws_devices ALIAS mws_no_devices)
endif()

function(mws_program name devices)
    add_executable(${name} main.cpp)
    target_link_libraries(${name} PRIVATE ${devices})
    target_link_options(${name} PRIVATE ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

if(WIN32)
    # With as much stack as on Linux.
    mws_program(milkyway_separation mws_devices -static -s LINKER:--stack,8388608)
    target_sources(milkyway_separation PRIVATE windows.rc)
else()
    mws_program(milkyway_separation mws_devices)
    if(MWS_BOINC_PREFIX)
        # A static program cannot load a driver.
        mws_program(milkyway_separation_static mws_no_devices -static)
    endif()
endif()
