# What the cross toolchains share. `triplet` names the target, and MWS_SYSROOT the folder that
# scripts/sysroot.sh filled with its libraries. The C and C++ runtimes are the cross compiler's.
if(NOT MWS_SYSROOT)
    message(FATAL_ERROR "Set MWS_SYSROOT to a folder made by scripts/sysroot.sh")
endif()
cmake_path(ABSOLUTE_PATH MWS_SYSROOT BASE_DIRECTORY ${CMAKE_SOURCE_DIR})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MWS_SYSROOT)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE ${triplet})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES
    ${MWS_SYSROOT}/usr/include ${MWS_SYSROOT}/usr/include/${triplet})
set(MWS_SYSROOT_LIBRARIES ${MWS_SYSROOT}/usr/lib/${triplet} ${MWS_SYSROOT}/lib/${triplet})
string(JOIN " -Wl,-rpath-link," CMAKE_EXE_LINKER_FLAGS_INIT "" ${MWS_SYSROOT_LIBRARIES})
set(CMAKE_SKIP_RPATH ON)
set(CMAKE_PREFIX_PATH ${MWS_SYSROOT}/usr)
set(CMAKE_FIND_ROOT_PATH ${MWS_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
