// Eigenvalues and singular values by Eigen: reflections, rotations and products, which the compiler
// vectorizes.
#include "common.h"

#define EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
#define EIGEN_NO_IO
#include <Eigen/Dense>

namespace {

template <typename Matrix> Matrix random_matrix(int size) {
    using Real = typename Matrix::Scalar;
    return Matrix::NullaryExpr(size, size, [] { return Real(next_random() % 1024) / 1024; });
}

// Rounded, since Eigen's order of summing depends on the target.
uint64_t mix_real(uint64_t hash, double value) {
    return mix(hash, static_cast<uint64_t>(std::llround(value)));
}

} // namespace

int main(int count, char **arguments) {
    uint64_t hash = 0;
    for (int round = repetitions(count, arguments, 16); round > 0; round--) {
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> symmetric(
            random_matrix<Eigen::MatrixXd>(200));
        hash = mix_real(hash, symmetric.eigenvalues().cwiseAbs().sum());
        hash = mix_real(hash, symmetric.eigenvectors().cwiseAbs().sum());
        Eigen::JacobiSVD<Eigen::MatrixXf, Eigen::NoQRPreconditioner> singular(
            random_matrix<Eigen::MatrixXf>(96), Eigen::ComputeFullU | Eigen::ComputeFullV);
        hash = mix_real(hash, singular.singularValues().sum());
    }
    report("spectra", hash);
}
