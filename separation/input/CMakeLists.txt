# Lua's C++ build unwinds destructors on an error. Linked statically, it costs nothing at start-up
# and volunteers need no copy; a shared library needs the position-independent, shared one.
find_library(MWS_LUA_LIBRARY NAMES liblua5.4-c++.a lua5.4-c++ REQUIRED)
find_library(MWS_SHARED_LUA_LIBRARY lua5.4-c++ REQUIRED)
set(for_a_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
set(lua $<IF:${for_a_program},${MWS_LUA_LIBRARY},${MWS_SHARED_LUA_LIBRARY}>)
find_path(MWS_LUA_INCLUDE lua.h PATH_SUFFIXES lua5.4 REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB factors CONFIGURE_DEPENDS factors/*.cpp)
mws_library(input
    SOURCES archive.cpp coverage.cpp field_reader.cpp footprint_reader.cpp mask_file.cpp
            named_files.cpp
            script_values.cpp star_columns.cpp star_file.cpp star_rows.cpp star_titles.cpp
            starter.cpp survey_reader.cpp survey_stars.cpp survey_writer.cpp track_table.cpp
            vector_file.cpp ${factors}
            lua/named_value.cpp lua/pattern_cost.cpp lua/sandbox.cpp lua/script.cpp
            tables/fields.cpp tables/formats.cpp tables/number_column.cpp tables/other_columns.cpp
            tables/row_reader.cpp
            tables/table.cpp tables/text_heading.cpp tables/text_table.cpp tables/units.cpp
    PUBLIC mws_model
    PRIVATE ${lua} ZLIB::ZLIB)
target_include_directories(mws_input SYSTEM PRIVATE ${MWS_LUA_INCLUDE})

if(MWS_FITS_ECSV)
    # yaml-cpp is linked as Lua is. CFITSIO is loaded only when a FITS file comes.
    find_library(MWS_YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
    find_library(MWS_SHARED_YAML_LIBRARY yaml-cpp REQUIRED)
    find_path(MWS_YAML_INCLUDE yaml-cpp/yaml.h REQUIRED)
    find_path(MWS_CFITSIO_INCLUDE fitsio.h PATH_SUFFIXES cfitsio REQUIRED)
    target_sources(mws_input PRIVATE tables/ecsv_heading.cpp tables/fits_table.cpp)
    # The macros of fitsio.h would reach the other files.
    set_source_files_properties(tables/fits_table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_include_directories(mws_input SYSTEM PRIVATE ${MWS_YAML_INCLUDE} ${MWS_CFITSIO_INCLUDE})
    target_link_libraries(mws_input PRIVATE
                          $<IF:${for_a_program},${MWS_YAML_LIBRARY},${MWS_SHARED_YAML_LIBRARY}>)
else()
    target_sources(mws_input PRIVATE tables/fits_ecsv_absent.cpp)
endif()
