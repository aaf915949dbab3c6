// The GPU back end of a build without CUDA: there is never a device.
#include "backend.h"

MdStatus md_gpu_count(int *count, const char **why_none) {
    *count = 0;
    *why_none = "this mdrun was built without CUDA";
    return MD_OK;
}

MdStatus md_gpu_describe(int device, MdDeviceInfo *info) {
    (void)info;
    return md_fail("There is no GPU %d: this mdrun was built without CUDA", device);
}

MdStatus md_gpu_open(const MdDeviceInfo *info, int rank, MdPrecision precision, MdBackend **backend) {
    (void)rank, (void)precision, (void)backend;
    return md_gpu_describe(info->index, NULL);
}
