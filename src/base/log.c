#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool writes, muted, shows_status;
static FILE *streams[MD_LOG_FILE + 1];

void md_log_start(void) {
    writes = true;
    streams[MD_SCREEN] = stdout;
}

MdStatus md_log_open(MdLogTarget target, const char *path, bool append) {
    if (!writes)
        return MD_OK;
    MD_TRY(md_log_flush());
    FILE *stream = NULL;
    if (strcmp(path, "none") != 0 && !(stream = fopen(path, append ? "a" : "w")))
        return md_fail("Cannot open %s for writing: %s", path, strerror(errno));
    FILE *old = streams[target];
    streams[target] = stream;
    if (old && old != stdout && fclose(old) != 0)
        return md_fail("Cannot close the log: %s", strerror(errno));
    return MD_OK;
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

void md_log_mute(bool mute) {
    muted = mute;
}

void md_log_to(MdLogTarget targets, const char *format, ...) {
    md_log_status("");
    for (unsigned target = MD_SCREEN; target <= MD_LOG_FILE && !muted; target++) {
        if (!(targets & target) || !streams[target])
            continue;
        va_list values;
        va_start(values, format);
        vfprintf(streams[target], format, values);
        va_end(values);
    }
}

void md_warn(const char *format, ...) {
    char text[MD_ERROR_LENGTH];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    md_log("WARNING: %s\n", text);
}

MdStatus md_log_flush(void) {
    for (int target = MD_SCREEN; target <= MD_LOG_FILE; target++)
        if (streams[target] && (fflush(streams[target]) != 0 || ferror(streams[target])))
            return md_fail("Cannot write the %s: %s", target == MD_SCREEN ? "screen output" : "log file",
                           strerror(errno));
    return MD_OK;
}
