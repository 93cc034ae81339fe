mws_test(fit
    SOURCES bounds_test.cpp fit_test.cpp mock_test.cpp stored_test.cpp supervisor_test.cpp
    LIBRARIES mws_fit)

if(MWS_PROGRAM)
    add_test(NAME fit.commands
             COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_fit_commands.py)
    set_tests_properties(fit.commands PROPERTIES
                         ENVIRONMENT MWS_PROGRAM=$<TARGET_FILE:milkyway_separation>)
endif()
