// Which device each rank runs on.
#ifndef MD_RUN_DEVICES_H
#define MD_RUN_DEVICES_H

#include "backend.h"

typedef enum { MD_DEVICE_AUTO, MD_DEVICE_CPU, MD_DEVICE_GPU } MdDeviceChoice;

// Collective.
MdStatus md_devices_open(MdDeviceChoice choice, MdPrecision precision, MdBackend **backend);

#endif
