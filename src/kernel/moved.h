// The test for `neigh_modify check yes`: has an atom moved more than half the skin since the last rebuild?
#ifndef MD_KERNEL_MOVED_H
#define MD_KERNEL_MOVED_H

#include "kernel/affine.h"

// LAMMPS's squared allowance in a changing box: the two largest moves of its corners come off the skin.
MD_INLINE double md_moved_limit(const MdBox *now, const MdBox *then, double skin) {
    double first = 0, second = 0;
    for (int corner = 0; corner < 8; corner += now->triclinic ? 1 : 7) {
        double s[3] = {(double)(corner & 1), (double)(corner >> 1 & 1), (double)(corner >> 2)}, a[3], b[3];
        md_box_point(now, s, a);
        md_box_point(then, s, b);
        for (int d = 0; d < 3; d++)
            a[d] -= b[d];
        double move = sqrt(md_dot(a, a));
        // In a tilted box LAMMPS forgets a largest move that a later corner exceeds, and its rebuilds follow from that.
        second = now->triclinic && move > first ? second : fmax(second, fmin(first, move));
        first = fmax(first, move);
    }
    double allowance = fmax(0.0, 0.5 * (skin - (first + second)));
    return allowance * allowance;
}

typedef struct {
    double skin;
    // If positive, the radius of the lists: a changing box then costs only its strain over that distance, and atoms
    // count as moving only against the box. Else the test is LAMMPS's, whose allowance shrinks with the size of the
    // box.
    double radius;
    bool box_changes;
} MdCheck;

// A check, made ready for the present box.
typedef struct {
    double limit; // of the squared move
    bool follows_box;
    MdAffine since_rebuild;
} MdMoveTest;

// `boxes` has the box as it is, and as it was at the last rebuild.
MD_INLINE void md_move_test_set(MdMoveTest *test, const MdCheck *check, const MdBox boxes[2]) {
    double skin = check->skin;
    test->follows_box = check->box_changes && check->radius > 0;
    if (test->follows_box) {
        MdAffine map = md_affine_between(&boxes[1], &boxes[0]);
        skin = fmax(skin - md_affine_strain(&map) * check->radius, 0.0);
        test->since_rebuild = map;
    }
    test->limit =
        check->box_changes && !test->follows_box ? md_moved_limit(&boxes[0], &boxes[1], skin) : 0.25 * skin * skin;
}

// A position that is not finite has moved, so that the rebuild reports it.
MD_INLINE bool md_moved(const double x[3], const double built[3], double limit) {
    double move[3] = {x[0] - built[0], x[1] - built[1], x[2] - built[2]};
    return !(md_dot(move, move) <= limit);
}

MD_INLINE bool md_fails_move_test(const MdMoveTest *test, const double x[3], const double built[3]) {
    double expected[3] = {built[0], built[1], built[2]};
    if (test->follows_box)
        md_affine_apply(&test->since_rebuild, expected);
    return md_moved(x, expected, test->limit);
}

#endif
