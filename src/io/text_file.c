#include "io/text_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "comm/comm.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

bool md_text_file_take(MdArgs *args, bool *append) {
    bool appends = md_args_take(args, "append");
    if (!appends && !md_args_take(args, "file"))
        return false;
    *append = appends;
    return true;
}

MdStatus md_text_file_open(const MdSim *sim, MdTextFile *file, const char *path, bool append) {
    md_text_file_release(file);
    if (md_comm_rank(sim->comm) != 0 || sim->dry)
        return MD_OK;
    MD_TRY(md_text_set(&file->path, "%s", path));
    file->inherited = md_file_inherited(path) >= 0;
    file->stream = md_file_open_stream(path, append);
    return file->stream ? MD_OK : md_fail("Cannot open %s for writing: %s", path, strerror(errno));
}

void md_text_file_print(MdTextFile *file, const char *format, ...) {
    if (!file->stream)
        return;
    va_list values;
    va_start(values, format);
    vfprintf(file->stream, format, values);
    va_end(values);
}

static MdStatus cannot_write(const MdTextFile *file) {
    return md_fail("Cannot write %s: %s", file->path, strerror(errno));
}

MdStatus md_text_file_flush(MdTextFile *file) {
    return !file->stream || md_file_flush(file->stream) ? MD_OK : cannot_write(file);
}

static FILE *take_stream(MdTextFile *file) {
    FILE *stream = file->stream;
    if (file->ending)
        md_text_file_print(file, "%s", file->ending);
    file->stream = NULL;
    return stream;
}

MdStatus md_text_file_close(MdTextFile *file, bool sync) {
    FILE *stream = take_stream(file);
    if (!stream)
        return MD_OK;
    MdStatus status = (sync ? md_file_sync_stream(stream) : md_file_flush(stream)) ? MD_OK : cannot_write(file);
    return fclose(stream) == 0 ? status : cannot_write(file);
}

void md_text_file_release(MdTextFile *file) {
    FILE *stream = take_stream(file);
    if (stream)
        fclose(stream);
    free(file->path);
    *file = (MdTextFile){0};
}
