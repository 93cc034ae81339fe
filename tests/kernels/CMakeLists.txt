mws_test(kernels SOURCES cpu_paths_test.cpp elementary_test.cpp formula_test.cpp
    LIBRARIES mws_kernels)

# A sanitizer's own helpers are weak symbols, and its builds are not shipped.
if(NOT mws_sanitizers)
    foreach(isa IN LISTS MWS_INSTRUCTION_SETS)
        add_test(NAME kernels.objects.${isa}
                 COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_object.py
                         ${isa} "$<TARGET_OBJECTS:mws_kernels_${isa}>")
    endforeach()
endif()
