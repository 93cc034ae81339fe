mws_test(fit
    SOURCES fit_test.cpp lattice_test.cpp mock_test.cpp rivals_test.cpp search_table_test.cpp
            search_test.cpp stored_test.cpp
    LIBRARIES mws_fit)

mws_program_test(fit.commands test_fit_commands)
mws_program_test(fit.judging test_judging_commands)
mws_program_test(fit.trials test_trials_command)
