// What the `shell` command shares with the dry pass, which follows it without acting.
#ifndef MD_INPUT_COMMANDS_SHELL_H
#define MD_INPUT_COMMANDS_SHELL_H

#include "base/args.h"
#include "base/log.h"

typedef enum {
    MD_SHELL_CD,
    MD_SHELL_MKDIR,
    MD_SHELL_MV,
    MD_SHELL_RM,
    MD_SHELL_RMDIR,
    MD_SHELL_PUTENV,
    MD_SHELL_PROGRAM
} MdShellAction;

// Takes the action and its option, but not the name of a program, and checks the number of words. After a failure the
// action is MD_SHELL_PROGRAM.
MdStatus md_shell_parse(MdArgs *args, MdShellAction *action);
// `cause` is a value of errno.
void md_shell_warn(MdLog *log, const char *action, const char *name, int cause);

#endif
