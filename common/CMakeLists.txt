mws_library(common
    SOURCES bytes.cpp gauss_rule.cpp output_file.cpp pulse.cpp thread_pool.cpp
    PUBLIC Threads::Threads fmt::fmt)
