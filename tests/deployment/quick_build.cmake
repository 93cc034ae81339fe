# Shortens the tests' cross builds: only the code that computes a likelihood is optimised.
function(mws_leave_unoptimised)
    foreach(library client commands fit input)
        target_compile_options(mws_${library} PRIVATE -O0)
    endforeach()
endfunction()
cmake_language(DEFER CALL mws_leave_unoptimised)
