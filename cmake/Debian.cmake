# The Debian package. It leaves out the library, whose users would need the build's packages too.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};program;/")
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME milkyway-separation)
set(CPACK_PACKAGE_CONTACT "The milkyway_separation project" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A replacement for MilkyWay@home's separation application, for BOINC and for a shell.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(MWS_FITS_ECSV)
    # The program loads CFITSIO at run time, which dpkg-shlibdeps cannot see.
    file(STRINGS ${MWS_CFITSIO_INCLUDE}/fitsio.h soname REGEX "^#define CFITSIO_SONAME")
    string(REGEX MATCH "[0-9]+" soname "${soname}")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcfitsio${soname}t64 | libcfitsio${soname}")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, opencl-icd")
include(CPack)
