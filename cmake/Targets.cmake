# Settings that every target shares. They hold for this folder and those below it, so a project
# that adds it with add_subdirectory keeps its own.

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# For a parent that names no build type.
add_compile_options($<$<CONFIG:>:-O2>)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# A target's sources are one translation unit, which is far quicker to build.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# Results must not depend on where the compiler chooses to fuse a multiply and an add, nor on a
# parent's -ffast-math.
add_compile_options(-fno-fast-math -ffp-contract=off -fno-math-errno)
if(MINGW)
    # GCC spills AVX registers as if the stack were aligned for them, which on Windows it is not.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move>)
endif()
# A kind that a back end does not know must not take another's formula.
add_compile_options(-Werror=switch)
if(MWS_WERROR)
    add_compile_options(-Werror)
endif()

set(mws_sanitizers "")
if(MWS_SANITIZE AND MWS_SANITIZE_THREADS)
    message(FATAL_ERROR "MWS_SANITIZE and MWS_SANITIZE_THREADS need a build each")
elseif(MWS_SANITIZE)
    set(mws_sanitizers address,undefined)
elseif(MWS_SANITIZE_THREADS)
    set(mws_sanitizers thread)
endif()
if(mws_sanitizers)
    add_compile_options(-fsanitize=${mws_sanitizers} -fno-sanitize-recover=all -g1)
    add_link_options(-fsanitize=${mws_sanitizers})
endif()

# Public headers, and internal ones.
set(mws_include_folders ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})

# mws::mws, the public library.
add_library(mws_public INTERFACE)
add_library(mws::mws ALIAS mws_public)
set_target_properties(mws_public PROPERTIES EXPORT_NAME mws::mws)

# mws_library(NAME [INTERNAL] SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines the static library
# mws_NAME. Unless it is INTERNAL, it is part of mws::mws and is installed with it.
function(mws_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg INTERNAL "" "SOURCES;PUBLIC;PRIVATE")
    add_library(mws_${name} STATIC ${arg_SOURCES})
    target_compile_features(mws_${name} PUBLIC cxx_std_20)
    target_include_directories(mws_${name} PUBLIC "$<BUILD_INTERFACE:${mws_include_folders}>")
    target_link_libraries(mws_${name} PUBLIC ${arg_PUBLIC})
    foreach(dependency IN LISTS arg_PRIVATE)
        # Users of the installed package need not have what is only headers, such as Eigen.
        if(TARGET ${dependency})
            get_target_property(type ${dependency} TYPE)
            if(type STREQUAL INTERFACE_LIBRARY)
                set(dependency $<BUILD_INTERFACE:${dependency}>)
            endif()
        endif()
        target_link_libraries(mws_${name} PRIVATE ${dependency})
    endforeach()
    if(NOT arg_INTERNAL)
        target_link_libraries(mws_public INTERFACE mws_${name})
    endif()
endfunction()

# For a target with plain loops over a block of lines. A comparison could otherwise not become a
# selection.
function(mws_vectorise target)
    target_compile_options(${target} PRIVATE -fno-trapping-math)
endfunction()
