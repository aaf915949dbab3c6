#include "domain/table.h"

#include "base/memory.h"

#include <string.h>

MdStatus md_table_update(MdSim *sim, MdTable *table, const void *data, size_t bytes) {
    if (!bytes || (bytes == table->bytes && memcmp(data, table->sent, bytes) == 0))
        return MD_OK;
    MD_TRY(MD_RESIZE(table->sent, bytes));
    memcpy(table->sent, data, bytes);
    table->bytes = bytes;
    return md_buffer_upload(sim, &table->device, data, bytes);
}

void md_table_free(MdSim *sim, MdTable *table) {
    md_buffer_free(sim, &table->device);
    free(table->sent);
}
