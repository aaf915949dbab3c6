#include "run/devices.h"

#include "base/log.h"
#include "comm/comm.h"

MdStatus md_devices_open(MdDeviceChoice choice, MdPrecision precision, MdBackend **backend) {
    int gpus = 0;
    const char *why_none = NULL;
    if (choice != MD_DEVICE_CPU)
        MD_TRY(md_gpu_count(&gpus, &why_none));
    if (gpus)
        return md_gpu_open(md_comm_node_rank() % gpus, md_comm_rank(), precision, backend);
    if (choice == MD_DEVICE_GPU)
        return md_fail("--device gpu: %s", why_none);
    if (choice == MD_DEVICE_AUTO)
        md_log("Running on the CPU: %s\n", why_none);
    return md_cpu_open(precision, backend);
}
