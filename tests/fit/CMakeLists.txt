mws_test(fit
    SOURCES bounds_test.cpp fit_test.cpp mock_test.cpp stored_test.cpp supervisor_test.cpp
    LIBRARIES mws_fit)

mws_program_test(fit.commands test_fit_commands)
