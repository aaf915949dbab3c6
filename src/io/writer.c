#include "io/writer.h"

#include "base/clock.h"
#include "base/locale.h"

#include <signal.h>
#include <string.h>

enum { MOST_HELD_BYTES = 128 << 20, MOST_JOBS = 256 };

// Called with the lock held, which it gives up while the job runs.
static void run_first_job(MdWriter *writer) {
    MdWriterJob *job = writer->first;
    size_t bytes = job->bytes;
    bool dropped = writer->error.message[0];
    writer->first = job->next;
    pthread_mutex_unlock(&writer->lock);
    MdStatus status = dropped ? MD_OK : job->run(job);
    job->release(job);
    pthread_mutex_lock(&writer->lock);
    if (status != MD_OK)
        writer->error = *md_error();
    md_error_clear();
    writer->held_bytes -= bytes;
    writer->done++;
    pthread_cond_broadcast(&writer->changed);
}

static void *work(void *context) {
    MD_IN_C_LOCALE;
    MdWriter *writer = context;
    // Signals are for the threads of the caller.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_mutex_lock(&writer->lock);
    while (writer->first || !writer->ending) {
        if (writer->first)
            run_first_job(writer);
        else
            pthread_cond_wait(&writer->changed, &writer->lock);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static MdStatus start(MdWriter *writer) {
    int failure = writer->started ? 0 : pthread_create(&writer->thread, NULL, work, writer);
    if (failure)
        return md_fail("Cannot start the thread that writes output: %s", strerror(failure));
    writer->started = true;
    return MD_OK;
}

// On the main thread, with the lock held.
static void wait_for_change(MdWriter *writer) {
    double began = md_clock();
    pthread_cond_wait(&writer->changed, &writer->lock);
    writer->waited += md_clock() - began;
}

MdStatus md_writer_submit(MdWriter *writer, MdWriterJob *job, uint64_t *ticket) {
    if (start(writer) != MD_OK) {
        job->release(job);
        return MD_ERROR;
    }
    pthread_mutex_lock(&writer->lock);
    while (writer->held_bytes > MOST_HELD_BYTES || writer->submitted - writer->done >= MOST_JOBS)
        wait_for_change(writer);
    job->next = NULL;
    *(writer->first ? &writer->last->next : &writer->first) = job;
    writer->last = job;
    writer->held_bytes += job->bytes;
    *ticket = ++writer->submitted;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return md_writer_wait_for(writer, 0);
}

MdStatus md_writer_wait_for(MdWriter *writer, uint64_t ticket) {
    pthread_mutex_lock(&writer->lock);
    while (writer->done < (writer->error.message[0] ? writer->submitted : ticket))
        wait_for_change(writer);
    MdStatus status = writer->error.message[0] ? md_fail("%s", writer->error.message) : MD_OK;
    writer->error.message[0] = '\0';
    pthread_mutex_unlock(&writer->lock);
    return status;
}

uint64_t md_writer_done(MdWriter *writer) {
    pthread_mutex_lock(&writer->lock);
    uint64_t done = writer->done;
    pthread_mutex_unlock(&writer->lock);
    return done;
}

MdStatus md_writer_finish(MdWriter *writer) {
    if (!writer->started)
        return MD_OK;
    pthread_mutex_lock(&writer->lock);
    writer->ending = true;
    pthread_cond_broadcast(&writer->changed);
    while (writer->done < writer->submitted)
        wait_for_change(writer);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    writer->started = writer->ending = false;
    return md_writer_wait_for(writer, 0);
}
