// The host's side of the checking back end: it queues launches, and runs them as late as backend.h and the lag allow.
#include "base/assert.h"
#include "base/memory.h"
#include "device.h"
#include "plan/queue.h"

#include <stdio.h>
#include <string.h>

// ---- Running the queue

static void note(Device *device, MdStatus status) {
    if (status != MD_OK && !device->failure.message[0])
        device->failure = *md_error();
}

static MdStatus tell(Device *device) {
    device->failure_told = device->failure.message[0];
    return device->failure_told ? md_fail("%s", device->failure.message) : MD_OK;
}

static void run_first(Device *device) {
    Launch *launch = device->first;
    device->first = launch->next;
    device->queued--;
    if (launch->kind == LAUNCH_EVENT)
        device->pending[launch->event]--;
    pthread_mutex_lock(&device->lock);
    if (!device->failure.message[0])
        note(device, md_checking_run(device, launch));
    pthread_mutex_unlock(&device->lock);
    free(launch);
}

static void run_all_but(Device *device, int left) {
    while (device->queued > left)
        run_first(device);
}

static int random_below(Device *device, int bound) {
    device->random += 0x9e3779b97f4a7c15u;
    return (int)(mix(mix(device->random, 0), 0) % (uint64_t)bound);
}

// After a launch.
static MdStatus catch_up(Device *device) {
    int lag = device->settings.lag;
    if (lag == MD_RANDOM_LAG)
        lag = random_below(device, 6) ? MD_LONGEST_LAG : random_below(device, device->queued + 1);
    if (!device->holds)
        run_all_but(device, lag);
    return tell(device);
}

// Every call but those that the persistent kernel takes begins with this.
static Device *enter(MdBackend *b, const char *call) {
    Device *device = (Device *)b;
    if (device->holds || b->in_persistent)
        note(device, md_fail("Checking: `%s` comes before end_persistent", call));
    return device;
}

// With -1, those of every event.
static void finish_late_copies(Device *device, int event) {
    int kept = 0;
    pthread_mutex_lock(&device->lock);
    for (int k = 0; k < device->late_count; k++) {
        LateCopy late = device->late[k];
        if (event < 0 || late.event == event)
            memcpy(late.to, late.from, late.bytes);
        else
            device->late[kept++] = late;
    }
    device->late_count = kept;
    pthread_mutex_unlock(&device->lock);
}

static Device *finish_everything(MdBackend *b, const char *call) {
    Device *device = enter(b, call);
    run_all_but(device, 0);
    finish_late_copies(device, -1);
    return device;
}

// ---- Memory

static MdStatus allocate(MdBackend *b, MdMemoryKind kind, size_t bytes, void **block) {
    Device *device = enter(b, "allocate");
    bytes = md_padded(bytes);
    MD_TRY(tell(device));
    MD_TRY(MD_RESIZE(device->blocks, device->block_count + 1));
    MD_TRY(device->cpu->ops->allocate(device->cpu, kind, bytes, block));
    device->blocks[device->block_count++] = (Block){*block, bytes, kind};
    b->bytes_held = device->cpu->bytes_held;
    return MD_OK;
}

static void release(MdBackend *b, MdMemoryKind kind, void *data) {
    if (!data)
        return;
    Device *device = finish_everything(b, "release");
    for (Block *block = device->blocks; block < device->blocks + device->block_count; block++)
        if (block->data == data && block->kind == kind) {
            poison(data, block->bytes);
            device->cpu->ops->release(device->cpu, kind, data);
            b->bytes_held = device->cpu->bytes_held;
            *block = device->blocks[--device->block_count];
            return;
        }
    note(device, md_fail("Checking: a block is released that is not allocated, or of another kind"));
}

static MdStatus copy(MdBackend *b, void *to, const void *from, size_t bytes) {
    Device *device = enter(b, "copy");
    run_all_but(device, 0);
    MD_TRY(tell(device));
    return device->cpu->ops->copy(device->cpu, to, from, bytes);
}

// The copy happens only when somebody waits for its event.
static MdStatus copy_aside(MdBackend *b, void *to, const void *from, size_t bytes, int event) {
    Device *device = enter(b, "copy_aside");
    run_all_but(device, 0);
    MD_TRY(tell(device));
    poison(to, bytes);
    pthread_mutex_lock(&device->lock);
    MdStatus status = MD_RESIZE(device->late, device->late_count + 1);
    if (status == MD_OK)
        device->late[device->late_count++] = (LateCopy){to, from, bytes, event};
    pthread_mutex_unlock(&device->lock);
    return status;
}

static MdStatus share(MdBackend *b, void *block, MdIpcHandle *handle) {
    MdBackend *cpu = enter(b, "share")->cpu;
    return cpu->ops->share(cpu, block, handle);
}

static MdStatus attach(MdBackend *b, const MdIpcHandle *handle, void **block) {
    MdBackend *cpu = enter(b, "attach")->cpu;
    return cpu->ops->attach(cpu, handle, block);
}

static void detach(MdBackend *b, void *block) {
    MdBackend *cpu = finish_everything(b, "detach")->cpu;
    cpu->ops->detach(cpu, block);
}

// ---- Launches

static MdStatus append(Device *device, LaunchKind kind, size_t copied_bytes, Launch **launch) {
    const MdBackend *b = &device->base;
    if (!(*launch = md_allocate(1, sizeof(Launch) + copied_bytes)))
        return MD_ERROR;
    (*launch)->kind = kind;
    (*launch)->view = b->view;
    (*launch)->precision = b->precision;
    memcpy((*launch)->spare, b->spare, sizeof b->spare);
    *(device->first ? &device->last->next : &device->first) = *launch;
    device->last = *launch;
    device->queued++;
    return MD_OK;
}

// Operations see only the device's copy.
static MdStatus check_table(const MdView *s) {
    if (!s->device_table || memcmp(s->table, s->device_table, (size_t)s->fields * sizeof *s->table) != 0)
        return md_fail("Checking: the field table has not been sent to the device");
    return MD_OK;
}

static bool reads_what_other_writes(const MdPassOp *op, const MdPassOp *other) {
    for (const MdRange *range = op->range; range < op->range + op->ranges; range++)
        if (!range->writes && md_ranges_conflict(range, 1, other->range, other->ranges))
            return true;
    return false;
}

// Atom operations may add to the same values; scalar operations of one wave may share none that either writes.
static MdStatus check_order(const MdPass *pass, int earlier, int later) {
    const MdPassOp *a = &pass->op[earlier], *b = &pass->op[later];
    if (later < pass->atom_ops && (reads_what_other_writes(a, b) || reads_what_other_writes(b, a)))
        return md_fail("Checking: %s and %s are in one pass, but one reads what the other adds to", md_ops[a->id].name,
                       md_ops[b->id].name);
    if (earlier >= pass->atom_ops && a->wave >= b->wave && md_ranges_conflict(a->range, a->ranges, b->range, b->ranges))
        return md_fail("Checking: %s depends on %s, but is in no later wave", md_ops[b->id].name, md_ops[a->id].name);
    return MD_OK;
}

static MdStatus check_pass(const MdPass *pass, bool checks) {
    int bytes = 0;
    MD_ASSERT(pass->atom_ops <= pass->ops && pass->ops <= MD_PASS_OPS);
    MD_ASSERT(!checks || (pass->ops == pass->atom_ops && pass->uses & MD_READ_X));
    for (int k = 0; k < pass->ops; k++) {
        const Operation *operation = &md_checking_ops[pass->op[k].id];
        MD_ASSERT(k < pass->atom_ops ? operation->body.on_atom != NULL : operation->body.on_values != NULL);
        MD_ASSERT(pass->op[k].bytes % 8 == 0 && (size_t)pass->op[k].bytes <= md_padded(operation->bytes));
        bytes += pass->op[k].bytes;
        for (int earlier = 0; earlier < k; earlier++)
            MD_TRY(check_order(pass, earlier, k));
    }
    MD_ASSERT(bytes == pass->bytes && bytes <= MD_PASS_BYTES);
    return MD_OK;
}

static MdStatus append_with_pass(Device *device, LaunchKind kind, const MdPass *pass, Launch **launch) {
    size_t bytes = 0;
    for (int k = 0; pass && k < pass->ops; k++)
        bytes += (size_t)pass->op[k].bytes + (size_t)pass->op[k].ranges * sizeof(MdRange);
    MD_ASSERT(!device->holds || device->base.in_persistent);
    MD_ASSERT(!device->base.in_persistent || device->base.offers_persistent);
    MD_TRY(check_table(&device->base.view));
    MD_TRY(append(device, kind, bytes, launch));
    device->holds = device->base.in_persistent;
    device->counts.persistent += device->holds;
    if (!pass)
        return MD_OK;
    memcpy(&(*launch)->pass, pass, offsetof(MdPass, op) + (size_t)pass->ops * sizeof(MdPassOp));
    char *next = (*launch)->copies;
    for (MdPassOp *op = (*launch)->pass.op; op < (*launch)->pass.op + pass->ops; op++) {
        op->params = memcpy(next, op->params, (size_t)op->bytes);
        op->range = memcpy(next + op->bytes, op->range, (size_t)op->ranges * sizeof(MdRange));
        next += (size_t)op->bytes + (size_t)op->ranges * sizeof(MdRange);
    }
    return MD_OK;
}

static MdStatus pass(MdBackend *b, const MdPass *given) {
    Launch *launch = NULL;
    MD_TRY(check_pass(given, given->checks));
    MD_TRY(append_with_pass((Device *)b, LAUNCH_PASS, given, &launch));
    return catch_up((Device *)b);
}

static MdStatus check_job(Device *device, const MdForceJob *job) {
    const MdBackend *b = &device->base;
    MD_ASSERT(job->steps >= 1 && job->steps <= MD_MAX_REPEATS && job->checks >> (job->steps - 1) <= 1);
    MD_ASSERT(job->then || (job->steps == 1 && !job->checks));
    MD_ASSERT(job->part == MD_ALL_ATOMS || job->steps == 1);
    MD_ASSERT(job->sweep->is_mixed == (b->precision == MD_MIXED));
    if (b->in_persistent && !job->sweep->embeds) {
        MD_ASSERT(job->part == MD_ALL_ATOMS && !job->use.adds);
        MD_ASSERT(!device->held_sweep ||
                  (device->held_sweep == job->sweep && device->held_energy == job->sweep->energy));
        device->held_sweep = job->sweep;
        device->held_energy = job->sweep->energy;
    }
    return job->then ? check_pass(job->then, job->checks) : MD_OK;
}

static MdStatus forces(MdBackend *b, const MdForceJob *job) {
    Device *device = (Device *)b;
    bool swaps = b->moves_to_spare && !b->in_persistent && job->then && job->then->uses & MD_STORE_X;
    MD_TRY(check_job(device, job));
    for (int step = 0; step < job->steps; step++) {
        Launch *launch = NULL;
        MD_TRY(append_with_pass(device, LAUNCH_STEP, job->then, &launch));
        launch->view.ticket += (uint64_t)(step * job->tickets);
        launch->view.step += step;
        launch->pass.checks = job->checks >> step & 1;
        launch->step.sweep = *job->sweep;
        launch->step.job = (MdForceJob){&launch->step.sweep, job->use, job->part, job->box_changes, .steps = 1};
        launch->step.swaps = swaps;
        launch->step.keeps_velocities = b->keeps_velocities;
        if (swaps && job->part != MD_INTERIOR)
            md_backend_swap(b, MD_X);
    }
    device->counts.repeated += job->steps - 1;
    return catch_up(device);
}

// It runs at once: this device works only within its host's calls, and the others wait for it.
static MdStatus meet(MdBackend *b, const MdMeeting *meeting, const MdPass *then) {
    Device *device = enter(b, "meet");
    Launch *launch = NULL;
    MD_ASSERT(!b->meets_next && md_meeting_values(meeting) <= MD_NOTICE_VALUES && !(then && then->atom_ops));
    MD_TRY(then ? check_pass(then, false) : MD_OK);
    MD_TRY(append_with_pass(device, LAUNCH_MEETING, then, &launch));
    launch->meeting = *meeting;
    run_all_but(device, 0);
    return tell(device);
}

static MdStatus end_persistent(MdBackend *b) {
    Device *device = (Device *)b;
    device->holds = false;
    device->held_sweep = NULL;
    return catch_up(device);
}

// A back end is not told what a map declares, so the linker puts this between the queue and its launches.
// NOLINTBEGIN(bugprone-reserved-identifier)
MdStatus __real_md_launch_map(MdSim *sim);
MdStatus __wrap_md_launch_map(MdSim *sim) {
    if (sim->backend->ops->pass == pass)
        ((Device *)sim->backend)->map_uses = (int)sim->plan->items[sim->plan->next].op.uses;
    return __real_md_launch_map(sim);
}
// NOLINTEND(bugprone-reserved-identifier)

static MdStatus map(MdBackend *b, MdOpId op, const void *params, int count, const MdReduction *reduction) {
    Device *device = enter(b, "map");
    Launch *launch = NULL;
    MD_ASSERT(!md_ops[op].access && count >= 0);
    if (device->map_uses != UNDECLARED)
        MD_TRY(check_table(&b->view));
    MD_TRY(append(device, LAUNCH_MAP, md_checking_ops[op].bytes, &launch));
    memcpy(launch->copies, params, md_checking_ops[op].bytes);
    launch->map.op = op;
    launch->map.count = count;
    launch->map.uses = device->map_uses;
    launch->map.reduction = *reduction;
    device->map_uses = UNDECLARED;
    return catch_up(device);
}

static MdStatus sort(MdBackend *b, const MdSortJob *job) {
    static const int table_to_come = 0; // run.c puts the CPU back end's in its place
    Device *device = enter(b, "sort");
    Launch *launch = NULL;
    MD_TRY(check_table(&b->view));
    MD_TRY(append(device, LAUNCH_SORT, 0, &launch));
    launch->sort = *job;
    (job->ghosts ? &b->view.grid.ghosts : &b->view.grid.owned)->start = &table_to_come;
    b->offers_persistent = false;
    if (!job->ghosts)
        md_backend_swap_kept(b);
    return catch_up(device);
}

static MdStatus list(MdBackend *b, const MdListRule *rule, const MdBox *box, bool grow, bool afresh) {
    Device *device = enter(b, "list");
    Launch *launch = NULL;
    MD_ASSERT(grow || !afresh);
    MD_TRY(append(device, LAUNCH_LIST, 0, &launch));
    launch->list.rule = *rule;
    launch->list.box = *box;
    launch->list.grow = grow;
    launch->list.afresh = afresh;
    b->offers_persistent = device->settings.persistent >> device->lists_asked++ % 64 & 1;
    if (grow)
        run_all_but(device, 0);
    return catch_up(device);
}

static MdStatus list_info(MdBackend *b, MdListInfo *info) {
    Device *device = enter(b, "list_info");
    run_all_but(device, 0);
    MD_TRY(tell(device));
    MD_ASSERT(device->lists_fit);
    return device->cpu->ops->list_info(device->cpu, info);
}

// ---- Events

static MdStatus record(MdBackend *b, int event) {
    Device *device = enter(b, "record");
    Launch *launch = NULL;
    MD_ASSERT(event >= 0 && event < MD_EVENTS);
    MD_TRY(append(device, LAUNCH_EVENT, 0, &launch));
    launch->event = event;
    device->pending[event]++;
    return tell(device);
}

static MdStatus wait_for(MdBackend *b, int event) {
    if (event == MD_EVENT_OUTPUT) { // perhaps on another thread
        finish_late_copies((Device *)b, event);
        return MD_OK;
    }
    Device *device = enter(b, "wait");
    while (event < 0 ? device->queued : device->pending[event])
        run_first(device);
    return tell(device);
}

// Each call gets the device one launch further, so that the host sees a halt with the rest still to come.
static MdStatus is_idle(MdBackend *b, bool *idle) {
    Device *device = enter(b, "is_idle");
    *idle = !device->queued;
    if (!*idle)
        run_first(device);
    return tell(device);
}

static MdStatus seconds(MdBackend *b, int from, int to, double *between) {
    Device *device = enter(b, "seconds");
    MD_ASSERT(!device->pending[from] && !device->pending[to]);
    return device->cpu->ops->seconds(device->cpu, from, to, between);
}

// ---- Opening and closing

static MdStatus write_record(const Device *device) {
    FILE *file = fopen(device->settings.record, "w");
    if (!file)
        return md_fail("Checking: cannot open %s", device->settings.record);
    fprintf(file, "early halts %d\n", device->counts.early_halts);
    for (int op = 0; op < md_checking_op_count; op++)
        if (md_ops[op].access)
            fprintf(file, "audits %s %d\n", md_ops[op].name, device->op[op].audits);
    return fclose(file) == 0 ? MD_OK : md_fail("Checking: cannot write %s", device->settings.record);
}

static MdStatus close_device(MdBackend *b) {
    Device *device = finish_everything(b, "close");
    bool failed = !device->failure_told && tell(device) != MD_OK;
    failed |= device->settings.record && write_record(device) != MD_OK;
    for (int k = 0; k < device->block_count; k++)
        device->cpu->ops->release(device->cpu, device->blocks[k].kind, device->blocks[k].data);
    failed |= device->cpu->ops->close(device->cpu) != MD_OK;
    pthread_mutex_destroy(&device->lock);
    free(device->blocks);
    free(device->late);
    free(device);
    return failed ? MD_ERROR : MD_OK;
}

static const MdBackendOps ops = {
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .copy_aside = copy_aside,
    .share = share,
    .attach = attach,
    .detach = detach,
    .pass = pass,
    .map = map,
    .sort = sort,
    .list = list,
    .forces = forces,
    .list_info = list_info,
    .end_persistent = end_persistent,
    .meet = meet,
    .record = record,
    .wait = wait_for,
    .is_idle = is_idle,
    .seconds = seconds,
};

MdStatus md_checking_open(const MdCheckingSettings *settings, MdPrecision precision, MdBackend **backend) {
    size_t table_bytes = (size_t)md_checking_op_count * sizeof(Operation);
    MD_SCOPED Device *device = md_allocate(1, sizeof(Device) + table_bytes);
    MD_TRY(device ? md_cpu_open(precision, &device->cpu) : MD_ERROR);
    memcpy(device->op, md_checking_ops, table_bytes);
    device->base = *device->cpu;
    device->base.ops = &ops;
    device->base.moves_to_spare = settings->moves_to_spare;
    device->base.atom_steps_ahead = 1e9;
    device->settings = *settings;
    device->random = settings->seed;
    device->map_uses = UNDECLARED;
    pthread_mutex_init(&device->lock, NULL);
    *backend = &device->base;
    device = NULL;
    return MD_OK;
}

MdCheckingCounts md_checking_counts(const MdBackend *backend) {
    return ((const Device *)backend)->counts;
}

void md_checking_replace(MdBackend *backend, MdOpId op, MdOpBody body) {
    ((Device *)backend)->op[op].body = body;
}
