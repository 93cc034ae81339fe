# The BOINC package.

if(MWS_BOINC)
    set(MWS_BOINC_APP milkyway CACHE STRING "The name of the BOINC application for bundles")
    set(MWS_BOINC_CAMPAIGN_APP "" CACHE STRING "That for batches and fits, if not APP_campaign")
    file(CONFIGURE OUTPUT package_settings.cmake @ONLY CONTENT [[
set(bundle_app "@MWS_BOINC_APP@")
set(campaign_app "@MWS_BOINC_CAMPAIGN_APP@")
set(project_version "@PROJECT_VERSION@")
set(processor "@CMAKE_SYSTEM_PROCESSOR@")
set(windows "@WIN32@")
set(opencl "@MWS_OPENCL@")
set(boinc_version_header "@MWS_BOINC_INCLUDE@/boinc/version.h")
set(library_folders "@MWS_SYSROOT_LIBRARIES@;@CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES@")
set(objdump "@CMAKE_OBJDUMP@")
set(strip "@CMAKE_STRIP@")
set(out "@PROJECT_BINARY_DIR@/boinc_package")
]])
    set(cpu_program milkyway_separation)
    if(TARGET milkyway_separation_static)
        set(cpu_program milkyway_separation_static)
    endif()
    add_custom_target(boinc_package
        COMMAND ${CMAKE_COMMAND} -Dgpu_program=$<TARGET_FILE:milkyway_separation>
                -Dcpu_program=$<TARGET_FILE:${cpu_program}>
                -Dsettings=${CMAKE_CURRENT_BINARY_DIR}/package_settings.cmake
                -P ${CMAKE_CURRENT_SOURCE_DIR}/package.cmake
        DEPENDS milkyway_separation ${cpu_program}
        COMMENT "Making ${PROJECT_BINARY_DIR}/boinc_package"
        VERBATIM)
endif()
