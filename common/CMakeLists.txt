mws_library(common
    SOURCES gauss_rule.cpp thread_pool.cpp
    PUBLIC Threads::Threads fmt::fmt)
