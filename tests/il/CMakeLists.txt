# The interpreter and AMD's side of the binary format. They do not link il/, which they check.
mws_library(stand_in INTERNAL
    SOURCES amd_binary.cpp interpreter/machine.cpp interpreter/opcodes.cpp interpreter/parser.cpp
    PRIVATE fmt::fmt)
set_target_properties(mws_stand_in PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden)

mws_test(il
    SOURCES fuzz_target.cpp interpreter_test.cpp kernel_test.cpp patcher_test.cpp target_test.cpp
    LIBRARIES mws_il mws_stand_in)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # The library's sources are compiled again, to instrument them.
    set(fuzzed assembler.cpp container.cpp generator.cpp kernel.cpp metadata.cpp)
    list(TRANSFORM fuzzed PREPEND ${PROJECT_SOURCE_DIR}/il/)
    set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -g1)
    add_executable(il_fuzzer EXCLUDE_FROM_ALL fuzz_target.cpp fuzzer.cpp ${fuzzed})
    target_compile_options(il_fuzzer PRIVATE ${sanitize})
    target_link_libraries(il_fuzzer PRIVATE mws_stand_in fmt::fmt ${MWS_ELF_LIBRARY} ${sanitize})
endif()

mws_program_test(il.emit test_driver.EmitIl)
mws_program_test(il.stand_in test_driver.StandIn)

find_library(MWS_POCL_LIBRARY NAMES libpocl.so.2)
if(MWS_POCL_LIBRARY)
    add_library(il_stand_in_driver MODULE driver/platform.cpp driver/programs.cpp)
    target_link_libraries(il_stand_in_driver PRIVATE mws_stand_in fmt::fmt ${CMAKE_DL_LIBS})
    target_include_directories(il_stand_in_driver SYSTEM PRIVATE ${MWS_OPENCL_INCLUDE_DIR})
    target_compile_definitions(il_stand_in_driver PRIVATE MWS_POCL_LIBRARY="${MWS_POCL_LIBRARY}")
    set_property(TEST il.stand_in APPEND PROPERTY ENVIRONMENT
        MWS_IL_DRIVER=$<TARGET_FILE:il_stand_in_driver>
        XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
endif()
