# A project of its own, which StaticLibraries.cmake builds and installs.
cmake_minimum_required(VERSION 3.22)
project(static_libraries LANGUAGES C CXX)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG -w")
set(CMAKE_CXX_FLAGS_RELEASE ${CMAKE_C_FLAGS_RELEASE})
set(CMAKE_INSTALL_LIBDIR lib)
# So that the variables below stand for the sources' own options.
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(BUILD_SHARED_LIBS OFF)

set(packages fmtlib nlopt)
if(WIN32)
    list(APPEND packages dsfmt lua5.4 popt zlib)
endif()
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/../../scripts/debian-sources
                        ${PROJECT_BINARY_DIR}/sources ${packages} COMMAND_ERROR_IS_FATAL ANY)
foreach(package IN LISTS packages)
    file(GLOB ${package} ${PROJECT_BINARY_DIR}/sources/${package}-*)
endforeach()

set(FMT_INSTALL ON)
add_subdirectory(${fmtlib} fmt)
foreach(part CXX GUILE MATLAB OCTAVE PYTHON SWIG)
    set(NLOPT_${part} OFF)
endforeach()
add_subdirectory(${nlopt} nlopt)
if(NOT WIN32)
    return()
endif()

# plain_library(NAME FOLDER SOURCES PATTERN... HEADERS FILE...) is for the sources whose own
# builds do not suit MinGW.
function(plain_library name folder)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;HEADERS")
    list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
    list(TRANSFORM arg_HEADERS PREPEND ${folder}/)
    file(GLOB sources ${arg_SOURCES})
    add_library(${name} STATIC ${sources})
    install(TARGETS ${name})
    install(FILES ${arg_HEADERS} TYPE INCLUDE)
endfunction()

plain_library(z ${zlib} SOURCES *.c HEADERS zconf.h zlib.h)

plain_library(dSFMT-19937 ${dsfmt} SOURCES dSFMT.c HEADERS dSFMT.h)
target_compile_definitions(dSFMT-19937 PRIVATE DSFMT_MEXP=19937)

# The pattern leaves out the programs lua and luac.
plain_library(lua5.4-c++ ${lua5.4}/src SOURCES l[a-t]*.c lu[nt]*.c l[v-z]*.c
              HEADERS lauxlib.h lua.h luaconf.h lualib.h)
get_target_property(sources lua5.4-c++ SOURCES)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)

# popt asks for a terminal's width and for user ids. The ids guard only its `exec`, which is off.
plain_library(popt ${popt}/src SOURCES popt.c popthelp.c poptint.c poptparse.c HEADERS popt.h)
file(WRITE ${PROJECT_BINARY_DIR}/stand_ins/sys/ioctl.h "")
target_include_directories(popt PRIVATE ${PROJECT_BINARY_DIR}/stand_ins)
target_compile_definitions(popt PRIVATE PACKAGE="popt" HAVE_STRERROR
                           getuid=getpid geteuid=getpid getgid=getpid getegid=getpid)

# These are only headers, so the host's copies serve.
install(DIRECTORY /usr/include/CL /usr/include/eigen3 /usr/include/nlohmann TYPE INCLUDE)
install(DIRECTORY /usr/share/eigen3 DESTINATION share)
install(DIRECTORY /usr/share/cmake/nlohmann_json DESTINATION share/cmake)
