// The screen and the log file. Every rank may call these; only the one that opened them writes.
#ifndef MD_BASE_LOG_H
#define MD_BASE_LOG_H

#include "base/error.h"

#include <stdbool.h>

typedef enum { MD_SCREEN = 1, MD_LOG_FILE = 2, MD_SCREEN_AND_LOG = 3 } MdLogTarget;

// Makes this process the one that writes, with the screen on standard output and no log file.
void md_log_start(void);
// Sends one target to a file, or nowhere if the path is "none".
MdStatus md_log_open(MdLogTarget target, const char *path, bool append);
bool md_log_on_stdout(void);

void md_log_to(MdLogTarget targets, const char *format, ...) MD_PRINTF(2);
#define md_log(...) md_log_to(MD_SCREEN_AND_LOG, __VA_ARGS__)
// One line, without the word WARNING and without a newline.
void md_warn(const char *format, ...) MD_PRINTF(1);

// Reports any write that has failed so far.
MdStatus md_log_flush(void);

#endif
