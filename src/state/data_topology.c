// The sections Bonds and Angles. The ranks take turns with the lines, and pass them on at the end of the section.
#include "base/memory.h"
#include "state/data_reader.h"

#include <inttypes.h>

static MdStatus take_bonded(MdDataReader *reader, MdBondedKind kind) {
    MdArgs *words = &reader->lines.words;
    int atoms = md_bonded_atoms(kind);
    MdBonded item = {0};
    if (words->count != 2 + atoms)
        return md_fail("the line has %d values, but %s needs %d (number, type and %d atom IDs)", words->count,
                       words->command, 2 + atoms, atoms);
    if (reader->lines.number % md_comm_size(reader->sim->comm) != md_comm_rank(reader->sim->comm))
        return MD_OK;
    MD_TRY(md_args_long(words, "the number", INT64_MIN, INT64_MAX, &(int64_t){0}));
    MD_TRY(md_data_bonded_type(reader, kind, &item.type));
    for (int k = 0; k < atoms; k++) {
        MD_TRY(md_args_long(words, "an atom ID", 1, MD_LARGEST_ID - reader->options.id_offset, &item.atom[k]));
        item.atom[k] += reader->options.id_offset;
        for (int before = 0; before < k; before++)
            if (item.atom[before] == item.atom[k])
                return md_fail("atom %s is twice in one %s", words->word[2 + k], md_bonded_name(kind));
    }
    MD_TRY(MD_GROW(reader->bonded, reader->gathered));
    reader->bonded[reader->gathered++] = item;
    return MD_OK;
}

MdStatus md_data_bond(MdDataReader *reader) {
    return take_bonded(reader, MD_BONDS);
}

MdStatus md_data_angle(MdDataReader *reader) {
    return take_bonded(reader, MD_ANGLES);
}

MdStatus md_data_store_bonded(MdDataReader *reader, MdBondedKind kind) {
    int64_t count = reader->gathered;
    reader->gathered = 0;
    if (md_topology_add(reader->sim, kind, reader->bonded, count) != MD_OK)
        return md_fail_within("%s", reader->lines.path);
    return MD_OK;
}
