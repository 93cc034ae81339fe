mws_test(model SOURCES coordinates_test.cpp model_test.cpp LIBRARIES mws_model)
