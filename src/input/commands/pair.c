#include "pair/pair.h"
#include "input/command.h"

MD_COMMAND(pair_style) {
    return md_pair_style(sim, args);
}

MD_COMMAND(pair_coeff) {
    return md_pair_coeff(sim, args);
}

MD_COMMAND(pair_modify) {
    return md_pair_modify(sim, args);
}

MD_COMMAND(pair_write) {
    return md_pair_write(sim, args);
}
