#include "input/dry/files.h"

#include "base/memory.h"
#include "base/names.h"
#include "input/commands/shell.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

// Steps and ranks in the names of outputs, and what `shell mv` expands.
static const char WILD[] = "*%?[]{}";

typedef struct MdFileChange {
    char *path; // absolute, and perhaps with wild characters
    MdFileState state;
    bool is_wild;
} MdFileChange;

// ---- Paths

// Follows the links among the parts that exist.
static MdStatus make_absolute(const MdDryFiles *files, const char *name, char **path) {
    MD_SCOPED char *parts = NULL, *here = realpath(".", NULL);
    MD_TRY(md_text_set(&parts, "%s", name));
    MD_TRY(md_text_set(path, "%s", name[0] == '/' ? "" : files->folder ? files->folder : here ? here : "."));
    char *rest = NULL;
    for (char *part = strtok_r(parts, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        char *slash = strrchr(*path, '/');
        if (strcmp(part, "..") == 0 && slash)
            *slash = '\0';
        else if (strcmp(part, ".") != 0)
            MD_TRY(md_text_set(path, "%s/%s", strcmp(*path, "/") == 0 ? "" : *path, part));
        MD_SCOPED char *real = realpath(*path, NULL);
        if (real)
            MD_TRY(md_text_set(path, "%s", real));
    }
    return **path ? MD_OK : md_text_set(path, "/");
}

static bool is_wild(const char *path) {
    return strpbrk(path, WILD) != NULL;
}

// Whether one file may fit both. All from the first wild character to the last stands for any text.
static bool may_coincide(const char *a, const char *b) {
    size_t k = 0, i = strlen(a), j = strlen(b);
    while (a[k] && a[k] == b[k] && !strchr(WILD, a[k]))
        k++;
    if (!(a[k] && strchr(WILD, a[k])) && !(b[k] && strchr(WILD, b[k])))
        return a[k] == b[k];
    for (; i > k && j > k && a[i - 1] == b[j - 1] && !strchr(WILD, a[i - 1]); j--)
        i--;
    return (i > k && strchr(WILD, a[i - 1])) || (j > k && strchr(WILD, b[j - 1]));
}

static bool is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

// ---- Looking

static bool matches_a_file(const char *path) {
    MD_SCOPED char *pattern = strdup(path);
    glob_t found;
    for (char *mark = pattern; mark && (mark = strchr(mark, '%'));)
        *mark = '*';
    if (!pattern || glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) != 0)
        return !pattern;
    globfree(&found);
    return true;
}

static MdFileState state_of(const MdDryFiles *files, const char *path) {
    if (files->lost)
        return MD_FILE_UNKNOWN;
    bool wild = is_wild(path);
    for (int k = files->count - 1; k >= 0; k--) {
        const MdFileChange *change = &files->changes[k];
        bool applies = change->state == MD_FILE_MISSING      ? is_within(path, change->path)
                       : change->state == MD_FILE_NEW_FOLDER ? is_within(change->path, path)
                       : wild || change->is_wild             ? may_coincide(change->path, path)
                                                             : strcmp(change->path, path) == 0;
        if (applies)
            return change->state == MD_FILE_MISSING && files->program_ran ? MD_FILE_UNKNOWN : change->state;
    }
    struct stat status = {.st_mode = S_IFREG};
    bool missing = stat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
    if (missing && !(wild && matches_a_file(path)))
        return files->program_ran ? MD_FILE_UNKNOWN : MD_FILE_MISSING;
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return MD_FILE_UNKNOWN;
    return files->program_ran ? MD_FILE_SUSPECT : MD_FILE_AS_IS;
}

MdStatus md_dry_files_look(const MdDryFiles *files, const char *name, char **path, MdFileState *state) {
    MD_TRY(make_absolute(files, name, path));
    *state = state_of(files, *path);
    // A pipe such as /dev/fd/63 is behind a link that names no path.
    if (*state == MD_FILE_MISSING && md_name_matches("/dev/* /proc/*", name))
        *state = MD_FILE_UNKNOWN;
    return MD_OK;
}

bool md_dry_files_may_make(const MdDryFiles *files, const char *path) {
    for (int k = 0; k < files->count; k++)
        if (files->changes[k].state == MD_FILE_UNKNOWN && may_coincide(files->changes[k].path, path))
            return true;
    return files->lost || files->program_ran;
}

// ---- Commands that write

static MdStatus add_change(MdDryFiles *files, const char *name, const char *ending, MdFileState state) {
    MD_SCOPED char *path = NULL;
    MD_TRY(make_absolute(files, name, &path));
    MD_TRY(MD_RESIZE(files->changes, files->count + 1));
    files->changes[files->count] = (MdFileChange){NULL, state};
    MD_TRY(md_text_set(&files->changes[files->count].path, "%s%s", path, ending));
    files->changes[files->count].is_wild = is_wild(files->changes[files->count].path);
    files->count++;
    return MD_OK;
}

// Whether a command writes the file that one of its words names.
static bool writes(const MdArgs *args, int k) {
    static const char *const by_position[] = {
        "write_data write_coeff write_restart log", "restart", "restart write_dump", "", "dump", "", "pair_write"};
    if (k < MD_COUNT(by_position) && md_name_matches(by_position[k], args->command))
        return true;
    if (strcmp(args->command, "labelmap") == 0)
        return k == 1 && strcmp(args->word[0], "write") == 0;
    return k > 0 && md_name_matches("file append", args->word[k - 1]) &&
           md_name_matches("print fix fix_modify", args->command);
}

MdStatus md_dry_files_note(MdDryFiles *files, const MdArgs *args) {
    const char *ending = strcmp(args->command, "restart") == 0 ? "*" : ""; // it may add the step
    for (int k = 0; k < args->count; k++)
        if (writes(args, k))
            MD_TRY(add_change(files, args->word[k], ending, MD_FILE_UNKNOWN));
    return MD_OK;
}

// ---- shell

typedef struct {
    MdFileState state;
    bool is_folder; // for sure
    bool is_plain;  // the name has no wild character and is no link, so its path stands for it alone
} Entry;

static MdStatus look_at(const MdDryFiles *files, const char *name, Entry *entry) {
    MD_SCOPED char *path = NULL, *unfollowed = NULL;
    struct stat status;
    MD_TRY(md_dry_files_look(files, name, &path, &entry->state));
    entry->is_folder = entry->state == MD_FILE_NEW_FOLDER ||
                       (entry->state <= MD_FILE_SUSPECT && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
    MD_TRY(md_text_set(&unfollowed, "%s/%s", name[0] == '/' ? "" : files->folder ? files->folder : ".", name));
    entry->is_plain = !is_wild(name) && !(lstat(unfollowed, &status) == 0 && S_ISLNK(status.st_mode));
    return MD_OK;
}

static MdStatus enter(MdDryFiles *files, const char *name, const Entry *entry, bool sure) {
    MD_SCOPED char *path = NULL;
    files->lost |= !sure || is_wild(name) || entry->state == MD_FILE_UNKNOWN;
    if (files->lost || !entry->is_folder)
        return MD_OK;
    MD_TRY(make_absolute(files, name, &path));
    return md_text_set(&files->folder, "%s", path);
}

static MdStatus move(MdDryFiles *files, const char *from, const char *to, const Entry *source, bool sure) {
    MD_SCOPED char *name = NULL, *above = NULL;
    Entry target, parent;
    MD_TRY(look_at(files, to, &target));
    MD_TRY(md_text_set(&above, "%s/..", to));
    MD_TRY(look_at(files, above, &parent));
    const char *slash = strrchr(from, '/');
    MD_TRY(target.is_folder ? md_text_set(&name, "%s/%s", to, slash ? slash + 1 : from) : md_text_set(&name, "%s", to));
    // If the move may fail, or not happen, the file may be in either place.
    bool leaves = sure && source->is_plain && parent.is_folder && !is_wild(to);
    MD_TRY(add_change(files, from, "", leaves ? MD_FILE_MISSING : MD_FILE_UNKNOWN));
    MD_TRY(add_change(files, name, "", MD_FILE_UNKNOWN));
    return add_change(files, name, "/*", MD_FILE_UNKNOWN);
}

// For one of the names after the action.
static MdStatus follow(MdLog *log, MdDryFiles *files, const MdArgs *args, MdShellAction action, const char *name,
                       bool sure) {
    Entry entry;
    MD_TRY(look_at(files, name, &entry));
    bool missing = entry.state == MD_FILE_MISSING, quiet = action == MD_SHELL_RM && strcmp(args->word[1], "-f") == 0;
    if (missing && sure && !is_wild(name) && action != MD_SHELL_MKDIR && !quiet)
        md_shell_warn(log, args->word[0], name, ENOENT);
    switch (action) {
    case MD_SHELL_CD:
        return enter(files, name, &entry, sure);
    case MD_SHELL_MKDIR:
        if (entry.is_folder)
            return MD_OK;
        return add_change(files, name, "", sure && !is_wild(name) ? MD_FILE_NEW_FOLDER : MD_FILE_UNKNOWN);
    case MD_SHELL_MV:
        return missing && name[0] != '~' ? MD_OK : move(files, name, args->word[2], &entry, sure);
    case MD_SHELL_RM:
        return sure && entry.is_plain && !entry.is_folder ? add_change(files, name, "", MD_FILE_MISSING) : MD_OK;
    default: // rmdir leaves a folder that is not empty
        return missing ? MD_OK : add_change(files, name, "", MD_FILE_UNKNOWN);
    }
}

MdStatus md_dry_files_note_shell(MdLog *log, MdDryFiles *files, const MdArgs *args, bool sure) {
    MdArgs own = *args;
    MdShellAction action = MD_SHELL_PROGRAM;
    own.next = 0;
    if (md_shell_parse(&own, &action) != MD_OK)
        md_error_clear(); // the command has said so, or a word that is unknown stands for several
    files->program_ran |= action == MD_SHELL_PROGRAM;
    if (action == MD_SHELL_PROGRAM || action == MD_SHELL_PUTENV)
        return MD_OK;
    for (int k = own.next; k < (action == MD_SHELL_MV ? 2 : own.count); k++)
        MD_TRY(follow(log, files, args, action, args->word[k], sure));
    return MD_OK;
}

void md_dry_files_free(MdDryFiles *files) {
    for (int k = 0; k < files->count; k++)
        free(files->changes[k].path);
    free(files->changes);
    free(files->folder);
}
