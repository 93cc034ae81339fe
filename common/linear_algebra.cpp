#include "common/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <functional>
#include <limits>

namespace mws {
namespace {

Eigen::MatrixXd dense(const Matrix& rows) {
    return Eigen::MatrixXd::NullaryExpr(
        std::ssize(rows), std::ssize(rows),
        [&](Eigen::Index row, Eigen::Index column) { return rows[column][row]; });
}

}  // namespace

void add_to(Matrix& sum, const Matrix& other) {
    for (std::size_t row = 0; row < sum.size(); ++row) {
        std::ranges::transform(sum[row], other[row], sum[row].begin(), std::plus{});
    }
}

Eigensystem eigensystem_of(const Matrix& matrix) {
    Eigensystem made;
    if (matrix.empty()) {
        return made;
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(dense(matrix));
    for (Eigen::Index at = std::ssize(matrix); at-- > 0;) {
        made.values.push_back(solver.eigenvalues()[at]);
        made.vectors.emplace_back(solver.eigenvectors().col(at).begin(),
                                  solver.eigenvectors().col(at).end());
    }
    return made;
}

Solution solved(const Matrix& matrix, const Matrix& sides) {
    Solution made{0, sides};
    if (matrix.empty()) {
        return made;
    }
    const Eigen::LLT<Eigen::MatrixXd> factors(dense(matrix));
    made.log_determinant = factors.info() == Eigen::Success
                               ? 2 * factors.matrixLLT().diagonal().array().log().sum()
                               : std::numeric_limits<double>::quiet_NaN();
    for (std::vector<double>& side : made.vectors) {
        factors.solveInPlace(Eigen::VectorXd::Map(side.data(), std::ssize(side)));
    }
    return made;
}

}  // namespace mws
