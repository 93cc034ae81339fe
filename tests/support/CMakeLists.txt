mws_library(test_support INTERNAL SOURCES random_workunit.cpp PUBLIC mws_likelihood)
