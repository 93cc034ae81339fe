find_library(MWS_ELF_LIBRARY elf REQUIRED)

mws_library(il
    SOURCES assembler.cpp container.cpp generator.cpp integrator.cpp kernel.cpp metadata.cpp
            probe.cpp target.cpp
    PUBLIC mws_kernels
    PRIVATE fmt::fmt ${MWS_ELF_LIBRARY})
