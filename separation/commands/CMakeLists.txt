find_library(POPT_LIBRARY popt REQUIRED)
find_package(nlohmann_json REQUIRED)

mws_library(commands
    SOURCES
        checkpoints.cpp
        evaluate.cpp
        evaluation.cpp
        fit.cpp
        fit_shared.cpp
        gpu_options.cpp
        json_report.cpp
        members.cpp
        mock.cpp
        options.cpp
        output_file.cpp
        reference_cases.cpp
        reference_check.cpp
        result_comparison.cpp
        result_rows.cpp
        result_text.cpp
        row_check.cpp
        saved_results.cpp
        self_test.cpp
        session.cpp
        subcommands.cpp
        validate.cpp
        sweep.cpp
        vector_source.cpp
        vectors.cpp
        workunit.cpp
    PUBLIC mws_client mws_input mws_likelihood
    PRIVATE mws_fit ${POPT_LIBRARY} nlohmann_json::nlohmann_json)
if(MWS_OPENCL)
    target_sources(mws_commands PRIVATE gpu.cpp gpu_check.cpp)
    target_link_libraries(mws_commands PRIVATE mws_cl mws_il)
else()
    target_sources(mws_commands PRIVATE gpu_absent.cpp)
endif()
target_compile_definitions(mws_commands PRIVATE
    MWS_VERSION="${PROJECT_VERSION}"
    MWS_PLATFORM="${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}")

add_executable(milkyway_separation main.cpp)
target_link_libraries(milkyway_separation PRIVATE mws_commands)
set_target_properties(milkyway_separation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS milkyway_separation)
