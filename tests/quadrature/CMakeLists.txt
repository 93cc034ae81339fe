mws_test(quadrature SOURCES density_bounds_test.cpp fast_test.cpp grid_test.cpp
         LIBRARIES mws_test_support)
