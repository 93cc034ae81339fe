# Apart from the tests, which are not optimised.
add_library(added_kinds STATIC added_kinds.cpp)
target_link_libraries(added_kinds PUBLIC mws_model)

mws_test(survey
    SOURCES agreement_test.cpp clumps_test.cpp engine_test.cpp file_test.cpp kinds_test.cpp
            precision_test.cpp selection_test.cpp sky_test.cpp survey_fit_test.cpp
            survey_mock_test.cpp
    LIBRARIES added_kinds mws_fit)

mws_program_test(survey.commands test_survey_commands)
