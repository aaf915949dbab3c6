// The screen and the log file. Every rank may call these; only the one that opened them writes.
#ifndef MD_BASE_LOG_H
#define MD_BASE_LOG_H

#include "base/error.h"

#include <stdbool.h>

typedef enum { MD_NOWHERE, MD_SCREEN, MD_LOG_FILE, MD_SCREEN_AND_LOG } MdLogTarget;
#define MD_LOG_TARGETS "none screen log both"

// Makes this process the one that writes, with the screen on standard output and no log file.
void md_log_start(void);
// Sends one target to a file, or nowhere if the path is "none".
MdStatus md_log_open(MdLogTarget target, const char *path, bool append);
bool md_log_on_stdout(void);

void md_log_to(MdLogTarget targets, const char *format, ...) MD_PRINTF(2);
#define md_log(...) md_log_to(MD_SCREEN_AND_LOG, __VA_ARGS__)
// One line, without the word WARNING and without a newline.
void md_warn(const char *format, ...) MD_PRINTF(1);
// The same for what is no mistake, but which --check shows too.
void md_note(const char *format, ...) MD_PRINTF(1);

// Whether this process writes, and standard error is a terminal.
bool md_log_has_terminal(void);
// Shows one line there until the next output, or until it is called with "".
void md_log_status(const char *text);
typedef struct {
    MdStatus (*hear)(void *context, const char *line);
    void *context;
    MdStatus status; // of all calls so far
} MdLogListener;
// Drops all output, and hands warnings and notes to the listener, until it is called with NULL.
void md_log_mute(MdLogListener *listener);

// Reports any write that has failed so far.
MdStatus md_log_flush(void);
// Also those that the file system has not told of yet.
MdStatus md_log_sync(void);
MdStatus md_log_close(void);

#endif
