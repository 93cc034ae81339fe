# Lua's C++ build unwinds destructors on an error. Linked statically, it costs nothing at start-up
# and volunteers need no copy; a shared library needs the position-independent, shared one.
find_library(MWS_LUA_LIBRARY NAMES liblua5.4-c++.a lua5.4-c++ REQUIRED)
find_library(MWS_SHARED_LUA_LIBRARY lua5.4-c++ REQUIRED)
set(for_a_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
set(lua $<IF:${for_a_program},${MWS_LUA_LIBRARY},${MWS_SHARED_LUA_LIBRARY}>)
find_path(MWS_LUA_INCLUDE lua.h PATH_SUFFIXES lua5.4 REQUIRED)
find_package(ZLIB REQUIRED)

mws_library(input
    SOURCES coverage.cpp star_file.cpp starter.cpp survey_reader.cpp survey_stars.cpp
            survey_writer.cpp vector_file.cpp
            lua/named_value.cpp lua/pattern_cost.cpp lua/sandbox.cpp lua/script.cpp
            tables/fields.cpp tables/other_columns.cpp tables/row_reader.cpp
            tables/table_columns.cpp tables/table_heading.cpp tables/table_reader.cpp
            tables/titles.cpp
    PUBLIC mws_model
    PRIVATE ${lua} ZLIB::ZLIB)
target_include_directories(mws_input SYSTEM PRIVATE ${MWS_LUA_INCLUDE})
