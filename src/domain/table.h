// A small array on the device that seldom changes. An upload stalls the device, so only changes are sent.
#ifndef MD_DOMAIN_TABLE_H
#define MD_DOMAIN_TABLE_H

#include "system/device.h"

typedef struct {
    MdBuffer device;
    char *sent;
    size_t bytes;
} MdTable;

MdStatus md_table_update(MdSim *sim, MdTable *table, const void *data, size_t bytes);
void md_table_free(MdSim *sim, MdTable *table);

#endif
