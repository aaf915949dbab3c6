// compute property/atom: attributes of atoms as per-atom values.
#include "comm/comm.h"
#include "compute/compute.h"
#include "expr/value.h"
#include "kernel/op/per_atom.h"

typedef struct {
    MdCompute compute;
    MdAtomProperties properties;
} Properties;

static MdStatus update(MdSim *sim, MdSource *source, MD_UNUSED MdShape shape) {
    return md_plan_map(sim, atom_properties, MD_OWNED, 0, &((Properties *)source)->properties, MD_NO_SUM);
}

static MdStatus take_property(const MdSim *sim, MdArgs *args, MdOperand *property) {
    if (md_args_take(args, "proc")) {
        *property = (MdOperand){MD_OPERAND_CONSTANT, .constant = md_comm_rank(sim->comm)};
        return MD_OK;
    }
    if (!md_attribute_find(md_args_peek(args), property))
        return md_args_unknown(args);
    args->next++;
    return md_attribute_resolve(sim, args->command, property);
}

static MdStatus create(MdSim *sim, MdCompute *compute, MdArgs *args) {
    MdAtomProperties *properties = &((Properties *)compute)->properties;
    do {
        if (properties->count == MD_MOST_PROPERTIES)
            return md_fail("compute property/atom: the limit is %d properties", MD_MOST_PROPERTIES);
        MD_TRY(take_property(sim, args, &properties->property[properties->count++]));
    } while (md_args_more(args));
    compute->source.update = update;
    MD_TRY(md_source_per_atom(sim, &compute->source, properties->count));
    properties->out = compute->source.field;
    properties->group = compute->source.group;
    return MD_OK;
}

MD_COMPUTE_STYLE(property_atom) = {"property/atom", sizeof(Properties), create};
