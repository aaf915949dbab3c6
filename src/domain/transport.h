// How the rows of a halo get from one rank's device to another's. Each pair of ranks has a channel of one kind:
//
//   ipc     the pack operation writes straight into the peer's device memory, and a small message says when it is done
//   direct  MPI sends from device memory to device memory
//   staged  the operations write and read pinned host memory, which MPI sends
//
// Channels belong to the instance and outlive `clear`, because IPC memory cannot be freed without asking the peer.
#ifndef MD_DOMAIN_TRANSPORT_H
#define MD_DOMAIN_TRANSPORT_H

#include "backend.h"
#include "base/log.h"
#include "comm/comm.h"
#include "kernel/op/halo.h"

typedef enum { MD_TRANSPORT_AUTO, MD_TRANSPORT_IPC, MD_TRANSPORT_DIRECT, MD_TRANSPORT_STAGED } MdTransport;
#define MD_TRANSPORT_NAMES "auto ipc direct staged"

typedef struct MdChannels MdChannels;

// Collective, once the back end is open.
MdStatus md_transport_start(MdComm *comm, MdBackend *backend, MdTransport wanted, MdChannels **channels);
// Collective, also after a failure that all ranks know of. Closes every channel; the next exchange opens them again.
// It accepts NULL, and is due before the channels are freed.
void md_transport_reset(const MdComm *comm, MdChannels *all);

// One exchange, on all ranks together; the mailboxes' counts must match those of the peers.
// Makes room for rows of so many words and sets the mailboxes' addresses. `turn` says which of them to use.
MdStatus md_transport_prepare(MdChannels *all, MdPeer *peers, int count, int words, int *turn);
// Once the device has filled the outboxes, and finished with the inboxes of the exchange before: fills the inboxes.
MdStatus md_transport_deliver(MdChannels *all, const MdPeer *peers, int count, int words);

// Collective. The first call logs how many channels there are of each kind.
MdStatus md_transport_announce(MdChannels *all, MdLog *log);

#endif
