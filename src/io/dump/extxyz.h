// What sets the extended XYZ format apart from dump xyz (text.c): the second line of a frame describes the box, the
// columns and the state of the system.
#ifndef MD_IO_DUMP_EXTXYZ_H
#define MD_IO_DUMP_EXTXYZ_H

#include "io/dump/dump.h"
#include "io/sink.h"

// Before each run: sets dump->scalars.
MdStatus md_extxyz_choose_scalars(const MdSim *sim, MdDump *dump);
void md_extxyz_print_header(MdSink *sink, const MdDump *dump, const MdDumpFrame *frame, bool shows_time);

#endif
