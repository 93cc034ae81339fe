mws_test(common SOURCES gauss_rule_test.cpp pulse_test.cpp thread_pool_test.cpp LIBRARIES mws_common)
