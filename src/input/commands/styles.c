// Defining, changing and deleting fixes and computes.
#include "compute/compute.h"
#include "fix/fix.h"
#include "input/command.h"
#include "state/restart.h"

static MdStatus define_source(MdSim *sim, MdArgs *args, char kind) {
    const char *id = md_args_peek(args);
    MD_TRY(kind == 'f' ? md_fix_create(sim, args) : md_compute_create(sim, args));
    return md_restart_restore(sim, md_source_find(sim, kind, id));
}

MD_COMMAND(fix) {
    return define_source(sim, args, 'f');
}

MD_COMMAND(compute) {
    return define_source(sim, args, 'c');
}

static MdStatus take_source(MdSim *sim, MdArgs *args, char kind, MdSource **source) {
    const char *id = NULL;
    MD_TRY(md_args_word(args, "the ID", &id));
    return md_source_need(sim, kind, id, args->command, source);
}

static MdStatus delete_source(MdSim *sim, MdArgs *args, char kind) {
    MdSource *source = NULL;
    MD_TRY(take_source(sim, args, kind, &source));
    MdStatus status = md_fix_close_file(source);
    md_source_delete(sim, source);
    return status;
}

MD_COMMAND(unfix) {
    return delete_source(sim, args, 'f');
}

MD_COMMAND(uncompute) {
    return delete_source(sim, args, 'c');
}

MD_COMMAND(fix_modify) {
    MdSource *source = NULL;
    MD_TRY(take_source(sim, args, 'f', &source));
    do
        MD_TRY(md_fix_modify(sim, (MdFix *)source, args));
    while (md_args_more(args));
    return MD_OK;
}

MD_COMMAND(compute_modify) {
    MdSource *source = NULL;
    MD_TRY(take_source(sim, args, 'c', &source));
    MdCompute *compute = (MdCompute *)source;
    do {
        if (md_args_take(args, "extra/dof") || md_args_take(args, "extra"))
            MD_TRY(md_args_real(args, "extra/dof", &compute->extra_dof));
        else if (md_args_take(args, "dynamic/dof") || md_args_take(args, "dynamic"))
            MD_TRY(md_args_bool(args, "dynamic/dof", &compute->dynamic_dof));
        else
            return md_args_unknown(args);
    } while (md_args_more(args));
    return MD_OK;
}
