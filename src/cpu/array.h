// The back end's own memory. It only grows, so that rebuilds soon allocate nothing.
#ifndef MD_CPU_ARRAY_H
#define MD_CPU_ARRAY_H

#include "backend.h"

typedef struct {
    void *data;
    size_t bytes;
} MdCpuArray;

// Keeps the content.
MdStatus md_cpu_reserve(MdBackend *b, MdCpuArray *array, size_t bytes);

#endif
