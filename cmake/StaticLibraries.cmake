# Builds the libraries that Debian has no static copy of for this target, from its source packages,
# and puts them first on the search path. This happens once for a build folder.
set(folder ${PROJECT_BINARY_DIR}/static_libraries)
if(NOT EXISTS ${folder}/build/install_manifest.txt)
    message(STATUS "Building static libraries from Debian's source packages")
    set(settings -DCMAKE_INSTALL_PREFIX=${folder} -DCMAKE_BUILD_TYPE=Release)
    foreach(name CMAKE_TOOLCHAIN_FILE CMAKE_CXX_COMPILER MWS_SYSROOT)
        list(APPEND settings -D${name}=${${name}})
    endforeach()
    execute_process(COMMAND ${CMAKE_COMMAND} -G ${CMAKE_GENERATOR} -Wno-dev --no-warn-unused-cli
                            -S ${CMAKE_CURRENT_LIST_DIR}/static_libraries -B ${folder}/build ${settings}
                    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${CMAKE_COMMAND} --build ${folder}/build --target install
                    COMMAND_ERROR_IS_FATAL ANY)
endif()
list(PREPEND CMAKE_PREFIX_PATH ${MWS_BOINC_PREFIX} ${folder})
if(CMAKE_CROSSCOMPILING)
    list(PREPEND CMAKE_FIND_ROOT_PATH ${MWS_BOINC_PREFIX} ${folder})
endif()
set(CMAKE_FIND_LIBRARY_SUFFIXES .a ${CMAKE_FIND_LIBRARY_SUFFIXES})
