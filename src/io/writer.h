// The writer thread, which formats and writes dumps and averages while the run goes on. Jobs run in order and never
// communicate. After one has failed, the rest are dropped until a call below has handed the error to the main thread.
#ifndef MD_IO_WRITER_H
#define MD_IO_WRITER_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct MdWriterJob MdWriterJob;

struct MdWriterJob {
    MdWriterJob *next;
    size_t bytes; // of memory that it holds
    MdStatus (*run)(MdWriterJob *job);
    void (*release)(MdWriterJob *job); // frees it, run or not
};

// Takes the job, also on failure. It waits while earlier jobs hold too much memory.
MdStatus md_writer_submit(MdWriterJob *job, uint64_t *ticket);
// Waits until the job with this ticket is over; 0 is no job.
MdStatus md_writer_wait_for(uint64_t ticket);
// Waits for all jobs, and ends the thread.
MdStatus md_writer_finish(void);

#endif
