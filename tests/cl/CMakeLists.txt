mws_test(cl
    SOURCES arithmetic_test.cpp backend_test.cpp binary_cache_test.cpp choice_test.cpp pacing_test.cpp
    LIBRARIES mws_cl mws_likelihood)
