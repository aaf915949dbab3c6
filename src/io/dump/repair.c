// Of text, only the end is read: the last gzip member, or about two frames of plain text. mdrun makes each frame a
// member, but other programs put many into one, so the whole frames of a broken member are compressed anew.
#include "io/dump/repair.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/names.h"
#include "io/dump/binary.h"
#include "io/dump/dcd.h"
#include "io/dump/side_file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 18, LINE_START = 32 };

typedef struct {
    const char *path;
    int descriptor;
    char *block;
    bool compressed;
    off_t start, size;   // of the part that is read, and of the file
    int64_t text, whole; // bytes of text in that part, and those before an unfinished frame or line
    bool broken;         // its gzip member does not end with the file
} Tail;

static MdStatus failure(void) {
    return md_fail("%s", strerror(errno));
}

// ---- Finding the end of the last whole frame

// Moves tail->start back to the last place before it that has these bytes, or to 0.
static MdStatus search_back(Tail *tail, const char *mark, size_t length) {
    for (off_t end = tail->start; end >= (off_t)length;) {
        off_t from = end > BLOCK_BYTES ? end - BLOCK_BYTES : 0;
        ssize_t count = pread(tail->descriptor, tail->block, (size_t)(end - from), from);
        if (count < 0)
            return failure();
        for (ssize_t at = count - (ssize_t)length; at >= 0; at--)
            if (tail->block[at] == mark[0] && memcmp(tail->block + at, mark, length) == 0) {
                tail->start = from + at;
                return MD_OK;
            }
        end = from + (off_t)length - 1;
    }
    tail->start = 0;
    return MD_OK;
}

// In plain text, that is the end of the header of the last frame but one.
static MdStatus find_start(Tail *tail, MdFraming framing) {
    static const char member[] = {0x1f, (char)0x8b, 8, 0, 0, 0, 0, 0}; // as zlib begins it: with no name and no time
    static const char *const marks[] = {"ITEM: ATOMS", "Timestep", "\n"};
    tail->start = tail->size;
    if (tail->compressed)
        return search_back(tail, member, sizeof member);
    MD_TRY(search_back(tail, marks[framing], strlen(marks[framing])));
    return search_back(tail, marks[framing], strlen(marks[framing]));
}

typedef struct {
    MdFraming framing;
    bool in_header, count_follows;
    int64_t atoms, lines_left;
} Parser;

// Takes the start of a line, and tells whether it ends a frame or stands outside any.
static bool ends_frame(Parser *parser, const char *line) {
    char *rest = NULL;
    int64_t number = strtoll(line, &rest, 10);
    bool is_count = rest > line && number >= 0 && number < INT64_MAX && !rest[strspn(rest, " \t\r")];
    if (parser->framing == MD_ITEM_FRAMES && strncmp(line, "ITEM: ", strlen("ITEM: ")) == 0) {
        parser->in_header = md_name_matches("TIME* NUMBER* BOX* UNITS*", line + strlen("ITEM: "));
        parser->count_follows = strncmp(line, "ITEM: NUMBER", strlen("ITEM: NUMBER")) == 0;
        parser->lines_left = parser->in_header ? 0 : parser->atoms;
    } else if (parser->count_follows) {
        parser->atoms = is_count ? number : 0;
        parser->count_follows = false;
    } else if (parser->lines_left) {
        parser->lines_left--;
    } else if (parser->framing == MD_XYZ_FRAMES && is_count) {
        parser->lines_left = number + 1;
    }
    return !parser->in_header && !parser->lines_left;
}

static void parse(Tail *tail, gzFile stream, MdFraming framing) {
    Parser parser = {framing};
    char line[LINE_START] = "";
    for (int count = 0, filled = 0; (count = gzread(stream, tail->block, BLOCK_BYTES)) > 0; tail->text += count)
        for (int k = 0; k < count; k++) {
            if (tail->block[k] == '\n') {
                line[filled] = '\0';
                filled = 0;
                tail->whole = ends_frame(&parser, line) ? tail->text + k + 1 : tail->whole;
            } else if (filled < LINE_START - 1) {
                line[filled++] = tail->block[k];
            }
        }
}

// zlib passes plain text through.
static MdStatus open_text(const char *path, off_t start, gzFile *stream) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && lseek(descriptor, start, SEEK_SET) >= 0 && (*stream = gzdopen(descriptor, "r")))
        return MD_OK;
    MdStatus status = failure();
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static MdStatus examine(Tail *tail, MdFraming framing) {
    uint32_t stated = 0; // a member ends with the length of its text
    int code = Z_OK;
    gzFile stream = NULL;
    if (pread(tail->descriptor, tail->block, 2, 0) < 0)
        return failure();
    tail->compressed = memcmp(tail->block, "\x1f\x8b", 2) == 0;
    MD_TRY(find_start(tail, framing));
    MD_TRY(open_text(tail->path, tail->start, &stream));
    parse(tail, stream, framing);
    gzerror(stream, &code);
    MdStatus status = code == Z_ERRNO || code == Z_MEM_ERROR ? failure() : MD_OK;
    gzclose(stream);
    if (tail->compressed)
        tail->broken = code != Z_OK || pread(tail->descriptor, &stated, sizeof stated, tail->size - 4) < 0 ||
                       le32toh(stated) != (uint32_t)tail->text;
    return status;
}

static MdStatus examine_binary(Tail *tail, MdFraming framing) {
    FILE *file = fopen(tail->path, "re");
    if (!file)
        return failure();
    tail->text = tail->size;
    MdStatus status =
        (framing == MD_DCD_FRAMES ? md_dcd_measure : md_binary_dump_measure)(file, tail->size, &tail->whole);
    if (ferror(file))
        status = failure();
    fclose(file);
    return status;
}

// ---- Cutting

static MdStatus copy_bytes(const Tail *tail, off_t from, MdReplacement *side) {
    for (ssize_t count = 0; from < tail->size; from += count)
        if ((count = pread(tail->descriptor, tail->block, BLOCK_BYTES, from)) <= 0 ||
            (count = write(side->descriptor, tail->block, (size_t)count)) < 0)
            return failure();
    return md_replace_commit(side);
}

static MdStatus keep_aside(const Tail *tail, off_t from, MdSideFile *side) {
    MdReplacement replacement = {&side->guard};
    MD_TRY(md_text_set(&side->name, "%s.cut", tail->path));
    MdStatus status =
        md_replace_begin(&replacement, side->name) == MD_OK ? copy_bytes(tail, from, &replacement) : MD_ERROR;
    md_replace_end(&replacement);
    return status;
}

static MdStatus copy_text(const Tail *tail, gzFile from, gzFile to) {
    for (int64_t left = tail->whole, count = 0; left > 0; left -= count) {
        count = gzread(from, tail->block, left < BLOCK_BYTES ? (unsigned)left : BLOCK_BYTES);
        if (count <= 0 || gzwrite(to, tail->block, (unsigned)count) != count)
            return failure();
    }
    return MD_OK;
}

static MdStatus put_back_whole_frames(const Tail *tail, const char *side_name) {
    gzFile from = NULL;
    MD_TRY(open_text(side_name, 0, &from));
    gzFile to = gzopen(tail->path, "ae");
    MdStatus status = to ? copy_text(tail, from, to) : failure();
    if (to && gzclose(to) != Z_OK)
        status = failure();
    gzclose(from);
    return status;
}

static MdStatus repair(MdLog *log, Tail *tail, MdFraming framing) {
    __attribute__((cleanup(md_side_file_free))) MdSideFile side = md_side_file();
    MD_TRY(framing >= MD_BINARY_FRAMES ? examine_binary(tail, framing) : examine(tail, framing));
    if (tail->whole == tail->text && !tail->broken)
        return MD_OK;
    off_t cut = tail->start + (tail->compressed ? 0 : tail->whole);
    MD_TRY(keep_aside(tail, cut, &side));
    const char *name = md_side_file_settle(&side, tail->path);
    md_warn(log, "%s ends in the middle of a %s, which is cut off; the old end of the file is kept in %s", tail->path,
            framing == MD_LINES_ONLY ? "line" : "frame", name);
    MD_TRY(md_log_flush(log));
    if (truncate(tail->path, cut) != 0)
        return failure();
    return tail->compressed && tail->whole ? put_back_whole_frames(tail, name) : MD_OK;
}

MdStatus md_dump_repair(MdLog *log, const char *path, MdFraming framing) {
    struct stat file;
    MD_SCOPED char *block = NULL;
    if (framing == MD_BYTES_ONLY || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_size ||
        access(path, R_OK | W_OK) != 0)
        return MD_OK;
    MD_TRY(MD_NEW(block, BLOCK_BYTES));
    Tail tail = {path, open(path, O_RDONLY | O_CLOEXEC), block, .size = file.st_size};
    MdStatus status = tail.descriptor < 0 ? failure() : repair(log, &tail, framing);
    if (tail.descriptor >= 0)
        close(tail.descriptor);
    return status == MD_OK ? MD_OK : md_fail_within("Cannot append to the dump file %s", path);
}
