#include "io/dump/chunk_writer.h"

#include "base/memory.h"

#include <endian.h>
#include <string.h>

enum { DOUBLE, FLOAT, INTEGER, BYTE, TYPES };
static const size_t value_bytes[TYPES] = {sizeof(double), sizeof(float), sizeof(int32_t), sizeof(uint8_t)};

// ---- Fletcher-32 as HDF5 has it: the sum of the big-endian 16-bit words, and the sum of their running sums

enum { LANES = 16, MOST_ROUNDS = 256 }; // the sums of a lane then fit in 32 bits

// Modulo 65535, but 0 only for 0.
static uint64_t fold(uint64_t sum) {
    return sum ? (sum - 1) % UINT16_MAX + 1 : 0;
}

// Each lane sums every 16th word, in a loop that compilers turn into vector instructions.
static void add_rounds(const unsigned char *bytes, size_t rounds, uint64_t sums[2]) {
    uint32_t first[LANES] = {0}, second[LANES] = {0};
    for (size_t round = 0; round < rounds; round++) {
        uint16_t words[LANES];
        memcpy(words, bytes + round * sizeof words, sizeof words);
        for (int lane = 0; lane < LANES; lane++) {
            first[lane] += words[lane];
            second[lane] += first[lane];
        }
    }
    sums[1] += rounds * LANES * sums[0];
    for (uint64_t lane = 0; lane < LANES; lane++) {
        sums[0] += first[lane];
        sums[1] += (uint64_t)LANES * second[lane] - lane * first[lane];
    }
    sums[0] = fold(sums[0]);
    sums[1] = fold(sums[1]);
}

// A zero must follow an odd number of bytes. Swapping the bytes of all words swaps those of the sums.
static uint32_t fletcher32(const unsigned char *bytes, size_t count) {
    enum { ROUND_BYTES = LANES * sizeof(uint16_t) };
    uint64_t sums[2] = {0};
    size_t done = 0;
    for (size_t rounds = 0; (rounds = (count - done) / ROUND_BYTES) > 0; done += rounds * ROUND_BYTES) {
        rounds = rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS;
        add_rounds(bytes + done, rounds, sums);
    }
    for (uint16_t word = 0; done < count; done += sizeof word) {
        memcpy(&word, bytes + done, sizeof word);
        sums[0] += word;
        sums[1] += sums[0];
    }
    return (uint32_t)be16toh((uint16_t)fold(sums[1])) << 16 | be16toh((uint16_t)fold(sums[0]));
}

// ---- Chunks

static size_t chunk_bytes(const MdChunkWriter *writer) {
    return (size_t)(writer->chunk_lines * writer->columns) * value_bytes[writer->type];
}

MdStatus md_chunk_writer_start(MdChunkWriter *writer) {
    const hid_t types[TYPES] = {H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT, H5T_NATIVE_INT32, H5T_NATIVE_UINT8};
    MD_HDF5_SCOPED hid_t type = H5Dget_type(writer->series), storage = H5Dget_create_plist(writer->series);
    hsize_t chunk[3] = {0, 1, 1};
    H5Pget_chunk(storage, 3, chunk);
    for (int axis = 1; axis < 3; axis++)
        writer->size[axis] = (hsize_t)md_series_size(writer->series, axis);
    writer->chunk_lines = (int64_t)chunk[1];
    writer->columns = writer->size[2] ? (int64_t)writer->size[2] : 1;
    for (writer->type = 0; writer->type < TYPES && H5Tequal(type, types[writer->type]) <= 0;)
        writer->type++;
    bool only_checksum = H5Pget_nfilters(storage) == 1 &&
                         H5Pget_filter2(storage, 0, NULL, NULL, NULL, 0, NULL, NULL) == H5Z_FILTER_FLETCHER32;
    if (writer->type == TYPES || !only_checksum || chunk[0] != 1 || (int64_t)chunk[2] != writer->columns)
        return MD_OK;
    writer->transfer = md_series_transfer();
    return (writer->bytes = md_allocate(chunk_bytes(writer) + sizeof(uint32_t), 1)) ? MD_OK : MD_ERROR;
}

static void convert(const MdChunkWriter *writer, const double *values, size_t count) {
    if (writer->type == DOUBLE)
        memcpy(writer->bytes, values, count * sizeof(double));
    for (size_t k = 0; writer->type == FLOAT && k < count; k++)
        ((float *)writer->bytes)[k] = (float)values[k];
    for (size_t k = 0; writer->type == INTEGER && k < count; k++)
        ((int32_t *)writer->bytes)[k] = (int32_t)values[k];
    for (size_t k = 0; writer->type == BYTE && k < count; k++)
        ((uint8_t *)writer->bytes)[k] = (uint8_t)values[k];
}

MdStatus md_chunk_writer_put(MdChunkWriter *writer, MdSeriesPart part, const double *values) {
    int64_t all = writer->size[1] ? (int64_t)writer->size[1] : 1, lines = part.count ? part.count : all;
    bool is_chunk = lines == writer->chunk_lines || (lines < writer->chunk_lines && part.first + lines == all);
    if (!writer->bytes || !is_chunk || part.first % writer->chunk_lines != 0)
        return md_series_write(writer->series, part, H5T_NATIVE_DOUBLE, values);
    unsigned char *bytes = writer->bytes;
    size_t count = (size_t)(lines * writer->columns), used = count * value_bytes[writer->type];
    size_t whole = chunk_bytes(writer);
    convert(writer, values, count);
    memset(bytes + used, 0, whole + sizeof(uint32_t) - used);
    memcpy(bytes + whole, &(uint32_t){htole32(fletcher32(bytes, whole))}, sizeof(uint32_t));
    writer->size[0] = (hsize_t)part.row + 1;
    if (part.first == 0)
        MD_TRY(md_hdf5_check(H5Dset_extent(writer->series, writer->size), "cannot resize a dataset"));
    hsize_t offset[] = {(hsize_t)part.row, (hsize_t)part.first, 0};
    return md_hdf5_check(H5Dwrite_chunk(writer->series, writer->transfer, 0, offset, whole + sizeof(uint32_t), bytes),
                         "cannot write a dataset");
}

void md_chunk_writer_release(MdChunkWriter *writer) {
    md_hdf5_release(&writer->series);
    md_hdf5_release(&writer->transfer);
    free(writer->bytes);
    *writer = (MdChunkWriter){0};
}
