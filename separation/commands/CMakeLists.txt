find_library(POPT_LIBRARY popt REQUIRED)
find_package(nlohmann_json REQUIRED)

mws_library(commands INTERNAL
    SOURCES
        check.cpp evaluate.cpp fit.cpp init.cpp members.cpp mock.cpp pack.cpp results.cpp
        subcommands.cpp sweep.cpp validate.cpp vectors.cpp
        options/gpu_options.cpp options/option_table.cpp options/workunit_options.cpp
        reports/json_report.cpp reports/progress_bar.cpp reports/result_rows.cpp
        reports/result_text.cpp reports/text_output.cpp
        running/checkpoints.cpp running/evaluation.cpp running/invocation.cpp
        running/fitted_model.cpp running/fitting.cpp running/loaded_survey.cpp
        running/loaded_workunit.cpp running/terminal_client.cpp running/vector_source.cpp
        validation/reference_cases.cpp validation/reference_check.cpp
        validation/result_comparison.cpp validation/row_check.cpp validation/saved_results.cpp
        validation/self_test.cpp
    PUBLIC mws_client mws_input mws_survey_fit
    PRIVATE ${POPT_LIBRARY} nlohmann_json::nlohmann_json)
if(MWS_OPENCL)
    target_sources(mws_commands PRIVATE devices/gpu.cpp devices/gpu_check.cpp)
    target_link_libraries(mws_commands PRIVATE mws_cl)
else()
    target_sources(mws_commands PRIVATE devices/gpu_absent.cpp)
endif()
if(MWS_IL)
    target_sources(mws_commands PRIVATE devices/emit_il.cpp)
    target_link_libraries(mws_commands PRIVATE mws_il)
else()
    target_sources(mws_commands PRIVATE devices/emit_il_absent.cpp)
endif()
target_compile_definitions(mws_commands PRIVATE
    MWS_VERSION="${PROJECT_VERSION}"
    MWS_PLATFORM="${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}")

add_executable(milkyway_separation main.cpp)
target_link_libraries(milkyway_separation PRIVATE mws_commands)
set_target_properties(milkyway_separation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
