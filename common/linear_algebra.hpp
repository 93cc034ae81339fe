// Symmetric matrices, by rows. Eigen does the work, and is slow to compile, so it is kept in here.
#pragma once

#include <vector>

namespace mws {

using Matrix = std::vector<std::vector<double>>;

void add_to(Matrix& sum, const Matrix& other);

struct Eigensystem {
    /// The greatest comes first.
    std::vector<double> values;
    Matrix vectors;
};
Eigensystem eigensystem_of(const Matrix& matrix);

struct Solution {
    /// NaN unless the matrix is positive definite.
    double log_determinant = 0;
    /// matrix⁻¹ × each of the sides.
    Matrix vectors;
};
Solution solved(const Matrix& matrix, const Matrix& sides = {});

}  // namespace mws
