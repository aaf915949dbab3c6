#include "base/log.h"

#include "base/file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool writes, shows_status;
static MdLogListener *muted;
static FILE *streams[MD_LOG_FILE + 1];

void md_log_start(void) {
    writes = true;
    streams[MD_SCREEN] = stdout;
}

static MdStatus cannot_write(MdLogTarget target) {
    return md_fail("Cannot write the %s: %s", target == MD_SCREEN ? "screen output" : "log file", strerror(errno));
}

static MdStatus close_target(MdLogTarget target) {
    FILE *stream = streams[target];
    streams[target] = NULL;
    if (!stream || stream == stdout)
        return MD_OK;
    MdStatus status = md_file_sync_stream(stream) ? MD_OK : cannot_write(target);
    return fclose(stream) == 0 ? status : cannot_write(target);
}

MdStatus md_log_open(MdLogTarget target, const char *path, bool append) {
    if (!writes)
        return MD_OK;
    MD_TRY(md_log_flush());
    FILE *stream = NULL;
    if (strcmp(path, "none") != 0 &&
        !(stream = md_file_inherited(path) == STDOUT_FILENO ? stdout : md_file_open_stream(path, append)))
        return md_fail("Cannot open %s for writing: %s", path, strerror(errno));
    MdStatus status = close_target(target);
    streams[target] = stream;
    return status;
}

bool md_log_on_stdout(void) {
    return streams[MD_SCREEN] == stdout;
}

bool md_log_has_terminal(void) {
    return writes && isatty(STDERR_FILENO);
}

void md_log_status(const char *text) {
    if (shows_status || text[0])
        fprintf(stderr, "\r%s\033[K", text);
    shows_status = text[0] != '\0';
}

void md_log_mute(MdLogListener *listener) {
    muted = listener;
}

void md_log_to(MdLogTarget targets, const char *format, ...) {
    md_log_status("");
    if (targets == MD_SCREEN_AND_LOG && streams[MD_SCREEN] == streams[MD_LOG_FILE])
        targets = MD_SCREEN;
    for (unsigned target = MD_SCREEN; target <= MD_LOG_FILE && !muted; target++) {
        if (!(targets & target) || !streams[target])
            continue;
        va_list values;
        va_start(values, format);
        vfprintf(streams[target], format, values);
        va_end(values);
    }
}

__attribute__((format(printf, 2, 0))) static void remark(const char *start, const char *format, va_list values) {
    char text[MD_ERROR_LENGTH], *end = stpcpy(text, start);
    vsnprintf(end, sizeof text - strlen(start), format, values);
    if (muted && muted->hear(muted->context, text) != MD_OK)
        muted->status = MD_ERROR;
    md_log("%s\n", text);
}

void md_warn(const char *format, ...) {
    va_list values;
    va_start(values, format);
    remark("WARNING: ", format, values);
    va_end(values);
}

void md_note(const char *format, ...) {
    va_list values;
    va_start(values, format);
    remark("", format, values);
    va_end(values);
}

MdStatus md_log_flush(void) {
    for (MdLogTarget target = MD_SCREEN; target <= MD_LOG_FILE; target++)
        if (streams[target] && !md_file_flush(streams[target]))
            return cannot_write(target);
    return MD_OK;
}

MdStatus md_log_sync(void) {
    for (MdLogTarget target = MD_SCREEN; target <= MD_LOG_FILE; target++)
        if (streams[target] && !md_file_sync_stream(streams[target]))
            return cannot_write(target);
    return MD_OK;
}

MdStatus md_log_close(void) {
    MD_TRY(close_target(MD_SCREEN));
    return close_target(MD_LOG_FILE);
}
