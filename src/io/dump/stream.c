#include "io/dump/stream.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 18, DEFAULT_LEVEL = 6 };

// * stands for the step, and % for the rank that writes.
static MdStatus set_path(MdDumpStream *file, const MdDump *dump, int64_t step) {
    const char *name = dump->path, *star = strchr(name, '*');
    MD_TRY(star ? md_text_set(&file->path, "%.*s%0*" PRId64 "%s", (int)(star - name), name, file->pad, step, star + 1)
                : md_text_set(&file->path, "%s", name));
    char *rank = strchr(file->path, '%');
    if (rank)
        *rank = '0';
    return MD_OK;
}

MdStatus md_dump_stream_open(MdDumpStream *file, const MdDump *dump, int64_t step) {
    if (file->gz)
        return MD_OK;
    MD_TRY(set_path(file, dump, step));
    char mode[] = "wT"; // T is zlib's word for no compression
    if (fnmatch("*.gz", file->path, 0) == 0)
        mode[1] = (char)('0' + (dump->compression < 0 ? DEFAULT_LEVEL : dump->compression));
    file->inherited = md_file_inherited(file->path) >= 0;
    if (dump->append && !file->inherited)
        MD_TRY(md_text_dump_repair(dump->log, file->path, file->framing));
    file->descriptor = md_file_open(file->path, O_WRONLY | O_CREAT | (dump->append ? O_APPEND : O_TRUNC));
    if (file->descriptor < 0)
        return md_fail("Cannot open the dump file %s: %s", file->path, strerror(errno));
    file->frames = 0;
    file->whole = lseek(file->descriptor, 0, SEEK_END);
    if (!(file->gz = gzdopen(file->descriptor, mode))) {
        close(file->descriptor);
        return md_fail("Out of host memory: cannot open the dump file %s", file->path);
    }
    gzbuffer(file->gz, BUFFER_BYTES);
    return MD_OK;
}

MdStatus md_dump_stream_begin_frame(MdDumpStream *file, const MdDump *dump, int64_t step) {
    MD_TRY(md_dump_stream_open(file, dump, step));
    file->in_frame = true;
    return MD_OK;
}

static MdStatus remove_oldest(MdDumpStream *file, const MdDump *dump, int64_t step) {
    MD_TRY(MD_RESIZE(file->kept_steps, file->kept + 1));
    file->kept_steps[file->kept++] = step;
    while (file->kept > file->keep) {
        MD_TRY(set_path(file, dump, file->kept_steps[0]));
        memmove(file->kept_steps, file->kept_steps + 1, (size_t)--file->kept * sizeof(int64_t));
        if (unlink(file->path) != 0 && errno != ENOENT)
            return md_fail("Cannot remove the old dump file %s: %s", file->path, strerror(errno));
    }
    return MD_OK;
}

static MdStatus write_failure(const MdDumpStream *file, int64_t step, const char *cause) {
    return md_fail("Cannot write step %" PRId64 " to the dump file %s: %s", step, file->path, cause);
}

MdStatus md_dump_stream_close(MdDumpStream *file) {
    if (!file->gz)
        return MD_OK;
    int failure = md_file_sync(file->descriptor) ? 0 : errno;
    if (gzclose(file->gz) != Z_OK && !failure)
        failure = errno ? errno : EIO;
    file->gz = NULL;
    return failure ? md_fail("Cannot write the dump file %s: %s", file->path, strerror(failure)) : MD_OK;
}

MdStatus md_dump_stream_end_frame(MdDumpStream *file, const MdDump *dump, int64_t step) {
    // Each frame is a gzip member of its own, so the file is whole after every frame.
    if (gzflush(file->gz, Z_FINISH) != Z_OK) {
        const char *message = gzerror(file->gz, &(int){0}), *after_name = strstr(message, ": ");
        return write_failure(file, step, after_name ? after_name + 2 : message);
    }
    file->in_frame = false;
    file->frames++;
    file->whole = lseek(file->descriptor, 0, SEEK_CUR);
    if (!strchr(dump->path, '*'))
        return MD_OK;
    MD_TRY(md_dump_stream_close(file));
    return file->keep > 0 ? remove_oldest(file, dump, step) : MD_OK;
}

void md_dump_stream_free(MdDumpStream *file) {
    if (file->gz)
        gzclose(file->gz);
    if (file->in_frame && !file->inherited && truncate(file->path, file->whole) != 0)
        md_error_set("Cannot cut the unfinished frame off %s: %s", file->path, strerror(errno));
    free(file->kept_steps);
    free(file->path);
}
