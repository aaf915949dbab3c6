#include "io/dump/stream.h"

#include "base/file.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// * stands for the step, and % for the shard.
static MdStatus set_path(MdDumpStream *file, const MdDump *dump, int64_t step) {
    MD_SCOPED char *name = NULL;
    MD_TRY(md_shard_path(&name, dump->path, dump->shard));
    const char *star = strchr(name, '*');
    return star ? md_text_set(&file->path, "%.*s%0*" PRId64 "%s", (int)(star - name), name, file->pad, step, star + 1)
                : md_text_set(&file->path, "%s", name);
}

static int level_of(const MdDumpStream *file, const MdDump *dump) {
    if (fnmatch("*.gz", file->path, 0) != 0)
        return MD_SINK_PLAIN;
    return dump->compression < 0 ? MD_SINK_USUAL_LEVEL : dump->compression;
}

MdStatus md_dump_stream_open(MdDumpStream *file, const MdDump *dump, int64_t step) {
    if (file->sink)
        return MD_OK;
    MD_TRY(set_path(file, dump, step));
    file->inherited = md_file_inherited(file->path) >= 0;
    struct stat old = {0};
    if (dump->append && !file->inherited && stat(file->path, &old) == 0)
        MD_TRY(md_dump_repair(dump->log, file->path, file->framing));
    file->descriptor = md_file_open(file->path, O_WRONLY | O_CREAT | (dump->append ? O_APPEND : O_TRUNC));
    if (file->descriptor < 0)
        return md_fail("Cannot open the dump file %s: %s", file->path, strerror(errno));
    file->frames = 0;
    file->whole = lseek(file->descriptor, 0, SEEK_END);
    file->was_cut = file->whole < old.st_size;
    if (md_sink_new(file->descriptor, level_of(file, dump), &file->sink) == MD_OK)
        return MD_OK;
    close(file->descriptor);
    return md_fail_within("Cannot open the dump file %s", file->path);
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

static MdStatus cannot_write(const MdDumpStream *file, int64_t step) {
    return md_fail_within("Cannot write step %" PRId64 " to the dump file %s", step, file->path);
}

MdStatus md_dump_stream_write(MdDumpStream *file, const MdSinkLines *lines, int64_t step) {
    return md_sink_write_lines(file->sink, lines, file->threads) == MD_OK ? MD_OK : cannot_write(file, step);
}

// Gives what `close` does.
static int release(MdDumpStream *file) {
    md_sink_free(file->sink);
    file->sink = NULL;
    return close(file->descriptor);
}

MdStatus md_dump_stream_close(MdDumpStream *file) {
    if (!file->sink)
        return MD_OK;
    MdStatus status = file->frames ? MD_OK : md_sink_flush(file->sink); // an empty file is not a gzip file
    if (status == MD_OK && !md_file_sync(file->descriptor))
        status = md_fail("%s", strerror(errno));
    if (release(file) != 0)
        status = md_fail("%s", strerror(errno));
    return status == MD_OK ? MD_OK : md_fail_within("Cannot write the dump file %s", file->path);
}

MdStatus md_dump_stream_end_frame(MdDumpStream *file, const MdDump *dump, int64_t step) {
    // Each frame is a gzip member of its own, so the file is whole after every frame.
    if (md_sink_flush(file->sink) != MD_OK)
        return cannot_write(file, step);
    file->in_frame = false;
    file->frames++;
    file->whole = lseek(file->descriptor, 0, SEEK_CUR);
    if (!strchr(dump->path, '*'))
        return MD_OK;
    MD_TRY(md_dump_stream_close(file));
    return file->keep > 0 ? remove_oldest(file, dump, step) : MD_OK;
}

void md_dump_stream_free(MdDumpStream *file) {
    if (file->sink)
        release(file);
    if (file->in_frame && !file->inherited && truncate(file->path, file->whole) != 0)
        md_error_set("Cannot cut the unfinished frame off %s: %s", file->path, strerror(errno));
    free(file->kept_steps);
    free(file->path);
}
