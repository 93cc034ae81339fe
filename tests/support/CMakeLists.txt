mws_library(test_support SOURCES random_workunit.cpp PUBLIC mws_likelihood)
