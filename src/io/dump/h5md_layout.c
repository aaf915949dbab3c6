#include "io/dump/h5md_layout.h"

#include "base/memory.h"

#include <string.h>

const MdH5mdElement md_h5md_elements[MD_H5MD_ELEMENTS] = {
    {"position", "x y z", MD_LENGTH}, {"image", "ix iy iz", MD_NUMBER, true}, {"velocity", "vx vy vz", MD_VELOCITY},
    {"force", "fx fy fz", MD_FORCE},  {"species", "type", MD_NUMBER, true},
};

#define AVOGADRO 6.02214076e23

// The units of length and energy in Angstrom and joule.
static const struct {
    const char *name;
    double length, energy;
} systems[] = {
    {"metal", 1, 1.602176634e-19},
    {"si", 1e10, 1},
    {"cgs", 1e8, 1e-7},
    {"electron", 0.529177210903, 4.3597447222071e-18},
    {"micro", 1e4, 1e-15},
    {"nano", 10, 1e-21},
};

MdH5mdUnit md_h5md_unit(const MdUnits *units, MdQuantity quantity) {
    static const char *const real[] = {NULL, "Angstrom", "fs", "Angstrom fs-1", "kcal mol-1 Angstrom-1"};
    static const char *const other[] = {NULL, "Angstrom", "ps", "Angstrom ps-1", "kJ mol-1 Angstrom-1"};
    for (int k = 0; k < MD_COUNT(systems); k++) {
        if (strcmp(units->name, systems[k].name) != 0)
            continue;
        double length = systems[k].length, time = 1e-3 / units->femtosecond,
               energy = systems[k].energy * AVOGADRO / 1e3;
        return (MdH5mdUnit){other[quantity], (double[]){1, length, time, length / time, energy / length}[quantity]};
    }
    return (MdH5mdUnit){strcmp(units->name, "real") == 0 ? real[quantity] : NULL, 1};
}

static MdStatus make_group(hid_t parent, const char *name, hid_t *group) {
    *group = H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return md_hdf5_check(*group, "cannot create the group %s", name);
}

static MdStatus make_vector(hid_t parent, const char *name, hid_t type, int64_t length, hid_t *dataset) {
    MD_HDF5_SCOPED hid_t space = H5Screate_simple(1, &(hsize_t){(hsize_t)length}, NULL);
    *dataset = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return md_hdf5_check(*dataset, "cannot create %s", name);
}

static MdStatus describe_origin(hid_t file, const char *author_name) {
    MD_HDF5_SCOPED hid_t h5md = H5I_INVALID_HID, author = H5I_INVALID_HID, creator = H5I_INVALID_HID;
    MD_TRY(make_group(file, "h5md", &h5md));
    MD_TRY(md_hdf5_write_attribute(h5md, "version", H5T_NATIVE_INT, 2, (int[]){1, 1}));
    MD_TRY(make_group(h5md, "author", &author));
    MD_TRY(md_hdf5_write_text(author, "name", author_name));
    MD_TRY(make_group(h5md, "creator", &creator));
    MD_TRY(md_hdf5_write_text(creator, "name", "mdrun"));
    return md_hdf5_write_text(creator, "version", MD_VERSION);
}

MdStatus md_h5md_describe_file(hid_t file, const MdSim *sim, const char *author, const char *script) {
    MD_HDF5_SCOPED hid_t parameters = H5I_INVALID_HID, mass = H5I_INVALID_HID;
    MD_TRY(describe_origin(file, author));
    const char *const groups[] = {"particles", "observables", "parameters", "parameters/particles"};
    for (int k = 0; k < MD_COUNT(groups); k++) {
        MD_HDF5_SCOPED hid_t group = H5I_INVALID_HID;
        MD_TRY(make_group(file, groups[k], &group));
    }
    parameters = H5Gopen2(file, "parameters", H5P_DEFAULT);
    MD_TRY(md_hdf5_write_attribute(parameters, "format_version", H5T_NATIVE_INT, 0, &(int){MD_H5MD_FORMAT_VERSION}));
    MD_TRY(md_hdf5_write_attribute(parameters, "dimension", H5T_NATIVE_INT, 0, &sim->box.dimension));
    MD_TRY(md_hdf5_write_text(parameters, "units", sim->units->name));
    MD_TRY(md_hdf5_write_text(parameters, "script", script));
    MD_TRY(make_vector(parameters, "mass", H5T_IEEE_F64LE, sim->types, &mass));
    return md_series_write(mass, (MdSeriesPart){-1}, H5T_NATIVE_DOUBLE, sim->mass + 1);
}

MdStatus md_h5md_check_file(hid_t file, const MdSim *sim) {
    if (H5Aexists_by_name(file, "parameters", "format_version", H5P_DEFAULT) <= 0)
        return md_fail("it is not a trajectory that mdrun has written");
    MD_HDF5_SCOPED hid_t parameters = H5Gopen2(file, "parameters", H5P_DEFAULT);
    MD_SCOPED char *units = NULL;
    int version = 0;
    MD_TRY(md_hdf5_read_attribute(parameters, "format_version", H5T_NATIVE_INT, 0, &version));
    if (version != MD_H5MD_FORMAT_VERSION)
        return md_fail("it has format version %d, and this mdrun knows only version %d", version,
                       MD_H5MD_FORMAT_VERSION);
    MD_TRY(md_hdf5_read_text(parameters, "units", &units));
    return strcmp(units, sim->units->name) == 0 ? MD_OK : md_fail("its units are %s, not %s", units, sim->units->name);
}

MdStatus md_h5md_describe_group(hid_t file, const MdSim *sim, const char *name, int64_t atoms) {
    MD_HDF5_SCOPED hid_t particles = H5Gopen2(file, "particles", H5P_DEFAULT);
    MD_HDF5_SCOPED hid_t parameters = H5Gopen2(file, "parameters/particles", H5P_DEFAULT), text = md_hdf5_text_type();
    MD_HDF5_SCOPED hid_t group = H5I_INVALID_HID, box = H5I_INVALID_HID, own = H5I_INVALID_HID, ids = H5I_INVALID_HID;
    const char *boundary[3];
    for (int d = 0; d < 3; d++)
        boundary[d] = sim->boundary[d][0] == 'p' ? "periodic" : "none";
    MD_TRY(make_group(particles, name, &group));
    MD_TRY(make_group(group, "box", &box));
    MD_TRY(md_hdf5_write_attribute(box, "dimension", H5T_NATIVE_INT, 0, &(int){3}));
    MD_TRY(md_hdf5_write_attribute(box, "boundary", text, 3, boundary));
    MD_TRY(make_group(parameters, name, &own));
    return make_vector(own, "id", H5T_STD_I64LE, atoms, &ids);
}
