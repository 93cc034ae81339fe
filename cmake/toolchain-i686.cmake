# 32-bit x86, with x87 as the baseline.
set(CMAKE_SYSTEM_PROCESSOR i686)
set(triplet i386-linux-gnu)
set(CMAKE_CXX_FLAGS_INIT "-D_FILE_OFFSET_BITS=64")
include(${CMAKE_CURRENT_LIST_DIR}/cross.cmake)
