#include "io/lines.h"

#include "base/memory.h"
#include "base/typography.h"
#include "comm/comm.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 20 };

MdStatus md_lines_open(MdComm *comm, MdLines *lines, const char *path) {
    *lines = (MdLines){.path = path, .comm = comm};
    MD_TRY(MD_NEW(lines->block, BLOCK_BYTES + 1));
    MD_TRY(MD_NEW(lines->words.word, MD_LONGEST_FILE_LINE / 2 + 1));
    if (md_comm_rank(lines->comm) == 0 && !(lines->file = gzopen(path, "rb")))
        return md_fail("Cannot open %s: %s", path, strerror(errno));
    return md_comm_agree(lines->comm);
}

void md_lines_close(MdLines *lines) {
    if (lines->file)
        gzclose(lines->file);
    free(lines->block);
    free(lines->words.word);
}

// Keeps the unread rest of the block and fills it up.
static MdStatus refill(MdLines *lines) {
    size_t rest = lines->filled - lines->next;
    int bytes = 0, code = Z_OK;
    memmove(lines->block, lines->block + lines->next, rest);
    if (lines->file) {
        bytes = gzread(lines->file, lines->block + rest, (unsigned)(BLOCK_BYTES - rest));
        const char *reason = gzerror(lines->file, &code); // starts with the path
        if (code != Z_OK)
            return md_fail("Cannot read %s", reason);
    }
    MD_TRY(md_comm_broadcast(lines->comm, &bytes, sizeof bytes, 0));
    lines->next = 0;
    lines->filled = rest + (size_t)bytes;
    lines->drained = lines->filled < BLOCK_BYTES;
    return md_comm_broadcast(lines->comm, lines->block + rest, (size_t)bytes, 0);
}

static void split(MdLines *lines, char *text) {
    static const char blanks[] = " \t\r\f\v";
    MdArgs *words = &lines->words;
    lines->comment = strchrnul(text, '#');
    if (*lines->comment)
        *lines->comment++ = '\0';
    md_typography_replace(text, false);
    char *rest = NULL;
    for (char *word = strtok_r(text, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest))
        words->word[words->count++] = word;
}

MdStatus md_lines_next(MdLines *lines) {
    if (!lines->drained && lines->filled - lines->next <= MD_LONGEST_FILE_LINE)
        MD_TRY(refill(lines));
    lines->words.count = lines->words.next = 0;
    lines->ended = lines->next >= lines->filled;
    if (lines->ended)
        return MD_OK;
    lines->number++;
    char *text = lines->block + lines->next, *newline = memchr(text, '\n', lines->filled - lines->next);
    size_t length = newline ? (size_t)(newline - text) : lines->filled - lines->next;
    if (memchr(text, '\0', length))
        return md_lines_fail(lines, "this is not plain text; it may be binary or UTF-16");
    text[length] = '\0';
    const char *carriage = strchrnul(text, '\r');
    if (carriage[strspn(carriage, "\r")])
        return md_lines_fail(lines, "a line ends with a carriage return alone; save the file with LF or CRLF");
    if (length > MD_LONGEST_FILE_LINE)
        return md_lines_fail(lines, "the line is longer than the limit of %d characters", MD_LONGEST_FILE_LINE);
    lines->next += length + 1;
    split(lines, text + (lines->number == 1 ? md_byte_order_mark_length(text) : 0));
    return MD_OK;
}

MdStatus md_lines_next_words(MdLines *lines) {
    do
        MD_TRY(md_lines_next(lines));
    while (!lines->ended && !lines->words.count);
    return MD_OK;
}

MdStatus md_lines_blame(const MdLines *lines) {
    return md_fail_within("%s, line %" PRId64, lines->path, lines->number);
}
