mws_test(checkpoint SOURCES checkpoint_file_test.cpp LIBRARIES mws_client)

add_library(interference MODULE interference.cpp)
target_link_libraries(interference PRIVATE ${CMAKE_DL_LIBS})

mws_program_test(checkpoint.resuming test_checkpoints.Resuming smoke)
mws_program_test(checkpoint.kills test_checkpoints.Kills)
if(MWS_BOINC)
    mws_program_test(boinc.slot test_slot slow)
    mws_program_test(boinc.client test_client client)
    set_tests_properties(boinc.client PROPERTIES COST 90)
endif()
