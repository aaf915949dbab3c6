#include "pair/style.h"

// With s = r - delta, the integral of s^k E is moment[k], and F = power * E / s.
void md_power_tail(double scale, double sigma, double power, double cutoff, double delta, double integral[2]) {
    if (!(cutoff > 0))
        return;
    double at_cutoff = scale * pow(sigma / cutoff, power), moments[4], *moment = moments + 1;
    for (int k = -1; k <= 2; k++)
        moment[k] = at_cutoff * pow(cutoff, k + 1) / (power - k - 1);
    integral[0] += moment[2] + delta * (2 * moment[1] + delta * moment[0]);
    integral[1] += power * (moment[2] + delta * (3 * moment[1] + delta * (3 * moment[0] + delta * moment[-1])));
}

MdLennardJones md_lennard_jones(double epsilon, double sigma) {
    double sigma6 = pow(sigma, 6);
    return (MdLennardJones){48 * epsilon * sigma6 * sigma6, 24 * epsilon * sigma6};
}

void md_lennard_jones_tail(double epsilon, double sigma, double cutoff, double integral[2]) {
    md_power_tail(4 * epsilon, sigma, 12, cutoff, 0, integral);
    md_power_tail(-4 * epsilon, sigma, 6, cutoff, 0, integral);
}

double md_lennard_jones_at(MdLennardJones lj, double r, int order) {
    double repulsion = lj.force12 / 12 / pow(r, 12), attraction = lj.force6 / 6 / pow(r, 6);
    for (int k = 0; k < order; k++) {
        repulsion *= -(12 + k) / r;
        attraction *= -(6 + k) / r;
    }
    return repulsion - attraction;
}
