// Which device each rank runs on, and the description of those devices.
#ifndef MD_RUN_DEVICES_H
#define MD_RUN_DEVICES_H

#include "system/sim.h"

typedef enum { MD_DEVICE_AUTO, MD_DEVICE_CPU, MD_DEVICE_GPU } MdDeviceChoice;

// Of the simulation, these need only the communicator, the log and the job.

// Collective. Logs the GPUs in use, and enters them in the report if one is open.
MdStatus md_devices_open(const MdSim *sim, MdDeviceChoice choice, MdPrecision precision, MdBackend **backend);
// Collective over the ranks of all partitions. Logs the GPUs that they will use, and sets `card` and `ranks_on_card`.
MdStatus md_devices_survey(const MdSim *sim, MdDeviceChoice choice, MdPartition *common);
// Collective, for --devices: logs every GPU that some rank can see, and which ranks would use it.
MdStatus md_devices_list(const MdSim *sim);

#endif
