# Only the headers: the loader is opened at run time.
find_path(MWS_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

mws_library(cl
    SOURCES api.cpp devices.cpp pacing.cpp session.cpp
    PUBLIC mws_kernels
    PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(mws_cl SYSTEM PUBLIC ${MWS_OPENCL_INCLUDE_DIR})
