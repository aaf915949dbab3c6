#include "io/dump/reader.h"

#include "comm/comm.h"
#include "io/hdf5.h"
#include "io/writer.h"

const char *const md_dump_field_names[MD_READ_FIELDS] = {"id", "type", "x",  "y",  "z",  "vx", "vy", "vz",
                                                         "fx", "fy",   "fz", "ix", "iy", "iz", "q"};

static bool is_hdf5(const char *path) {
    MD_HDF5_LOCKED;
    return H5Fis_hdf5(path) > 0;
}

MdStatus md_dump_reader_open(const MdSim *sim, const char *path, const MdDumpRequest *request, MdDumpReader **reader) {
    bool is_h5md = request->format == MD_FORMAT_H5MD;
    MD_TRY(md_writer_finish(sim->writer)); // it may be writing this file
    if (request->format == MD_FORMAT_NATIVE && md_comm_rank(sim->comm) == 0)
        is_h5md = is_hdf5(path);
    MD_TRY(md_comm_broadcast(sim->comm, &is_h5md, sizeof is_h5md, 0));
    return is_h5md ? md_h5md_reader_open(sim, path, request, reader) : md_text_reader_open(sim, path, request, reader);
}

void md_dump_reader_close(MdDumpReader **reader) {
    if (*reader)
        (*reader)->close(*reader);
    *reader = NULL;
}
