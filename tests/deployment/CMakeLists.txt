mws_program_test(deployment.validate test_validate smoke)

# A sanitizer build is not one to ship.
if(MWS_SANITIZE)
    return()
endif()
mws_program_test(deployment.debian test_debian)
if(MWS_BOINC)
    add_test(NAME deployment.make_package
             COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target boinc_package)
    mws_program_test(deployment.package_files test_package.Descriptions)
    mws_program_test(deployment.minimal_root test_package.MinimalRoot)
    set_tests_properties(deployment.make_package PROPERTIES FIXTURES_SETUP package)
    set_tests_properties(deployment.package_files deployment.minimal_root
                         PROPERTIES FIXTURES_REQUIRED package)
endif()
foreach(processor i686 aarch64)
    mws_program_test(cross.${processor} test_cross.Cross.test_${processor})
    set_tests_properties(cross.${processor} PROPERTIES LABELS cross TIMEOUT 1200 COST 100)
endforeach()
