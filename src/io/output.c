#include "io/output.h"

#include "base/clock.h"
#include "io/writer.h"
#include "plan/plan.h"

void md_output_add(MdSim *sim, MdOutput *output) {
    output->next = sim->outputs;
    sim->outputs = output;
}

void md_output_delete(MdSim *sim, MdOutput *output) {
    MdOutput **link = &sim->outputs;
    while (*link != output)
        link = &(*link)->next;
    *link = output->next;
    output->destroy(sim, output);
}

// A clock that stops while time is counted elsewhere.
double md_output_begin_wait(const MdSim *sim) {
    const MdTraffic *traffic = md_comm_traffic(sim->comm);
    return md_clock() - sim->writer->waited - traffic->wait_seconds - traffic->exchange_seconds;
}

void md_output_end_wait(const MdSim *sim, double began) {
    sim->writer->waited += md_output_begin_wait(sim) - began;
}

MdStatus md_outputs_begin(MdSim *sim) {
    for (MdOutput *output = sim->outputs; output; output = output->next) {
        output->written = -1;
        if (output->begin)
            MD_TRY(output->begin(sim, output));
    }
    MD_TRY(md_outputs_write(sim, false));
    sim->writer->waited = 0;
    return MD_OK;
}

void md_outputs_announce(MdSim *sim) {
    for (const MdOutput *output = sim->outputs; output; output = output->next)
        if (output->rebuilds && output->due == sim->step)
            md_plan_force_rebuild(sim, true);
}

MdStatus md_outputs_catch_up(MdSim *sim) {
    MdStatus status = MD_OK;
    sim->step--;
    for (MdOutput *output = sim->outputs; output && status == MD_OK; output = output->next)
        if (output->schedule && output->due <= sim->step)
            status = output->schedule(sim, output);
    sim->step++;
    return status;
}

MdStatus md_outputs_before_forces(MdSim *sim) {
    for (MdOutput *output = sim->outputs; output; output = output->next)
        if (output->due == sim->step && output->before_forces)
            MD_TRY(output->before_forces(sim, output));
    return MD_OK;
}

static MdStatus write_blocking(MdSim *sim, MdOutput *output) {
    MD_TRY(md_plan_sync(sim));
    double began = md_output_begin_wait(sim);
    MD_TRY(output->write(sim, output));
    md_output_end_wait(sim, began);
    return MD_OK;
}

MdStatus md_outputs_write(MdSim *sim, bool last_step) {
    for (MdOutput *output = sim->outputs; output; output = output->next)
        if (output->written != sim->step && (output->due == sim->step || (last_step && output->at_end))) {
            output->written = sim->step;
            MD_TRY(output->blocks ? write_blocking(sim, output) : output->write(sim, output));
            MD_TRY(md_comm_agree(sim->comm)); // if a file has failed, all ranks stop on this step
        } else if (output->idle) {
            MD_TRY(output->idle(sim, output));
        }
    return MD_OK;
}

MdStatus md_outputs_end(MdSim *sim) {
    for (MdOutput *output = sim->outputs; output; output = output->next)
        if (output->end)
            MD_TRY(output->end(sim, output));
    return md_writer_finish(sim->writer);
}
