#include "base/names.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 64, LONGEST_PATTERN = 128 };

// What LAMMPS has and mdrun leaves out, as shell patterns. The first match counts.
static const struct {
    const char *command, *feature, *patterns;
} absent[] = {
    {"", "dihedrals and impropers", "dihedral_@(coeff|write) improper_coeff"},
    {"", "long-range solvers", "kspace_modify"},
    {"", "other programs and plug-ins", "python plugin kim kim_* mdi geturl"},
    {"", "other methods with several replicas", "neb neb/spin prd tad temper/* hyper"},
    {"fix", "rigid bonds", "shake rattle"},
    {"fix", "bonds that change during a run", "bond/*"},
    {"fix", "rigid bodies", "rigid rigid/* poems"},
    {"fix", "long-range solvers", "tune/kspace efield/tip4p"},
    {"fix", "charges that vary", "qeq* acks2/* electrode/* polarize/*"},
    {"fix", "particles that rotate or touch", "*/sphere */asphere* */body* nve/@(line|tri) wall/gran* pour freeze srd"},
    {"fix", "other Monte Carlo moves", "mol/swap sgcmc tfmc"},
    {"fix", "other programs and plug-ins", "python python/* mdi/* plumed colvars imd ipi"},
    {"fix", "other methods with several replicas", "neb neb/spin pimd* hyper/* alchemy grem"},
    {"compute", "dihedrals and impropers", "@(dihedral|improper)?(/local)"},
    {"compute", "particles that rotate or touch", "erotate/* temp/@(sphere|asphere|body) contact/atom"},
    {"pair_style", "long-range solvers", "*/long* */msm*"},
    {"pair_style", "virtual sites", "*tip4p*"},
    {"pair_style", "point dipoles", "*dipole*"},
    {"pair_style", "many-body potentials of other kinds",
     "eam/cd* eam/he meam* adp eim tersoff/mod* tersoff/table* sw/* airebo* rebo* bop comb comb3 reax* vashishta* "
     "edip* lcbop polymorphic gw gw/* atm e3b extep nb3b/* threebody/* local/density"},
    {"pair_style", "machine-learned potentials", "snap mliap mlip m3gnet* pace* quip hdnnp pod rann uf3 agni"},
    {"pair_style", "particles that rotate or touch",
     "gran/* granular gayberne resquared lubricate* brownian* body/* */lj"},
    {"pair_style", "other programs and plug-ins", "python kim"},
    {"atom_style", "point dipoles", "dipole"},
    {"atom_style", "particles that rotate or touch", "ellipsoid line tri body"},
    // Others that would pass for a misspelling
    {"", NULL, "@(bond|angle)_write"},
    {"atom_style", NULL, "template"},
    {"bond_style", NULL, "class2 fene/nm gaussian gromos harmonic/* mm3 nonlinear quartic special table"},
    {"angle_style", NULL, "charmm class2* cosine/* cross dipole fourier* gaussian mm3 quartic spica table"},
    {"fix", NULL, "cmap drude* restrain spring/chunk efield/* nphug nvk temp/csld"},
    {"compute", NULL, "fragment/atom aggregate/atom adf cnp/atom dipole* efield/*"},
    {"pair_style", NULL, "*coul/* */soft"},
    {"pair_style", NULL, "beck born lj/mdf wf/cut dsmc list momb pedone srp tracker ylz"},
};

bool md_name_matches(const char *patterns, const char *name) {
    while (*patterns) {
        int length = (int)strcspn(patterns, " ");
        char pattern[LONGEST_PATTERN];
        snprintf(pattern, sizeof pattern, "%.*s", length, patterns);
        if (fnmatch(pattern, name, FNM_EXTMATCH) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

// -1 if it is not in that table.
static int find_absent(const char *command, const char *name) {
    for (int k = 0; k < MD_COUNT(absent); k++)
        if (strcmp(absent[k].command, command) == 0 && md_name_matches(absent[k].patterns, name))
            return k;
    return -1;
}

bool md_name_is_absent(const char *command, const char *name) {
    return find_absent(command, name) >= 0;
}

static int least(int a, int b) {
    return a < b ? a : b;
}

// The fewest insertions, deletions, changes and swaps of neighbours that turn `typed`, in lower case, into `name`.
static int edit_distance(const char *typed, const char *name) {
    int rows = (int)strnlen(typed, LONGEST_NAME), columns = (int)strnlen(name, LONGEST_NAME);
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (!i || !j)
                continue;
            bool differs = tolower((unsigned char)typed[i - 1]) != name[j - 1];
            cost[i][j] = least(cost[i - 1][j - 1] + differs, 1 + least(cost[i - 1][j], cost[i][j - 1]));
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

static const char *name_at(const void *entries, int position) {
    const char *const *entry = NULL;
    memcpy(&entry, (const char *)entries + (size_t)position * sizeof entry, sizeof entry);
    return *entry;
}

static const char *nearest(const char *name, const void *entries, int count) {
    const char *best = NULL;
    int limit = strlen(name) < 5 ? 2 : 3;
    for (int k = 0; k < count; k++) {
        int distance = edit_distance(name, name_at(entries, k));
        if (distance < limit) {
            limit = distance;
            best = name_at(entries, k);
        }
    }
    return best;
}

size_t md_name_stem(const char *name) {
    static const char *const suffixes[] = {"/gpu", "/kk", "/kk/device", "/kk/host", "/omp", "/opt", "/intel"};
    size_t length = strlen(name);
    for (int k = 0; k < MD_COUNT(suffixes); k++) {
        size_t tail = strlen(suffixes[k]);
        if (length > tail && strcmp(name + length - tail, suffixes[k]) == 0)
            return length - tail;
    }
    return length;
}

MdStatus md_name_find(const char *command, const char *name, const void *entries, int count, int *position) {
    MD_SCOPED char *stem = NULL, *subject = NULL;
    MD_TRY(md_text_set(&stem, "%.*s", (int)(command ? md_name_stem(name) : strlen(name)), name));
    for (*position = 0; *position < count; ++*position)
        if (strcmp(name_at(entries, *position), stem) == 0)
            return MD_OK;
    MD_TRY(md_text_set(&subject, "%s%s '%.100s'", command ? command : "Command", command ? ": style" : "", name));
    int known = find_absent(command ? command : "", stem);
    if (known >= 0 && absent[known].feature)
        return md_fail("%s is not supported: it is a LAMMPS feature for %s", subject, absent[known].feature);
    if (known >= 0)
        return md_fail("%s is not supported: it is a LAMMPS feature that mdrun lacks", subject);
    const char *meant = nearest(stem, entries, count);
    if (meant)
        return md_fail("%s is not supported; did you mean '%s'?", subject, meant);
    return md_fail("%s is not supported", subject);
}
