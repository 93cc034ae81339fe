find_package(ZLIB REQUIRED)

mws_library(client INTERNAL
    SOURCES checkpoint_file.cpp
    PUBLIC mws_common
    PRIVATE ZLIB::ZLIB)

if(MWS_BOINC)
    find_library(BOINC_API_LIBRARY boinc_api REQUIRED)
    find_library(BOINC_LIBRARY boinc REQUIRED)
    target_sources(mws_client PRIVATE boinc_client.cpp)
    target_compile_definitions(mws_client PUBLIC MWS_BOINC)
    target_link_libraries(mws_client PRIVATE ${BOINC_API_LIBRARY} ${BOINC_LIBRARY})
endif()
