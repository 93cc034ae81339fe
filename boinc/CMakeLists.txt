find_package(ZLIB REQUIRED)

mws_library(client INTERNAL
    SOURCES checkpoint_file.cpp
    PUBLIC mws_common
    PRIVATE ZLIB::ZLIB)

if(MWS_BOINC)
    if(MWS_BOINC_PREFIX)
        set(place PATHS ${MWS_BOINC_PREFIX} PATH_SUFFIXES include lib lib64 NO_DEFAULT_PATH)
        set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
    endif()
    find_path(MWS_BOINC_INCLUDE boinc/boinc_api.h ${place} REQUIRED)
    find_library(BOINC_API_LIBRARY boinc_api ${place} REQUIRED)
    find_library(BOINC_LIBRARY boinc ${place} REQUIRED)
    target_sources(mws_client PRIVATE boinc_client.cpp)
    target_compile_definitions(mws_client PUBLIC MWS_BOINC)
    target_include_directories(mws_client SYSTEM PRIVATE ${MWS_BOINC_INCLUDE})
    target_link_libraries(mws_client PRIVATE ${BOINC_API_LIBRARY} ${BOINC_LIBRARY}
                          $<$<BOOL:${WIN32}>:psapi>)
endif()
