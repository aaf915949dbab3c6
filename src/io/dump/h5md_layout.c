#include "io/dump/h5md_layout.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

const MdH5mdElement md_h5md_elements[MD_H5MD_ELEMENTS] = {
    {"position", "x y z", MD_LENGTH}, {"image", "ix iy iz", MD_NUMBER, true}, {"velocity", "vx vy vz", MD_VELOCITY},
    {"force", "fx fy fz", MD_FORCE},  {"species", "type", MD_NUMBER, true},
};

#define AVOGADRO 6.02214076e23

// The units of length, energy and mass in Angstrom, joule and g/mol.
static const struct {
    const char *name;
    double length, energy, mass;
} systems[] = {
    {"metal", 1, 1.602176634e-19, 1},
    {"si", 1e10, 1, 1e3 * AVOGADRO},
    {"cgs", 1e8, 1e-7, AVOGADRO},
    {"electron", 0.529177210903, 4.3597447222071e-18, 1},
    {"micro", 1e4, 1e-15, 1e-12 * AVOGADRO},
    {"nano", 10, 1e-21, 1e-18 * AVOGADRO},
};

MdH5mdUnit md_h5md_unit(const MdUnits *units, MdQuantity quantity) {
    static const char *const real[] = {NULL, "Angstrom", "fs", "Angstrom fs-1", "kcal mol-1 Angstrom-1", "g mol-1"};
    static const char *const other[] = {NULL, "Angstrom", "ps", "Angstrom ps-1", "kJ mol-1 Angstrom-1", "g mol-1"};
    for (int k = 0; k < MD_COUNT(systems); k++) {
        if (strcmp(units->name, systems[k].name) != 0)
            continue;
        double length = systems[k].length, time = 1e-3 / units->femtosecond,
               energy = systems[k].energy * AVOGADRO / 1e3;
        double factors[] = {1, length, time, length / time, energy / length, systems[k].mass};
        return (MdH5mdUnit){other[quantity], factors[quantity]};
    }
    return (MdH5mdUnit){strcmp(units->name, "real") == 0 ? real[quantity] : NULL, 1};
}

void md_h5md_main_group(hid_t file, char path[MD_H5MD_PATH_BYTES]) {
    strncpy(path, "/particles/trajectory", MD_H5MD_PATH_BYTES);
    H5Lget_val(file, "particles/trajectory", path, MD_H5MD_PATH_BYTES - 1, H5P_DEFAULT);
}

const char *md_h5md_stored_name(const MdH5mdContent *file, const char *name) {
    return file->version > 1 && strcmp(name, "species") == 0 ? "type" : name;
}

MdStatus md_h5md_write_text(const MdH5mdContent *file, hid_t object, const char *name, const char *text) {
    return md_hdf5_write_texts(object, name, file->version > 1, 0, &text);
}

MdStatus md_h5md_set_atoms_write(hid_t dataset, int64_t atoms) {
    return atoms ? md_hdf5_write_attribute(dataset, "set_atoms", H5T_NATIVE_INT64, 0, &atoms) : MD_OK;
}

MdStatus md_h5md_set_atoms_read(hid_t dataset, int64_t *atoms) {
    *atoms = 0;
    if (H5Aexists(dataset, "set_atoms") == 0)
        return MD_OK;
    MD_TRY(md_hdf5_read_attribute(dataset, "set_atoms", H5T_NATIVE_INT64, 0, atoms));
    return *atoms > 0 && *atoms <= MD_LARGEST_ID ? MD_OK : md_fail("its number of atoms is damaged");
}

static MdStatus make_group(hid_t parent, const char *name, hid_t *group) {
    MD_HDF5_SCOPED hid_t linking = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(linking, true);
    *group = H5Gcreate2(parent, name, linking, H5P_DEFAULT, H5P_DEFAULT);
    return md_hdf5_check(*group, "cannot create the group %s", name);
}

static MdStatus describe_origin(const MdH5mdContent *file, const char *author_name) {
    MD_HDF5_SCOPED hid_t h5md = H5I_INVALID_HID, author = H5I_INVALID_HID, creator = H5I_INVALID_HID;
    MD_TRY(make_group(file->id, "h5md", &h5md));
    MD_TRY(md_hdf5_write_attribute(h5md, "version", H5T_NATIVE_INT, 2, (int[]){1, 1}));
    MD_TRY(make_group(h5md, "author", &author));
    MD_TRY(md_h5md_write_text(file, author, "name", author_name));
    MD_TRY(make_group(h5md, "creator", &creator));
    MD_TRY(md_h5md_write_text(file, creator, "name", "mdrun"));
    return md_h5md_write_text(file, creator, "version", MD_VERSION);
}

static MdStatus declare_units(const MdH5mdContent *file) {
    MD_HDF5_SCOPED hid_t module = H5I_INVALID_HID;
    MD_TRY(make_group(file->id, "h5md/modules/units", &module));
    MD_TRY(md_hdf5_write_attribute(module, "version", H5T_NATIVE_INT, 2, (int[]){1, 0}));
    return md_h5md_write_text(file, module, "system", "SI");
}

MdStatus md_h5md_describe_file(const MdH5mdContent *file, const MdSim *sim, const char *author, const char *script) {
    MD_HDF5_SCOPED hid_t parameters = H5I_INVALID_HID, observables = H5I_INVALID_HID, particles = H5I_INVALID_HID;
    MD_HDF5_SCOPED hid_t text = md_hdf5_text_type(strlen(script) + 1);
    MD_TRY(describe_origin(file, author));
    if (md_h5md_unit(sim->units, MD_LENGTH).name)
        MD_TRY(declare_units(file));
    MD_TRY(make_group(file->id, "particles", &particles));
    MD_TRY(make_group(file->id, "observables", &observables));
    MD_TRY(make_group(file->id, "parameters", &parameters));
    MD_TRY(md_hdf5_write_attribute(parameters, "format_version", H5T_NATIVE_INT, 0, &file->version));
    MD_TRY(md_hdf5_write_attribute(parameters, "dimension", H5T_NATIVE_INT, 0, &sim->box.dimension));
    MD_TRY(md_h5md_write_text(file, parameters, "units", sim->units->name));
    MD_TRY(md_series_write_constant(parameters, "script", text, 0, script)); // an attribute holds only 64 KiB
    return md_series_write_constant(parameters, "mass", H5T_NATIVE_DOUBLE, sim->types, sim->mass + 1);
}

MdStatus md_h5md_check_file(MdH5mdContent *file, const MdSim *sim) {
    if (H5Aexists_by_name(file->id, "parameters", "format_version", H5P_DEFAULT) <= 0)
        return md_fail("it is not a trajectory that mdrun has written");
    MD_HDF5_SCOPED hid_t parameters = H5Gopen2(file->id, "parameters", H5P_DEFAULT);
    MD_SCOPED char *units = NULL;
    MD_TRY(md_hdf5_read_attribute(parameters, "format_version", H5T_NATIVE_INT, 0, &file->version));
    if (file->version < 1 || file->version > MD_H5MD_FORMAT_VERSION)
        return md_fail("it has format version %d, and this mdrun knows only versions 1 to %d", file->version,
                       MD_H5MD_FORMAT_VERSION);
    MD_TRY(md_hdf5_read_text(parameters, "units", &units));
    return strcmp(units, sim->units->name) == 0 ? MD_OK : md_fail("its units are %s, not %s", units, sim->units->name);
}

MdStatus md_h5md_describe_group(const MdH5mdContent *file, const MdSim *sim, const char *group) {
    MD_SCOPED char *path = NULL;
    MD_HDF5_SCOPED hid_t box = H5I_INVALID_HID;
    const char *boundary[3];
    for (int d = 0; d < 3; d++)
        boundary[d] = sim->boundary[d][0] == 'p' ? "periodic" : "none";
    MD_TRY(md_text_set(&path, "particles/%s/box", group));
    MD_TRY(make_group(file->id, path, &box));
    MD_TRY(md_hdf5_write_attribute(box, "dimension", H5T_NATIVE_INT, 0, &(int){3}));
    return md_hdf5_write_texts(box, "boundary", file->version > 1, 3, boundary);
}

MdStatus md_h5md_fail_on_count(int64_t stored_atoms, int64_t atoms) {
    return md_fail("its frames have %" PRId64 " atoms, and this one has %" PRId64
                   "; use dump custom for atoms that come and go",
                   stored_atoms, atoms);
}
