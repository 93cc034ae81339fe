# mws_program_test(NAME CLASS [LABEL ...]) runs a unittest module or class of the current folder
# against the program. It is reported as skipped if all of its tests were.
function(mws_program_test name class)
    set(support ${PROJECT_SOURCE_DIR}/tests/commands)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${support}/program.py ${class})
    set(modules ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests/boinc
                ${PROJECT_SOURCE_DIR}/boinc/deployment)
    list(JOIN modules : modules)
    set(environment
        PYTHONPATH=${modules}
        MWS_PROGRAM=$<TARGET_FILE:milkyway_separation>
        MWS_BUILD=${PROJECT_BINARY_DIR}
        MWS_CMAKE=${CMAKE_COMMAND}
        MWS_WORKUNITS=${MWS_WORKUNITS}
        MWS_OPENCL=$<BOOL:${MWS_OPENCL}>
        MWS_BOINC=$<BOOL:${MWS_BOINC}>
        MWS_SANITIZE=$<OR:$<BOOL:${MWS_SANITIZE}>,$<BOOL:${MWS_SANITIZE_THREADS}>>)
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${environment}" LABELS "program;${ARGN}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

mws_test(commands
    SOURCES evaluation_test.cpp result_text_test.cpp slices_test.cpp
    LIBRARIES mws_devices)

mws_program_test(program.synthetic test_workunits.Synthetic smoke)
mws_program_test(program.every_path test_workunits.EveryPath slow)
mws_program_test(program.further_workunits test_workunits.Further)
mws_program_test(program.old_cpu test_workunits.OldCpu emulated)
mws_program_test(program.installed test_workunits.Installed)
mws_program_test(program.options test_options smoke)
mws_program_test(program.outputs test_outputs smoke)
mws_program_test(program.batches test_batches.Batches smoke)
mws_program_test(program.long_runs test_batches.LongRuns)
mws_program_test(program.misfits test_misfits)
mws_program_test(program.stopping test_stopping slow)
