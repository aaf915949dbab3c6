#include "io/dump/h5md_species.h"

#include "base/memory.h"
#include "io/dump/h5md_layout.h"

#include <stdio.h>
#include <string.h>

enum { VMD_NAME_BYTES = 16 };

int md_atomic_number(const char *symbol) {
    // Three characters for each, as far as VMD knows them.
    static const char table[] = "X  H  He Li Be B  C  N  O  F  Ne Na Mg Al Si P  S  Cl Ar K  Ca Sc Ti V  Cr Mn Fe Co "
                                "Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y  Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I  Xe Cs "
                                "Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W  Re Os Ir Pt Au Hg Tl Pb Bi "
                                "Po At Rn Fr Ra Ac Th Pa U  Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg ";
    for (const char *entry = table; *entry && symbol; entry += 3)
        if (strlen(symbol) == strcspn(entry, " ") && strncmp(entry, symbol, strlen(symbol)) == 0)
            return (int)(entry - table) / 3;
    return 0;
}

typedef struct {
    hid_t ase_group;
    const char *group;
} Linking;

static herr_t link_element(hid_t group, const char *name, MD_UNUSED const H5L_info_t *link, void *data) {
    const Linking *linking = data;
    MD_SCOPED char *target = NULL;
    MD_HDF5_SCOPED hid_t element = H5Oopen(group, name, H5P_DEFAULT);
    if (H5Iget_type(element) != H5I_GROUP || md_hdf5_has(linking->ase_group, name))
        return 0;
    if (md_text_set(&target, "/particles/%s/%s", linking->group, name) != MD_OK)
        return -1;
    return H5Lcreate_soft(target, linking->ase_group, name, H5P_DEFAULT, H5P_DEFAULT);
}

MdStatus md_h5md_link_for_ase(hid_t file, const char *group) {
    MD_SCOPED char *path = NULL;
    MD_TRY(md_text_set(&path, "particles/" MD_H5MD_ASE_PREFIX "%s", group));
    if (!md_hdf5_has(file, path))
        return MD_OK;
    MD_HDF5_SCOPED hid_t ase_group = H5Gopen2(file, path, H5P_DEFAULT);
    MD_TRY(md_text_set(&path, "particles/%s", group));
    return md_hdf5_check(H5Literate_by_name(file, path, H5_INDEX_NAME, H5_ITER_INC, NULL, link_element,
                                            &(Linking){ase_group, group}, H5P_DEFAULT),
                         "cannot link the elements of %s", path);
}

// VMD ignores these unless they list just the species that occur, and reads only ASCII strings of fixed length.
MdStatus md_h5md_describe_for_vmd(hid_t file, int types, const bool *present, char *const *symbols) {
    int species[MD_MAX_TYPES], numbers[MD_MAX_TYPES], count = 0;
    char names[MD_MAX_TYPES][VMD_NAME_BYTES] = {0}, kinds[MD_MAX_TYPES][VMD_NAME_BYTES] = {0};
    for (int type = 1; type <= types; type++) {
        if (!present[type])
            continue;
        species[count] = type;
        numbers[count] = md_atomic_number(symbols[type]);
        snprintf(kinds[count], VMD_NAME_BYTES, "%d", type);
        snprintf(names[count], VMD_NAME_BYTES, "%s", symbols[type] ? symbols[type] : kinds[count]);
        count++;
    }
    MD_HDF5_SCOPED hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, VMD_NAME_BYTES);
    MD_TRY(md_series_write_constant(file, "parameters/vmd_structure/indexOfSpecies", H5T_NATIVE_INT, count, species));
    MD_TRY(md_series_write_constant(file, "parameters/vmd_structure/atomicnumber", H5T_NATIVE_INT, count, numbers));
    MD_TRY(md_series_write_constant(file, "parameters/vmd_structure/type", text, count, kinds));
    return md_series_write_constant(file, "parameters/vmd_structure/name", text, count, names);
}
