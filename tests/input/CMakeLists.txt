if(MWS_FITS_ECSV)
    set(archive_formats fits_ecsv_test.cpp)
endif()
mws_test(input
    SOURCES footprint_test.cpp lua_file_test.cpp parameter_file_test.cpp row_reader_test.cpp
            star_columns_test.cpp star_file_test.cpp vector_file_test.cpp ${archive_formats}
    LIBRARIES mws_input)
