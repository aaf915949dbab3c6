#include "base/log.h"

#include "base/file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void md_log_start(MdLog *log) {
    log->writes = true;
    log->streams[MD_SCREEN] = stdout;
}

static MdStatus cannot_write(MdLogTarget target) {
    return md_fail("Cannot write the %s: %s", target == MD_SCREEN ? "screen output" : "log file", strerror(errno));
}

static MdStatus close_target(MdLog *log, MdLogTarget target) {
    FILE *stream = log->streams[target];
    log->streams[target] = NULL;
    if (!stream || stream == stdout)
        return MD_OK;
    MdStatus status = md_file_sync_stream(stream) ? MD_OK : cannot_write(target);
    return fclose(stream) == 0 ? status : cannot_write(target);
}

MdStatus md_log_open(MdLog *log, MdLogTarget target, const char *path, bool append) {
    if (!log->writes)
        return MD_OK;
    MD_TRY(md_log_flush(log));
    FILE *stream = NULL;
    if (strcmp(path, "none") != 0 &&
        !(stream = md_file_inherited(path) == STDOUT_FILENO ? stdout : md_file_open_stream(path, append)))
        return md_fail("Cannot open %s for writing: %s", path, strerror(errno));
    MdStatus status = close_target(log, target);
    log->streams[target] = stream;
    return status;
}

bool md_log_on_stdout(const MdLog *log) {
    return log->streams[MD_SCREEN] == stdout;
}

bool md_log_has_terminal(const MdLog *log) {
    return log->writes && isatty(STDERR_FILENO);
}

void md_log_status(MdLog *log, const char *text) {
    // The writer thread gives warnings too.
    if (__atomic_exchange_n(&log->shows_status, text[0] != '\0', __ATOMIC_RELAXED) || text[0])
        fprintf(stderr, "\r%s\033[K", text);
}

void md_log_to(MdLog *log, MdLogTarget targets, const char *format, ...) {
    md_log_status(log, "");
    if (targets == MD_SCREEN_AND_LOG && log->streams[MD_SCREEN] == log->streams[MD_LOG_FILE])
        targets = MD_SCREEN;
    for (unsigned target = MD_SCREEN; target <= MD_LOG_FILE; target++) {
        if (!(targets & target) || !log->streams[target])
            continue;
        va_list values;
        va_start(values, format);
        vfprintf(log->streams[target], format, values);
        va_end(values);
    }
}

__attribute__((format(printf, 3, 0))) static void remark(MdLog *log, const char *start, const char *format,
                                                         va_list values) {
    char text[MD_ERROR_LENGTH], *end = stpcpy(text, start);
    vsnprintf(end, sizeof text - strlen(start), format, values);
    if (log->hear && log->hear(log->listener, text) != MD_OK)
        log->heard = MD_ERROR;
    md_log(log, "%s\n", text);
}

void md_warn(MdLog *log, const char *format, ...) {
    va_list values;
    va_start(values, format);
    remark(log, "WARNING: ", format, values);
    va_end(values);
}

void md_note(MdLog *log, const char *format, ...) {
    va_list values;
    va_start(values, format);
    remark(log, "", format, values);
    va_end(values);
}

MdStatus md_log_flush(MdLog *log) {
    for (MdLogTarget target = MD_SCREEN; target <= MD_LOG_FILE; target++)
        if (log->streams[target] && !md_file_flush(log->streams[target]))
            return cannot_write(target);
    return MD_OK;
}

MdStatus md_log_sync(MdLog *log) {
    for (MdLogTarget target = MD_SCREEN; target <= MD_LOG_FILE; target++)
        if (log->streams[target] && !md_file_sync_stream(log->streams[target]))
            return cannot_write(target);
    return MD_OK;
}

MdStatus md_log_close(MdLog *log) {
    MD_TRY(close_target(log, MD_SCREEN));
    return close_target(log, MD_LOG_FILE);
}

void md_log_release(MdLog *log) {
    for (MdLogTarget target = MD_SCREEN; target <= MD_LOG_FILE; target++)
        if (log->streams[target] && log->streams[target] != stdout)
            fclose(log->streams[target]);
    *log = (MdLog){0};
}

void md_log_forgive(MdLog *log) {
    for (MdLogTarget target = MD_SCREEN; target <= MD_LOG_FILE; target++)
        if (log->streams[target])
            clearerr(log->streams[target]);
}
