# Shortens the cross and sanitizer builds: only the code that computes a likelihood is optimised.
if(WIN32)
    # MinGW's tools take longer over unoptimised objects than it takes to optimise them.
    return()
endif()
add_compile_options(-O0)
function(mws_optimise_the_science)
    foreach(library common kernels model likelihood)
        target_compile_options(mws_${library} PRIVATE -O2)
    endforeach()
endfunction()
cmake_language(DEFER CALL mws_optimise_the_science)
