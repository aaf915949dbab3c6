#include "input/reader.h"

#include "base/memory.h"
#include "comm/comm.h"
#include "expr/substitute.h"
#include "io/lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_SCRIPT = 64 << 20 };

static MdStatus read_all(FILE *file, const char *name, char **text, size_t *length) {
    for (size_t capacity = 1 << 16; !feof(file) && *length <= LONGEST_SCRIPT; capacity *= 2) {
        MD_TRY(MD_RESIZE(*text, capacity));
        *length += fread(*text + *length, 1, capacity - *length, file);
        if (ferror(file))
            return md_fail("Cannot read the script %s: %s", name, strerror(errno));
        if (memchr(*text, '\0', *length))
            return md_fail("The script %s holds zero bytes: it must be plain text, not UTF-16 or binary", name);
    }
    if (*length > LONGEST_SCRIPT)
        return md_fail("The script %s is longer than the limit of %d MiB", name, LONGEST_SCRIPT >> 20);
    return MD_OK;
}

static MdStatus read_file(MdReader *reader, const char *path, size_t *length) {
    FILE *file = path ? fopen(path, "r") : stdin;
    if (!file)
        return md_fail("Cannot open the script %s: %s", path, strerror(errno));
    MdStatus status = read_all(file, reader->name, &reader->text, length);
    if (path)
        fclose(file);
    return status;
}

MdStatus md_reader_open(MdComm *comm, MdReader *reader, const char *path) {
    size_t length = 0;
    *reader = (MdReader){.next = ""};
    MD_TRY(md_text_set(&reader->name, "%s", path ? path : "standard input"));
    if (md_comm_rank(comm) == 0)
        MD_TRY(read_file(reader, path, &length));
    MD_TRY(md_comm_broadcast(comm, &length, sizeof length, 0));
    MD_TRY(MD_RESIZE(reader->text, length + 1));
    reader->text[length] = '\0';
    MD_TRY(md_comm_broadcast(comm, reader->text, length, 0));
    md_reader_rewind(reader);
    return MD_OK;
}

MdStatus md_reader_copy(MdReader *copy, const MdReader *original) {
    *copy = (MdReader){.next = ""};
    MD_TRY(md_text_set(&copy->name, "%s", original->name));
    MD_TRY(md_text_set(&copy->text, "%s", original->text));
    md_reader_rewind(copy);
    return MD_OK;
}

void md_reader_rewind(MdReader *reader) {
    reader->next = reader->text + md_byte_order_mark_length(reader->text);
    reader->lines_read = 0;
}

bool md_reader_more(const MdReader *reader) {
    return *reader->next != '\0';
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

MdStatus md_reader_line(MdReader *reader, char **line) {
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
    } while ((quoted || continued) && md_reader_more(reader));
    (*line)[used] = '\0';
    return MD_OK;
}

void md_reader_close(MdReader *reader) {
    free(reader->name);
    free(reader->text);
    *reader = (MdReader){.next = ""};
}
