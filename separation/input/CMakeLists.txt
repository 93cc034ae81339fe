# Lua's C++ build unwinds destructors on an error. Linked statically, it costs nothing at start-up
# and volunteers need no copy; a shared library needs the position-independent, shared one.
if(CMAKE_POSITION_INDEPENDENT_CODE)
    find_library(MWS_LUA_LIBRARY lua5.4-c++ REQUIRED)
else()
    find_library(MWS_LUA_LIBRARY NAMES liblua5.4-c++.a lua5.4-c++ REQUIRED)
endif()
find_path(MWS_LUA_INCLUDE lua.h PATH_SUFFIXES lua5.4 REQUIRED)
find_package(ZLIB REQUIRED)

mws_library(input
    SOURCES fields.cpp lua_globals.cpp lua_parameters.cpp lua_pattern_cost.cpp lua_sandbox.cpp
            lua_script.cpp parameter_file.cpp parameter_writer.cpp row_reader.cpp star_file.cpp
            table_columns.cpp table_heading.cpp table_reader.cpp text_parameters.cpp titles.cpp
            vector_file.cpp named_value.cpp other_columns.cpp starter.cpp
            survey/reader.cpp survey/stars.cpp survey/writer.cpp
    PUBLIC mws_survey_model
    PRIVATE ${MWS_LUA_LIBRARY} ZLIB::ZLIB)
target_include_directories(mws_input SYSTEM PRIVATE ${MWS_LUA_INCLUDE})
