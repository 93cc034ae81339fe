find_package(Eigen3 REQUIRED NO_MODULE)

mws_library(common
    SOURCES bytes.cpp gauss_rule.cpp linear_algebra.cpp output_file.cpp pulse.cpp thread_pool.cpp
    PUBLIC Threads::Threads fmt::fmt
    PRIVATE Eigen3::Eigen ${CMAKE_DL_LIBS})
if(WIN32)
    target_sources(mws_common PRIVATE platform/windows.cpp)
    # The macros of windows.h would reach the other files.
    set_source_files_properties(platform/windows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_link_options(mws_common INTERFACE LINKER:--wrap=mbrtowc)
else()
    target_sources(mws_common PRIVATE platform/posix.cpp)
endif()
