# What `cmake --install` adds to the program, the Debian package, and the BOINC package.

install(DIRECTORY ${PROJECT_SOURCE_DIR}/data/synthetic
        DESTINATION ${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME milkyway-separation)
set(CPACK_PACKAGE_CONTACT "The milkyway_separation project" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A replacement for MilkyWay@home's separation application, for BOINC and for a shell.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, opencl-icd")
include(CPack)

if(MWS_BOINC)
    set(MWS_BOINC_APP milkyway CACHE STRING "The name of the BOINC application for bundles")
    set(MWS_BOINC_CAMPAIGN_APP "" CACHE STRING "That for batches and fits, if not APP_campaign")
    find_path(MWS_BOINC_INCLUDE boinc/version.h REQUIRED)
    file(CONFIGURE OUTPUT package_settings.cmake @ONLY CONTENT [[
set(bundle_app "@MWS_BOINC_APP@")
set(campaign_app "@MWS_BOINC_CAMPAIGN_APP@")
set(project_version "@PROJECT_VERSION@")
set(processor "@CMAKE_SYSTEM_PROCESSOR@")
set(opencl "@MWS_OPENCL@")
set(boinc_version_header "@MWS_BOINC_INCLUDE@/boinc/version.h")
set(library_folders "@MWS_SYSROOT_LIBRARIES@;@CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES@")
set(objdump "@CMAKE_OBJDUMP@")
set(strip "@CMAKE_STRIP@")
set(out "@PROJECT_BINARY_DIR@/boinc_package")
]])
    add_custom_target(boinc_package
        COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:milkyway_separation>
                -Dsettings=${CMAKE_CURRENT_BINARY_DIR}/package_settings.cmake
                -P ${CMAKE_CURRENT_SOURCE_DIR}/package.cmake
        DEPENDS milkyway_separation
        COMMENT "Making ${PROJECT_BINARY_DIR}/boinc_package"
        VERBATIM)
endif()
