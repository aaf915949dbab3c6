// shell. As in LAMMPS, an action that fails is a warning.
#include "input/commands/shell.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "input/script.h"
#include "io/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const ACTIONS[MD_SHELL_PROGRAM] = {"cd", "mkdir", "mv", "rm", "rmdir", "putenv"};

MdStatus md_shell_parse(MdArgs *args, MdShellAction *action) {
    *action = MD_SHELL_PROGRAM;
    MdShellAction found = MD_SHELL_CD;
    while (found < MD_SHELL_PROGRAM && !md_args_take(args, ACTIONS[found]))
        found++;
    if (!md_args_more(args))
        return md_fail("shell: %s is missing", args->count ? "a name" : "the action");
    if (found == MD_SHELL_CD && args->count != 2)
        return md_fail("shell cd takes one directory");
    if (found == MD_SHELL_MV && args->count != 3)
        return md_fail("shell mv takes an old name and a new one");
    if (found == MD_SHELL_MKDIR || found == MD_SHELL_RM)
        md_args_take(args, found == MD_SHELL_RM ? "-f" : "-p");
    *action = found;
    return MD_OK;
}

void md_shell_warn(MdLog *log, const char *action, const char *name, int cause) {
    md_warn(log, "shell %s %s has failed: %s", action, name, strerror(cause));
}

// With its parents.
static MdStatus make_directory(MdLog *log, const char *path) {
    MD_SCOPED char *part = NULL;
    struct stat status;
    int cause = EEXIST;
    for (size_t end = 0; path[end] && cause == EEXIST;) {
        end += 1 + strcspn(path + end + 1, "/");
        MD_TRY(md_text_set(&part, "%.*s", (int)end, path));
        if (mkdir(part, 0777) != 0)
            cause = errno;
    }
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        md_shell_warn(log, "mkdir", path, cause);
    return MD_OK;
}

// These two give 0 or a value of errno.

static int copy_content(int from, int to, const struct stat *status) {
    ssize_t sent = 0;
    do
        sent = sendfile(to, from, NULL, 1 << 30);
    while (sent > 0);
    return sent == 0 && fchmod(to, status->st_mode & 0777) == 0 && fsync(to) == 0 ? 0 : errno;
}

// To another file system. `spare` is a template for mkostemp. Neither old file goes before the copy is on disk.
static int move_by_copy(const char *from, const char *to, char *spare) {
    struct stat status;
    if (lstat(from, &status) != 0 || !S_ISREG(status.st_mode))
        return EXDEV;
    int source = open(from, O_RDONLY | O_CLOEXEC), copy = source < 0 ? -1 : mkostemp(spare, O_CLOEXEC);
    int cause = copy < 0 ? errno : copy_content(source, copy, &status);
    if (source >= 0)
        close(source);
    if (copy < 0)
        return cause;
    if (close(copy) == 0 && !cause && rename(spare, to) == 0)
        return unlink(from) == 0 ? 0 : errno;
    cause = cause ? cause : errno;
    unlink(spare);
    return cause;
}

static MdStatus move_file(MdLog *log, const char *from, const char *to) {
    MD_SCOPED char *spare = NULL;
    MD_TRY(md_text_set(&spare, "%s.XXXXXX", to));
    int cause = rename(from, to) == 0 ? 0 : errno == EXDEV ? move_by_copy(from, to, spare) : errno;
    if (cause)
        md_shell_warn(log, "mv", from, cause);
    return MD_OK;
}

static MdStatus move_into(MdLog *log, const char *from, const char *folder) {
    MD_SCOPED char *name = NULL;
    MD_TRY(md_text_set(&name, "%s", from));
    for (size_t end = strlen(name); end > 1 && name[end - 1] == '/';)
        name[--end] = '\0';
    MD_TRY(md_text_set(&name, "%s/%s", folder, basename(name)));
    return move_file(log, from, name);
}

// As in LAMMPS, wildcards work only if the files go into a directory.
static MdStatus move(MdLog *log, const char *from, const char *to) {
    struct stat status;
    if (stat(to, &status) != 0 || !S_ISDIR(status.st_mode))
        return move_file(log, from, to);
    glob_t found;
    if (glob(from, GLOB_BRACE | GLOB_TILDE, NULL, &found) != 0)
        return move_into(log, from, to);
    MdStatus result = MD_OK;
    for (size_t k = 0; k < found.gl_pathc && result == MD_OK; k++)
        result = move_into(log, found.gl_pathv[k], to);
    globfree(&found);
    return result;
}

static MdStatus run_program(MdLog *log, const MdArgs *args) {
    MD_SCOPED char *line = NULL;
    MD_TRY(md_args_join(args, 0, &line));
    int outcome = system(line); // NOLINT(cert-env33-c): it is what the script asks for, and the user has allowed
    if (outcome == -1)
        md_shell_warn(log, args->word[0], "", errno);
    else if (outcome)
        md_warn(log, "shell %s has ended with %s %d", line, WIFEXITED(outcome) ? "the status" : "signal",
                WIFEXITED(outcome) ? WEXITSTATUS(outcome) : WTERMSIG(outcome));
    return MD_OK;
}

static MdStatus act_on_files(MdLog *log, const MdArgs *args, MdShellAction action) {
    if (action == MD_SHELL_PROGRAM)
        return run_program(log, args);
    if (action == MD_SHELL_MV)
        return move(log, args->word[1], args->word[2]);
    bool quiet = action == MD_SHELL_RM && args->next > 1; // after -f
    for (int k = args->next; k < args->count; k++)
        if (action == MD_SHELL_MKDIR)
            MD_TRY(make_directory(log, args->word[k]));
        else if ((action == MD_SHELL_RM ? unlink : rmdir)(args->word[k]) != 0 && !quiet)
            md_shell_warn(log, ACTIONS[action], args->word[k], errno);
    return MD_OK;
}

// NAME=VALUE, or NAME for an empty value.
static MdStatus set_environment(const char *setting, bool *failed) {
    MD_SCOPED char *name = NULL;
    const char *equals = strchrnul(setting, '=');
    MD_TRY(md_text_set(&name, "%.*s", (int)(equals - setting), setting));
    *failed = setenv(name, *equals ? equals + 1 : "", true) != 0;
    return MD_OK;
}

static MdStatus act_on_every_rank(const MdSim *sim, const MdArgs *args, MdShellAction action) {
    for (int k = args->next; k < args->count; k++) {
        bool failed = action == MD_SHELL_CD && chdir(args->word[k]) != 0;
        if (action == MD_SHELL_PUTENV)
            MD_TRY(set_environment(args->word[k], &failed));
        int64_t cause = failed ? errno : 0;
        MD_TRY(md_comm_reduce_long(sim->comm, &cause, 1, MD_COMM_MAX));
        if (cause)
            md_shell_warn(sim->log, ACTIONS[action], args->word[k], (int)cause);
    }
    return MD_OK;
}

MD_COMMAND(shell) {
    MdShellAction action = MD_SHELL_PROGRAM;
    MD_TRY(md_shell_parse(args, &action));
    if (action == MD_SHELL_PROGRAM && !script->allows_shell)
        return md_fail("shell: starting '%.100s' is not supported without --allow-shell. Without that option a script "
                       "may use cd, mkdir, mv, rm, rmdir and putenv",
                       args->word[0]);
    const MdPartition *partition = &sim->job->partition;
    if (action == MD_SHELL_PUTENV ? partition->in_process > 1 : action == MD_SHELL_CD && partition->shares_folder)
        return md_fail("shell %s would also affect the other partitions of this process. Start a rank for each",
                       ACTIONS[action]);
    MdArgs rest = *args;
    args->next = args->count;
    if (sim->dry)
        return MD_OK;
    MD_TRY(md_writer_finish(sim->writer));
    if (fflush(NULL) != 0)
        return md_fail("shell: cannot write out the open files first: %s", strerror(errno));
    if (action == MD_SHELL_CD || action == MD_SHELL_PUTENV)
        return act_on_every_rank(sim, &rest, action);
    MD_TRY(md_comm_agree(sim->comm));
    if (md_comm_rank(sim->comm) == 0)
        MD_TRY(act_on_files(sim->log, &rest, action));
    return md_comm_agree(sim->comm); // so that no rank goes on before it is done
}
