# Only the headers: the loader is opened at run time.
find_path(MWS_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_package(ZLIB REQUIRED)

# mws_embed_kernels(NAME FILE...) joins files of kernels/opencl into one string literal, which this
# library's sources include as "embedded/NAME.inc". A compiler's log names the original lines.
function(mws_embed_kernels name)
    set(literal "")
    foreach(file IN LISTS ARGN)
        set(path ${PROJECT_SOURCE_DIR}/kernels/opencl/${file})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        file(READ ${path} text)
        string(APPEND literal "R\"kernels(#line 1 \"${file}\"\n${text})kernels\"\n")
    endforeach()
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "@literal@" @ONLY)
endfunction()

mws_embed_kernels(kernels
    arithmetic.cl records.h sums.cl densities.cl integrals.cl star_nodes.cl stars.cl)

mws_embed_kernels(routine_spaces routine_records.h routine_spaces.cl)
mws_embed_kernels(routine_steps routine_steps.cl)

mws_library(cl
    SOURCES api.cpp backend.cpp binary_cache.cpp choice.cpp device_context.cpp devices.cpp
            formula_source.cpp grid_pass.cpp pacing.cpp plan_batch.cpp plan_pass.cpp records.cpp
            routine_pass.cpp schedule.cpp star_pass.cpp
    PUBLIC mws_kernels
    PRIVATE ZLIB::ZLIB)
target_include_directories(mws_cl SYSTEM PUBLIC $<BUILD_INTERFACE:${MWS_OPENCL_INCLUDE_DIR}>)
target_include_directories(mws_cl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
if(MWS_IL)
    target_sources(mws_cl PRIVATE il_backend.cpp il_runner.cpp)
    target_link_libraries(mws_cl PRIVATE mws_il)
else()
    target_sources(mws_cl PRIVATE il_absent.cpp)
endif()
