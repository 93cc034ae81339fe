mws_test(likelihood SOURCES evaluator_test.cpp gradient_test.cpp paths_test.cpp
         LIBRARIES mws_test_support)
