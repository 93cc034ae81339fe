add_executable(fast_against_full fast_against_full.cpp)
target_link_libraries(fast_against_full PRIVATE mws_test_support)

add_executable(evaluator_cost evaluator_cost.cpp)
target_link_libraries(evaluator_cost PRIVATE mws_input mws_likelihood)

add_executable(lattice_error lattice_error.cpp)
target_link_libraries(lattice_error PRIVATE mws_input mws_likelihood)

add_executable(survey_cost survey_cost.cpp)
target_link_libraries(survey_cost PRIVATE mws_input mws_likelihood)

if(MWS_OPENCL)
    add_executable(device_cost device_cost.cpp)
    target_link_libraries(device_cost PRIVATE mws_input mws_likelihood mws_cl)
endif()
