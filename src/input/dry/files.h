// What a real run would have done to the files by now. A dry pass changes none, and stays in its working directory.
#ifndef MD_INPUT_DRY_FILES_H
#define MD_INPUT_DRY_FILES_H

#include "base/args.h"
#include "base/log.h"

typedef enum {
    MD_FILE_AS_IS,   // a real run will find what is there now
    MD_FILE_SUSPECT, // the same, unless another program has changed it
    MD_FILE_UNKNOWN, // the script makes it, or it is a pipe that must be left for the real run
    MD_FILE_MISSING,
    MD_FILE_NEW_FOLDER
} MdFileState;

// Zero it to start.
typedef struct {
    char *folder; // the script's working directory; NULL while it is the true one
    struct MdFileChange *changes;
    int count;
    bool program_ran;
    bool lost; // the working directory is unknown
} MdDryFiles;

// Both take a command in which * stands for what is unknown. `sure` says that it will run.
MdStatus md_dry_files_note(MdDryFiles *files, const MdArgs *args);
MdStatus md_dry_files_note_shell(MdLog *log, MdDryFiles *files, const MdArgs *args, bool sure);
// Replaces *path, which is NULL or from the heap, by the absolute form of the name.
MdStatus md_dry_files_look(const MdDryFiles *files, const char *name, char **path, MdFileState *state);
// Whether any command so far may make a file with this absolute path.
bool md_dry_files_may_make(const MdDryFiles *files, const char *path);
void md_dry_files_free(MdDryFiles *files);

#endif
