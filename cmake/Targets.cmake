# Settings that every target shares.

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ${MWS_PYTHON})
# With CMAKE_UNITY_BUILD, a target's sources are one translation unit.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Results must not depend on where the compiler chooses to fuse a multiply and an add.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -ffp-contract=off -fno-math-errno)
# A kind that a back end does not know must not take another's formula.
add_compile_options(-Werror=switch)
if(MWS_WERROR)
    add_compile_options(-Werror)
endif()
if(MWS_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
    add_link_options(-fsanitize=address,undefined)
endif()

# mws_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines the static library mws_NAME.
function(mws_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
    add_library(mws_${name} STATIC ${arg_SOURCES})
    target_include_directories(mws_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(mws_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
