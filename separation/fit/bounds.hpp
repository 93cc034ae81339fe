// A released path of set_free and parameter_index.
#pragma once

#include "separation/model/parameters.hpp"
