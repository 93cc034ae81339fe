# What `cmake --install` installs: the components "library" and "program".
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Folders such as common/ are too plainly named to stand in the prefix's own include/.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/${PROJECT_NAME})
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/${PROJECT_NAME})

install(DIRECTORY include/common include/kernels include/separation DESTINATION ${header_folder}
        COMPONENT library)
if(MWS_OPENCL)
    install(DIRECTORY include/cl DESTINATION ${header_folder} COMPONENT library)
endif()

get_target_property(libraries mws_public INTERFACE_LINK_LIBRARIES)
# CMake brackets with these marks what was linked from another folder.
list(FILTER libraries EXCLUDE REGEX "^::@")
install(TARGETS mws_public ${libraries} EXPORT mws_targets
        ARCHIVE COMPONENT library INCLUDES DESTINATION ${header_folder})
install(EXPORT mws_targets FILE ${PROJECT_NAME}-targets.cmake DESTINATION ${package_folder}
        COMPONENT library)
configure_file(cmake/config.cmake.in ${PROJECT_NAME}-config.cmake @ONLY)
write_basic_package_version_file(${PROJECT_NAME}-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/${PROJECT_NAME}-config.cmake
              ${PROJECT_BINARY_DIR}/${PROJECT_NAME}-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

if(MWS_PROGRAM)
    install(TARGETS milkyway_separation COMPONENT program)
    install(DIRECTORY data/halo data/survey data/synthetic DESTINATION ${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME}
            COMPONENT program)
    install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright COMPONENT program)
    install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
    install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
    if(PROJECT_IS_TOP_LEVEL)
        include(cmake/Debian.cmake)
    endif()
endif()
