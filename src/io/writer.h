// The writer thread, which formats and writes dumps and averages while the run goes on. Jobs run in order and never
// communicate. After one has failed, the rest are dropped until a call below has handed the error to the main thread.
#ifndef MD_IO_WRITER_H
#define MD_IO_WRITER_H

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct MdWriterJob MdWriterJob;

struct MdWriterJob {
    MdWriterJob *next;
    size_t bytes; // of memory that it holds
    MdStatus (*run)(MdWriterJob *job);
    void (*release)(MdWriterJob *job); // frees it, run or not
};

typedef struct MdWriter {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread; // from the first job until md_writer_finish
    bool started, ending;
    MdWriterJob *first, *last;
    size_t held_bytes;
    uint64_t submitted, done;
    MdError error;
    double waited; // seconds for which the main thread has stood still for output, in this run
} MdWriter;

#define MD_IDLE_WRITER ((MdWriter){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

// Takes the job, also on failure. It waits while earlier jobs hold too much memory.
MdStatus md_writer_submit(MdWriter *writer, MdWriterJob *job, uint64_t *ticket);
// Waits until the job with this ticket is over; 0 is no job.
MdStatus md_writer_wait_for(MdWriter *writer, uint64_t ticket);
// How many jobs are over, which are those with tickets up to that number.
uint64_t md_writer_done(MdWriter *writer);
// Waits for all jobs, and ends the thread.
MdStatus md_writer_finish(MdWriter *writer);

#endif
