// The screen and the log file. Every rank may call these; only the one that opened them writes.
#ifndef MD_BASE_LOG_H
#define MD_BASE_LOG_H

#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum { MD_NOWHERE, MD_SCREEN, MD_LOG_FILE, MD_SCREEN_AND_LOG } MdLogTarget;
#define MD_LOG_TARGETS "none screen log both"

// Zeroed, it writes nothing.
typedef struct MdLog {
    bool writes, shows_status;
    FILE *streams[MD_LOG_FILE + 1];
    MdStatus (*hear)(void *listener, const char *line); // gets each warning and note; may be NULL
    void *listener;
    MdStatus heard; // of all its calls so far
} MdLog;

// Makes this rank the one that writes, with the screen on standard output and no log file.
void md_log_start(MdLog *log);
// Sends one target to a file, or nowhere if the path is "none".
MdStatus md_log_open(MdLog *log, MdLogTarget target, const char *path, bool append);
bool md_log_on_stdout(const MdLog *log);

void md_log_to(MdLog *log, MdLogTarget targets, const char *format, ...) MD_PRINTF(3);
#define md_log(log, ...) md_log_to(log, MD_SCREEN_AND_LOG, __VA_ARGS__)
// One line, without the word WARNING and without a newline.
void md_warn(MdLog *log, const char *format, ...) MD_PRINTF(2);
// The same for what is no mistake, but which --check shows too.
void md_note(MdLog *log, const char *format, ...) MD_PRINTF(2);

// Whether this rank writes, and standard error is a terminal.
bool md_log_has_terminal(const MdLog *log);
// Shows one line there until the next output, or until it is called with "".
void md_log_status(MdLog *log, const char *text);

// Reports any write that has failed so far.
MdStatus md_log_flush(MdLog *log);
// Also those that the file system has not told of yet.
MdStatus md_log_sync(MdLog *log);
MdStatus md_log_close(MdLog *log);
// Closes what is still open, with no report.
void md_log_release(MdLog *log);
// Forgets the writes that have failed, once they are reported.
void md_log_forgive(MdLog *log);

#endif
