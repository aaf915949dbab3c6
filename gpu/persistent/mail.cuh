// How the blocks of the persistent kernel talk. A fence and a flag would cost two trips through L2, so positions, sums
// and global values travel in *packets* instead: 16 bytes that one instruction moves whole, and that carry the moment
// for which they are meant. The receiver reads until that is the moment it expects. None of this passes through L1.
#pragma once

#include "barrier.cuh"

struct MdBoard {
    unsigned arrivals; // at the barrier
    uint64_t moved;    // the last moment at whose end an atom had moved half the skin
};

__device__ __forceinline__ uint4 md_packet(double value, unsigned third, unsigned fourth) {
    return make_uint4(__double2loint(value), __double2hiint(value), third, fourth);
}

__device__ __forceinline__ uint4 md_packet(double value, uint64_t moment) {
    return md_packet(value, moment, moment >> 32);
}

__device__ __forceinline__ double md_packet_value(uint4 packet) {
    return __hiloint2double(packet.y, packet.x);
}

__device__ __forceinline__ uint64_t md_packet_moment(uint4 packet) {
    return static_cast<uint64_t>(packet.w) << 32 | packet.z;
}

// Whether a board, read as a packet, shows a halt in this launch before the moment `now`.
__device__ __forceinline__ bool md_board_halts(uint4 board, uint64_t first, uint64_t now) {
    return md_packet_moment(board) >= first && md_packet_moment(board) < now;
}

// Every worker that passes the next barrier sees it.
__device__ __forceinline__ void md_board_mark_moved(MdBoard *board, uint64_t moment) {
    *static_cast<volatile uint64_t *>(&board->moved) = moment;
    __threadfence();
}
