// Dump styles atom, custom, xyz, extxyz, cfg and local. The first two may also be binary.
#include "base/conversion.h"
#include "base/cpus.h"
#include "base/format.h"
#include "base/memory.h"
#include "comm/comm.h"
#include "io/dump/binary.h"
#include "io/dump/cfg.h"
#include "io/dump/extxyz.h"
#include "io/dump/stream.h"
#include "system/region.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef enum { REAL, INTEGER, ELEMENT, KINDS } Kind;

// The columns that dump extxyz may have after the position.
enum { EXTRAS = 3 };
static const struct {
    const char *keyword, *columns;
} extras[EXTRAS] = {{"vel", "vx vy vz"}, {"forces", "fx fy fz"}, {"mass", "mass"}};

typedef struct {
    Kind kind;
    bool expanded;              // as md_cfg_expanded
    bool labelled;              // the names of an ELEMENT are the type labels
    bool counts;                // it is the number of the row
    char *title, *given_format; // from dump_modify, or NULL

    // For this run
    MdConversion conversion;
    char *before, *after; // the value, up to the next column's text
} Column;

typedef struct {
    MdDump dump;
    MdDumpStream file;
    Column *columns;
    int column_count, types;
    char **elements, **labels; // by type, from 1
    char *entries;             // what dump local calls its rows, or NULL
    char *line_format, *kind_format[KINDS];
    bool binary, unscaled, images, no_header, shows_time, shows_units;
    bool extras[EXTRAS];
    const char *units;
    char *titles; // of the columns, between spaces
    size_t usual_line_bytes, most_line_bytes;
} Text;

static bool is_xyz(const Text *text) {
    return text->dump.style == &md_dump_xyz || text->dump.style == &md_dump_extxyz;
}

// ---- Writing

static void print_box(MdSink *sink, const MdDumpFrame *frame) {
    const MdBox *box = &frame->box;
    double below[3] = {0}, above[3] = {0};
    md_tilted_bounds(box->tilt, below, above);
    md_sink_print(sink, "ITEM: BOX BOUNDS%s %.2s %.2s %.2s\n", box->triclinic ? " xy xz yz" : "", frame->boundary[0],
                  frame->boundary[1], frame->boundary[2]);
    for (int d = 0; d < 3; d++) {
        md_sink_print(sink, "%.16e %.16e", box->lo[d] + below[d], box->hi[d] + above[d]);
        if (box->triclinic)
            md_sink_print(sink, " %.16e", box->tilt[d]);
        md_sink_print(sink, "\n");
    }
}

static void print_item_header(const Text *text, const MdDumpFrame *frame) {
    MdSink *sink = text->file.sink;
    const char *rows = text->entries ? text->entries : "ATOMS";
    if (text->shows_units && !text->file.frames)
        md_sink_print(sink, "ITEM: UNITS\n%s\n", text->units);
    if (text->shows_time)
        md_sink_print(sink, "ITEM: TIME\n%.16g\n", frame->time);
    md_sink_print(sink, "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF %s\n%" PRId64 "\n", frame->step, rows,
                  frame->atoms);
    print_box(sink, frame);
    md_sink_print(sink, "ITEM: %s %s\n", rows, text->titles);
}

static void print_xyz_header(const Text *text, const MdDumpFrame *frame) {
    md_sink_print(text->file.sink, "%" PRId64 "\n Atoms. Timestep: %" PRId64, frame->atoms, frame->step);
    md_sink_print(text->file.sink, text->shows_time ? " Time: %.6f\n" : "\n", frame->time);
}

static void print_cfg_header(const Text *text, const MdDumpFrame *frame) {
    md_cfg_print_header(text->file.sink, &text->dump, frame);
    for (int c = MD_CFG_AUXILIARY; c < text->dump.column_count; c++)
        md_cfg_print_auxiliary(text->file.sink, &text->dump, c, text->columns[c].title);
}

static void print_header(const Text *text, const MdDumpFrame *frame) {
    if (text->dump.style == &md_dump_xyz)
        print_xyz_header(text, frame);
    else if (text->dump.style == &md_dump_extxyz)
        md_extxyz_print_header(text->file.sink, &text->dump, frame, text->shows_time);
    else if (text->dump.style == &md_dump_cfg)
        print_cfg_header(text, frame);
    else if (text->binary)
        md_binary_dump_put_header(text->file.sink, &text->dump, frame,
                                  text->shows_units && !text->file.frames ? text->units : NULL, text->shows_time,
                                  text->titles);
    else
        print_item_header(text, frame);
}

typedef struct {
    const Text *text;
    const MdRows *rows;
    int64_t first;
} Table;

static const char *name_of(const Text *text, const Column *column, int type) {
    return (column->labelled ? text->labels : text->elements)[type];
}

static char *append(char *to, const char *text) {
    while (*text)
        *to++ = *text++;
    return to;
}

static char *print_row(char *to, const void *context, int row) {
    enum { ROWS_AHEAD = 8 }; // sorted rows are scattered in memory
    const Table *table = context;
    const Text *text = table->text;
    const double *values = md_row(table->rows, row) + 1;
    const double *later = md_row(table->rows, row + md_min(ROWS_AHEAD, table->rows->count - 1 - row));
    __builtin_prefetch(later);
    __builtin_prefetch(later + table->rows->width - 1);
    for (int c = 0; c < text->dump.column_count; c++) {
        const Column *column = &text->columns[c];
        to = append(to, column->before);
        if (column->kind == REAL)
            to = md_print_real(to, &column->conversion, column->expanded ? md_cfg_expanded(values[c]) : values[c]);
        else if (column->kind == INTEGER)
            to =
                md_print_integer(to, &column->conversion, column->counts ? table->first + row + 1 : (int64_t)values[c]);
        else
            to = md_print_word(to, &column->conversion, name_of(text, column, (int)values[c]));
        to = append(to, column->after);
    }
    return to;
}

static MdStatus write_piece(MdDump *dump, const MdPiece *piece) {
    Text *text = (Text *)dump;
    if (piece->first == 0) {
        MD_TRY(md_dump_stream_begin_frame(&text->file, dump, piece->frame.step));
        if (!text->no_header)
            print_header(text, &piece->frame);
    }
    Table table = {text, &piece->rows, piece->first};
    MdSinkLines lines = {piece->rows.count, text->usual_line_bytes, text->most_line_bytes, print_row, &table};
    if (text->binary)
        lines = md_binary_dump_rows(text->file.sink, piece);
    MD_TRY(md_dump_stream_write(&text->file, &lines, piece->frame.step));
    return md_piece_ends_frame(piece) ? md_dump_stream_end_frame(&text->file, dump, piece->frame.step) : MD_OK;
}

// ---- Formats

// Whether the script names the columns.
static bool is_custom(const Text *text) {
    return text->dump.style == &md_dump_custom || text->dump.style == &md_dump_cfg ||
           text->dump.style == &md_dump_local;
}

static MdStatus set_format(char **format, const char *given, Kind kind) {
    if (kind != ELEMENT)
        return md_format_set(format, given, kind == INTEGER, "dump_modify");
    if (fnmatch("*([!%])%?(-)?([0-9])?([0-9])?(.[0-9]?([0-9]))s*([!%])", given, FNM_EXTMATCH) != 0)
        return md_fail("dump_modify: the format '%s' must have one conversion for an element's name, such as %%4s",
                       given);
    return md_text_set(format, "%s", given);
}

// Cuts one column's part off a line format. Dump custom takes it word by word; the others keep all its text.
static MdStatus take_part(const char **line, bool by_words, bool last, char **part) {
    const char *start = *line + (by_words ? strspn(*line, " \t") : 0), *end = start + strcspn(start, " \t");
    if (!by_words) {
        const char *conversion = md_format_next_conversion(start);
        end = conversion && !last ? md_format_next_conversion(conversion + 1) : NULL;
        end = end ? end : start + strlen(start);
    }
    *line = end;
    if (start == end)
        return md_fail("dump_modify: the format line has fewer conversions than the dump has columns");
    return md_text_set(part, "%.*s", (int)(end - start), start);
}

// Makes one % of each pair.
static void unescape(char *text) {
    for (const char *from = text; (*text++ = *from); from++)
        from += *from == '%';
}

static MdStatus split_format(Column *column, const char *given, const char *separator) {
    MD_SCOPED char *format = NULL;
    MD_TRY(set_format(&format, given, column->kind));
    const char *start = md_format_next_conversion(format), *end = md_conversion_parse(start, &column->conversion);
    MD_TRY(md_text_set(&column->before, "%.*s", (int)(start - format), format));
    MD_TRY(md_text_set(&column->after, "%s%s", end, separator));
    unescape(column->before);
    unescape(column->after);
    return MD_OK;
}

static void measure_line(Text *text) {
    text->usual_line_bytes = text->most_line_bytes = 0;
    for (const Column *column = text->columns; column < text->columns + text->dump.column_count; column++) {
        enum { USUAL_WIDTH = 7 };
        size_t longest_name = 0;
        for (int type = 1; type <= text->types && column->kind == ELEMENT; type++)
            if (strlen(name_of(text, column, type)) > longest_name)
                longest_name = strlen(name_of(text, column, type));
        size_t words = strlen(column->before) + strlen(column->after) + longest_name;
        int digits = md_max(column->conversion.width, column->conversion.precision);
        text->usual_line_bytes += words + (size_t)md_max(digits, USUAL_WIDTH);
        text->most_line_bytes += words + MD_CONVERSION_ROOM;
    }
}

static MdStatus settle_formats(Text *text) {
    static const char *const defaults[KINDS] = {"%g", "%d", "%s"};
    const char *line = text->line_format;
    bool by_words = is_custom(text);
    for (int c = 0; c < text->dump.column_count; c++) {
        Column *column = &text->columns[c];
        bool last = c == text->dump.column_count - 1;
        MD_SCOPED char *part = NULL;
        if (line)
            MD_TRY(take_part(&line, by_words, last, &part));
        const char *format = column->given_format ? column->given_format : text->kind_format[column->kind];
        const char *separator = last ? (text->entries ? " \n" : "\n") : by_words || !line ? " " : "";
        if (text->dump.style == &md_dump_cfg && c < MD_CFG_POSITION) { // a line each
            format = c == MD_CFG_MASS ? "%f" : "%s";
            separator = " \n";
        }
        MD_TRY(split_format(column, format ? format : part ? part : defaults[column->kind], separator));
    }
    measure_line(text);
    return MD_OK;
}

// The writers of a node share its spare cores, unless each rank has cores of its own.
static int count_threads(const MdSim *sim, const MdShards *shards) {
    int writers = (int)(((int64_t)md_comm_node_size(sim->comm) * shards->count - 1) / shards->ranks + 1);
    return md_max(1, md_sink_threads(sim->comm, sim->run.active) / (md_cpus_are_bound() ? 1 : writers));
}

static MdStatus open_files(MdSim *sim, Text *text) {
    MdDump *dump = &text->dump;
    bool opens = dump->shard >= 0 && !sim->dry && !text->file.sink;
    dump->shards_are_fixed = true;
    MD_TRY(md_comm_agree_after(sim->comm, opens ? md_dump_stream_open(&text->file, dump, sim->step) : MD_OK));
    if (!dump->append || dump->shards.count == 1)
        return MD_OK;
    int64_t cut = opens && dump->shard > 0 && text->file.was_cut; // only rank 0 could give its own warning
    MD_TRY(md_comm_reduce_long(sim->comm, &cut, 1, MD_COMM_SUM));
    if (cut)
        md_warn(sim->log, "An unfinished frame is cut off %" PRId64 " of the files %s, and kept as FILE.cut", cut,
                dump->path);
    return MD_OK;
}

// A type without a label keeps its number.
static MdStatus copy_labels(const MdSim *sim, Text *text) {
    for (int type = 1; type <= text->types; type++) {
        const char *label = md_label_of(&sim->labels, MD_ATOM_TYPES, type);
        MD_TRY(label ? md_text_set(&text->labels[type], "%s", label) : md_text_set(&text->labels[type], "%d", type));
    }
    return MD_OK;
}

static MdStatus join_titles(Text *text) {
    for (int c = 0; c < text->dump.column_count; c++)
        MD_TRY(md_text_set(&text->titles, "%s%s%s", c ? text->titles : "", c ? " " : "",
                           text->columns[c].title ? text->columns[c].title : text->dump.columns[c].text));
    return MD_OK;
}

static MdFraming framing_of(const Text *text) {
    if (text->binary)
        return text->no_header ? MD_BYTES_ONLY : MD_BINARY_FRAMES;
    if (text->no_header || text->dump.style == &md_dump_cfg)
        return MD_LINES_ONLY;
    return is_xyz(text) ? MD_XYZ_FRAMES : MD_ITEM_FRAMES;
}

static MdStatus begin(MdSim *sim, MdDump *dump) {
    Text *text = (Text *)dump;
    text->units = sim->units->name;
    text->file.framing = framing_of(text);
    text->file.threads = count_threads(sim, &dump->shards);
    MD_TRY(copy_labels(sim, text));
    MD_TRY(join_titles(text));
    MD_TRY(settle_formats(text));
    return strchr(dump->path, '*') ? md_comm_agree(sim->comm) : open_files(sim, text);
}

static MdStatus begin_extxyz(MdSim *sim, MdDump *dump) {
    if (((Text *)dump)->columns->labelled && !md_labels_are_complete(sim, MD_ATOM_TYPES))
        return md_fail("dump extxyz: name the element of each atom type, with dump_modify element or labelmap");
    MD_TRY(md_extxyz_choose_scalars(sim, dump));
    return begin(sim, dump);
}

// ---- Columns

// Describes the dump's columns that have no description yet.
static MdStatus describe_columns(Text *text) {
    MD_TRY(MD_RESIZE(text->columns, md_max(text->column_count, text->dump.column_count)));
    for (; text->column_count < text->dump.column_count; text->column_count++) {
        const char *name = text->dump.columns[text->column_count].text;
        Kind kind =
            fnmatch("@(id|type|i[xyz]|i?(2)_*|mol|proc|procp1|index)", name, FNM_EXTMATCH) == 0 ? INTEGER : REAL;
        bool labelled = strcmp(name, "typelabel") == 0;
        text->columns[text->column_count] = (Column){labelled || strcmp(name, "element") == 0 ? ELEMENT : kind,
                                                     .labelled = labelled, .counts = strcmp(name, "index") == 0};
    }
    return MD_OK;
}

static MdStatus add_column_as(MdDump *dump, const char *name, const char *value) {
    MD_TRY(md_dump_add_columns(dump, value));
    snprintf(dump->columns[dump->column_count - 1].text, MD_VALUE_TEXT, "%s", name);
    return MD_OK;
}

static MdStatus set_atom_columns(Text *text) {
    text->dump.column_count = 0;
    MD_TRY(md_dump_add_columns(&text->dump, text->unscaled ? "id type x y z" : "id type xs ys zs"));
    MD_TRY(md_dump_add_columns(&text->dump, text->images ? "ix iy iz" : ""));
    return describe_columns(text);
}

static MdStatus set_xyz_columns(Text *text) {
    text->dump.column_count = 0;
    MD_TRY(add_column_as(&text->dump, "element", "type"));
    MD_TRY(md_dump_add_columns(&text->dump, "x y z"));
    for (int k = 0; k < EXTRAS; k++)
        MD_TRY(md_dump_add_columns(&text->dump, text->extras[k] ? extras[k].columns : ""));
    return describe_columns(text);
}

static MdStatus number_elements(Text *text, const char *format) {
    for (int type = 1; type <= text->types; type++)
        MD_TRY(md_text_set(&text->elements[type], format, type));
    return MD_OK;
}

static MdStatus create(MdSim *sim, Text *text) {
    const MdDump *dump = &text->dump;
    if (fnmatch("*.zst", dump->path, 0) == 0)
        return md_fail("dump: zstd files such as %s are not supported; use .gz or the style h5md", dump->path);
    text->binary = md_binary_dump_named(dump->path);
    if (text->binary && dump->style != &md_dump_atom && dump->style != &md_dump_custom)
        return md_fail("dump %s: only the styles atom and custom can write a binary file such as %s", dump->style->name,
                       dump->path);
    MD_TRY(MD_NEW(text->elements, md_sim_most_types(sim) + 1));
    MD_TRY(MD_NEW(text->labels, md_sim_most_types(sim) + 1));
    text->types = md_sim_most_types(sim);
    MD_TRY(number_elements(text, is_xyz(text) ? "%d" : "C"));
    return describe_columns(text);
}

static MdStatus create_atom(MdSim *sim, MdDump *dump, MD_UNUSED MdArgs *args) {
    MD_TRY(set_atom_columns((Text *)dump));
    return create(sim, (Text *)dump);
}

static MdStatus create_xyz(MdSim *sim, MdDump *dump, MD_UNUSED MdArgs *args) {
    dump->sorted = true; // its lines have no IDs
    MD_TRY(set_xyz_columns((Text *)dump));
    return create(sim, (Text *)dump);
}

static MdStatus create_extxyz(MdSim *sim, MdDump *dump, MdArgs *args) {
    Text *text = (Text *)dump;
    text->shows_time = text->extras[0] = text->extras[1] = true;
    MD_TRY(create_xyz(sim, dump, args));
    text->columns->labelled = true;
    return MD_OK;
}

static MdStatus take_columns(MdSim *sim, MdDump *dump, MdArgs *args) {
    // One file is the same on any number of ranks.
    int rank = md_shards_named(dump->path) ? md_comm_rank(sim->comm) : 0;
    char proc[MD_VALUE_TEXT], procp1[MD_VALUE_TEXT];
    snprintf(proc, sizeof proc, "%d", rank);
    snprintf(procp1, sizeof procp1, "%d", rank + 1);
    const char *const aliases[][2] = {{"element", "type"}, {"typelabel", "type"}, {"proc", proc}, {"procp1", procp1}};
    for (int k = 0; k < MD_COUNT(aliases); k++)
        if (md_args_take(args, aliases[k][0]))
            return add_column_as(dump, aliases[k][0], aliases[k][1]);
    unsigned kinds = MD_VALUE_ATTRIBUTE | MD_VALUE_REFERENCE;
    if (!md_value_matches(md_args_peek(args), kinds))
        return md_fail("%s: the per-atom column '%s' is not supported", args->command, md_args_peek(args));
    return md_values_arg(sim, args, kinds, MD_PER_ATOM, &dump->columns, &dump->column_count);
}

static MdStatus create_custom(MdSim *sim, MdDump *dump, MdArgs *args) {
    while (md_args_more(args))
        MD_TRY(take_columns(sim, dump, args));
    return dump->column_count ? create(sim, (Text *)dump) : md_fail("%s: expected at least one column", args->command);
}

static MdStatus create_cfg(MdSim *sim, MdDump *dump, MdArgs *args) {
    MD_TRY(create_custom(sim, dump, args));
    MD_TRY(md_cfg_check(dump));
    Column *columns = ((Text *)dump)->columns;
    columns[MD_CFG_TYPE].kind = ELEMENT;
    for (int c = MD_CFG_POSITION; c < MD_CFG_AUXILIARY; c++)
        columns[c].expanded = md_cfg_is_unwrapped(dump);
    return MD_OK;
}

static MdStatus create_local(MdSim *sim, MdDump *dump, MdArgs *args) {
    bool has_values = false;
    while (md_args_more(args)) {
        if (md_args_take(args, "index")) {
            MD_TRY(add_column_as(dump, "index", "0"));
            continue;
        }
        if (!md_value_matches(md_args_peek(args), MD_VALUE_COMPUTE))
            return md_values_missing(args);
        MD_TRY(md_values_arg(sim, args, MD_VALUE_COMPUTE, MD_LOCAL, &dump->columns, &dump->column_count));
        has_values = true;
    }
    if (!has_values)
        return md_values_missing(args);
    MD_TRY(md_text_set(&((Text *)dump)->entries, "ENTRIES"));
    return create(sim, (Text *)dump);
}

// ---- dump_modify

static MdStatus text_arg(MdArgs *args, const char *what, char **text) {
    enum { LONGEST = 65536 };
    const char *word = NULL;
    MD_TRY(md_args_word(args, what, &word));
    if (strlen(word) > LONGEST)
        return md_fail("%s: %s has more than %d characters", args->command, what, LONGEST);
    return md_text_set(text, "%s", word);
}

static MdStatus modify_format(Text *text, MdArgs *args) {
    if (md_args_take(args, "none")) {
        md_text_clear(&text->line_format);
        md_text_clear(&text->kind_format[REAL]);
        md_text_clear(&text->kind_format[INTEGER]);
        for (int c = 0; c < text->column_count; c++)
            md_text_clear(&text->columns[c].given_format);
        return MD_OK;
    }
    if (md_args_take(args, "line"))
        return text_arg(args, "the format", &text->line_format);
    if (!is_custom(text))
        return md_fail("%s: dump %s has only 'format line' and 'format none'", args->command, text->dump.style->name);
    if (md_args_take(args, "float"))
        return text_arg(args, "the format", &text->kind_format[REAL]);
    if (md_args_take(args, "int"))
        return text_arg(args, "the format", &text->kind_format[INTEGER]);
    int number = 0;
    MD_TRY(md_args_int(args, "line, int, float, none or a column", 1, text->dump.column_count, &number));
    return text_arg(args, "the format", &text->columns[number - 1].given_format);
}

static MdStatus modify_title(Text *text, MdArgs *args) {
    int count = text->dump.column_count, number = 0;
    if (md_args_take(args, "default")) {
        for (int c = 0; c < text->column_count; c++)
            md_text_clear(&text->columns[c].title);
        return MD_OK;
    }
    for (int c = 0; c < count && !number; c++)
        number = md_args_take(args, text->dump.columns[c].text) ? c + 1 : 0;
    if (!number)
        MD_TRY(md_args_int(args, "the name or number of a column", -count, count, &number));
    if (!number)
        return md_fail("%s: columns are numbered from 1", args->command);
    return text_arg(args, "the title", &text->columns[number < 0 ? count + number : number - 1].title);
}

static MdStatus modify_elements(const MdSim *sim, Text *text, MdArgs *args) {
    MD_TRY(md_sim_needs_box(sim, "dump_modify element"));
    for (int type = 1; type <= sim->types; type++)
        MD_TRY(text_arg(args, "an element's name for each type", &text->elements[type]));
    if (is_xyz(text))
        text->columns->labelled = false;
    return MD_OK;
}

static MdStatus modify_types(Text *text, MdArgs *args) {
    int labelled = 0;
    MD_TRY(md_args_choice(args, "types", "numeric labels", &labelled));
    text->columns->labelled = labelled;
    return number_elements(text, "%d");
}

static MdStatus opposite_arg(MdArgs *args, const char *what, bool *value) {
    MD_TRY(md_args_bool(args, what, value));
    *value = !*value;
    return MD_OK;
}

static MdStatus modify(MdSim *sim, MdDump *dump, MdArgs *args) {
    Text *text = (Text *)dump;
    if (md_args_take(args, "sort")) {
        dump->sort = 0;
        dump->sorted = !md_args_take(args, "off");
        bool by_id = !dump->sorted || md_args_take(args, "id");
        return by_id ? MD_OK : md_args_int(args, "id, off or a column", -INT32_MAX, INT32_MAX, &dump->sort);
    }
    if (md_args_take(args, "format"))
        return modify_format(text, args);
    if (md_args_take(args, "colname"))
        return modify_title(text, args);
    if (md_args_take(args, "element"))
        return modify_elements(sim, text, args);
    if (dump->style == &md_dump_local && md_args_take(args, "label"))
        return text_arg(args, "the label", &text->entries);
    if (is_xyz(text) && md_args_take(args, "types"))
        return modify_types(text, args);
    if (md_args_take(args, "header"))
        return opposite_arg(args, "header", &text->no_header);
    if (md_args_take(args, "time"))
        return md_args_bool(args, "time", &text->shows_time);
    if (md_args_take(args, "units"))
        return md_args_bool(args, "units", &text->shows_units);
    if (md_args_take(args, "pad"))
        return md_args_int(args, "the number of digits", 0, 100, &text->file.pad);
    if (strchr(dump->path, '*') && md_args_take(args, "maxfiles"))
        return md_args_int(args, "the number of files", -INT32_MAX, INT32_MAX, &text->file.keep);
    if (dump->style == &md_dump_atom && md_args_take(args, "scale"))
        MD_TRY(opposite_arg(args, "scale", &text->unscaled));
    else if (dump->style == &md_dump_atom && md_args_take(args, "image"))
        MD_TRY(md_args_bool(args, "image", &text->images));
    else
        return md_args_unknown(args);
    return set_atom_columns(text);
}

static MdStatus modify_extxyz(MdSim *sim, MdDump *dump, MdArgs *args) {
    for (int k = 0; k < EXTRAS; k++)
        if (md_args_take(args, extras[k].keyword)) {
            MD_TRY(md_args_bool(args, extras[k].keyword, &((Text *)dump)->extras[k]));
            return set_xyz_columns((Text *)dump);
        }
    return modify(sim, dump, args);
}

static MdStatus close_file(MdDump *dump) {
    return md_dump_stream_close(&((Text *)dump)->file);
}

static void destroy(MdDump *dump) {
    Text *text = (Text *)dump;
    md_dump_stream_free(&text->file);
    for (int c = 0; c < text->column_count; c++) {
        free(text->columns[c].title);
        free(text->columns[c].given_format);
        free(text->columns[c].before);
        free(text->columns[c].after);
    }
    for (int type = 1; type <= text->types; type++) {
        free(text->elements[type]);
        free(text->labels[type]);
    }
    for (int kind = 0; kind < KINDS; kind++)
        free(text->kind_format[kind]);
    free(text->columns);
    free(text->elements);
    free(text->labels);
    free(text->titles);
    free(text->entries);
    free(text->line_format);
}

const MdDumpStyle md_dump_atom = {"atom", sizeof(Text), create_atom, modify, begin, write_piece, close_file, destroy};
const MdDumpStyle md_dump_custom = {"custom", sizeof(Text), create_custom, modify,
                                    begin,    write_piece,  close_file,    destroy};
const MdDumpStyle md_dump_cfg = {"cfg", sizeof(Text), create_cfg, modify, begin, write_piece, close_file, destroy};
const MdDumpStyle md_dump_local = {"local", sizeof(Text), create_local, modify,
                                   begin,   write_piece,  close_file,   destroy};
const MdDumpStyle md_dump_xyz = {"xyz", sizeof(Text), create_xyz, modify, begin, write_piece, close_file, destroy};
const MdDumpStyle md_dump_extxyz = {"extxyz",     sizeof(Text), create_extxyz, modify_extxyz,
                                    begin_extxyz, write_piece,  close_file,    destroy};
