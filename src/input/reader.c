#include "input/reader.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "expr/substitute.h"
#include "io/lines.h"
#include "kernel/portable.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_SCRIPT = 64 << 20, BLOCK_BYTES = 1 << 16 };
enum { LONGEST_NAP = 20, GRACE = 100 }; // in milliseconds

// Adds to the text, and keeps the place in it. What a pipe has delivered may stop anywhere, even within a CRLF.
static MdStatus append(MdReader *reader, const char *bytes, size_t count) {
    size_t place = (size_t)(reader->next - reader->text);
    if (memchr(bytes, '\0', count))
        return md_fail("The script %s holds zero bytes: it must be plain text, not UTF-16 or binary", reader->name);
    if (reader->length + count > LONGEST_SCRIPT && reader->lines_read) { // a program may send commands for ever
        reader->length -= place - 1;
        memmove(reader->text, reader->next - 1, reader->length);
        reader->lacks_start = true;
        place = 1;
    }
    if (reader->length + count > LONGEST_SCRIPT)
        return md_fail("The script %s is longer than the limit of %d MiB", reader->name, LONGEST_SCRIPT >> 20);
    MD_TRY(MD_RESIZE(reader->text, reader->length + count + 1));
    *(char *)mempcpy(reader->text + reader->length, bytes, count) = '\0';
    reader->length += count;
    reader->next = reader->text + place;
    reader->next += place && strncmp(reader->next - 1, "\r\n", 2) == 0;
    return reader->lines_read ? MD_OK : md_reader_rewind(reader);
}

// Gives -1 bytes if none have come in time, and 0 at the end.
static MdStatus read_block(const MdReader *reader, int milliseconds, char *block, ssize_t *count) {
    struct pollfd file = {fileno(reader->file), POLLIN};
    if (poll(&file, 1, milliseconds) > 0 && (*count = read(file.fd, block, BLOCK_BYTES)) < 0 && errno != EINTR &&
        errno != EAGAIN)
        return md_fail("Cannot read the script %s: %s", reader->name, strerror(errno));
    return MD_OK;
}

// The other ranks sleep for as long as the first may wait, since within MPI they would keep their cores busy. The
// naps start short, so that a quick client loses no time.
static MdStatus receive_block(MdComm *comm, MdReader *reader, char *block, ssize_t *count) {
    *count = -1;
    if (reader->file)
        MD_TRY(read_block(reader, reader->nap, block, count));
    else
        poll(NULL, 0, reader->nap);
    MD_TRY(md_comm_broadcast(comm, count, sizeof *count, 0));
    reader->nap = *count < 0 ? md_min(reader->nap + 1, LONGEST_NAP) : 0;
    reader->may_grow = *count != 0;
    if (*count <= 0)
        return MD_OK;
    MD_TRY(md_comm_broadcast(comm, block, (size_t)*count, 0));
    return append(reader, block, (size_t)*count);
}

// Reads on while no line has ended, or an endless one would be scanned anew after each block.
MdStatus md_reader_receive(MdComm *comm, MdReader *reader) {
    MD_SCOPED char *block = NULL;
    ssize_t count = 0;
    MD_TRY(MD_RESIZE(block, BLOCK_BYTES));
    do
        MD_TRY(receive_block(comm, reader, block, &count));
    while (count > 0 && !memchr(block, '\n', (size_t)count) && !memchr(block, '\r', (size_t)count));
    return MD_OK;
}

MdStatus md_reader_receive_all(MdComm *comm, MdReader *reader) {
    while (reader->may_grow)
        MD_TRY(md_reader_receive(comm, reader));
    return MD_OK;
}

MdStatus md_reader_receive_briefly(MdComm *comm, MdReader *reader) {
    for (int waited = 0; reader->may_grow && waited < GRACE; waited += md_max(reader->nap, 1))
        MD_TRY(md_reader_receive(comm, reader));
    return MD_OK;
}

MdStatus md_reader_open(MdComm *comm, MdReader *reader, const char *path) {
    struct stat file = {0};
    *reader = (MdReader){.next = "", .may_grow = true};
    MD_TRY(md_text_set(&reader->name, "%s", path ? path : "standard input"));
    MD_TRY(md_text_set(&reader->text, "%s", ""));
    reader->next = reader->text;
    if (md_comm_rank(comm) == 0 &&
        (!(reader->file = path ? fopen(path, "re") : stdin) || fstat(fileno(reader->file), &file) != 0))
        return md_fail("Cannot open the script %s: %s", reader->name, strerror(errno));
    bool is_pipe = S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || (reader->file && isatty(fileno(reader->file)));
    MD_TRY(md_comm_broadcast(comm, &is_pipe, sizeof is_pipe, 0));
    return is_pipe ? MD_OK : md_reader_receive_all(comm, reader);
}

MdStatus md_reader_copy(MdReader *copy, const MdReader *original) {
    *copy = (MdReader){.next = ""};
    MD_TRY(md_text_set(&copy->name, "%s", original->name));
    MD_TRY(md_text_set(&copy->text, "%s", original->text));
    return md_reader_rewind(copy);
}

MdStatus md_reader_rewind(MdReader *reader) {
    if (reader->lacks_start)
        return md_fail("Cannot go back in %s: more than %d MiB have come since its start", reader->name,
                       LONGEST_SCRIPT >> 20);
    reader->next = reader->text + md_byte_order_mark_length(reader->text);
    reader->lines_read = 0;
    return MD_OK;
}

bool md_reader_more(const MdReader *reader) {
    return *reader->next || reader->may_grow;
}

// Takes one line, which ends in LF, CRLF or CR, and gives its length without trailing space.
static size_t take_line(MdReader *reader) {
    const char *start = reader->next;
    size_t length = strcspn(start, "\r\n");
    reader->next += length + strspn(start + length, "\r");
    reader->next += *reader->next == '\n';
    reader->lines_read++;
    while (length && isspace((unsigned char)start[length - 1]))
        length--;
    return length;
}

static bool toggles_triple_quotes(const char *text) {
    bool odd = false;
    for (; (text = strstr(text, "\"\"\"")); text += 3)
        odd = !odd;
    return odd;
}

MdStatus md_reader_line(MdReader *reader, char **line, bool *taken) {
    const MdReader before = *reader;
    size_t used = 0;
    bool quoted = false, continued = false;
    MD_TRY(md_text_set(line, "%s", ""));
    do {
        const char *start = reader->next;
        size_t length = take_line(reader);
        if (used + length > MD_LONGEST_LINE) {
            (*line)[used] = '\0';
            return md_fail("The command is longer than the limit of %d characters", MD_LONGEST_LINE);
        }
        MD_TRY(MD_RESIZE(*line, used + length + 2));
        continued = length && start[length - 1] == '&';
        memcpy(*line + used, start, length - continued);
        (*line)[used + length - continued] = '\0';
        quoted ^= toggles_triple_quotes(*line + used);
        used += length - continued;
        if (quoted && length && !continued) // blank lines within triple quotes are dropped, as in LAMMPS
            (*line)[used++] = '\n';
    } while ((quoted || continued) && *reader->next);
    (*line)[used] = '\0';
    bool is_whole = reader->next > before.next && strchr("\r\n", reader->next[-1]) && !quoted && !continued;
    *taken = is_whole || (*before.next && !reader->may_grow);
    if (!*taken)
        *reader = before;
    return MD_OK;
}

void md_reader_close(MdReader *reader) {
    if (reader->file && reader->file != stdin)
        fclose(reader->file);
    free(reader->name);
    free(reader->text);
    *reader = (MdReader){.next = ""};
}
