// Finding what is wrong with a script without running it; input/dry/pass.h says how. Both are collective.
// Of the simulation, they need only what its instance lends it.
#ifndef MD_INPUT_CHECK_H
#define MD_INPUT_CHECK_H

#include "input/options.h"
#include "input/reader.h"

// For --check: lists all findings and warnings, and fails if a real run is sure to.
MdStatus md_check_list(const MdSim *sim, const MdOptions *options, const MdReader *reader);
// Before a real run: fails on the first unsupported thing that the run is sure to meet, and warns of those it may meet
// and of missing files. It leaves other warnings to the run.
MdStatus md_check_ahead(const MdSim *sim, const MdOptions *options, const MdReader *reader);

#endif
