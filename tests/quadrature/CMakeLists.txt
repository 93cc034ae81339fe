mws_test(quadrature SOURCES bounds_test.cpp fast_test.cpp LIBRARIES mws_test_support)
