mws_test(input
    SOURCES lua_file_test.cpp parameter_file_test.cpp row_reader_test.cpp star_columns_test.cpp
            star_file_test.cpp vector_file_test.cpp
    LIBRARIES mws_input)
