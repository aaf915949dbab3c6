// Writing trajectories.
#include "io/dump/dump.h"
#include "input/script.h"

MD_COMMAND(dump) {
    return md_dump_create(sim, args, script->reader->text);
}

MD_COMMAND(write_dump) {
    MD_TRY(md_sim_needs_box(sim, args->command));
    return md_dump_once(sim, args, script->reader->text);
}

MD_COMMAND(dump_modify) {
    MdDump *dump = NULL;
    MD_TRY(md_dump_arg(sim, args, &dump));
    return md_dump_modify(sim, dump, args);
}

MD_COMMAND(undump) {
    MdDump *dump = NULL;
    MD_TRY(md_dump_arg(sim, args, &dump));
    return md_dump_close(sim, dump);
}
