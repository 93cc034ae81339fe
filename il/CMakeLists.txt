# The static one would need the compression libraries too.
find_library(MWS_ELF_LIBRARY NAMES libelf.so elf REQUIRED)

mws_library(il
    SOURCES assembler.cpp container.cpp generator.cpp integrator.cpp kernel.cpp metadata.cpp
            probe.cpp target.cpp
    PUBLIC mws_kernels
    PRIVATE fmt::fmt ${MWS_ELF_LIBRARY})
