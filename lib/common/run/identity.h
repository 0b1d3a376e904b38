/* identity.h: who the calling process is, as its files name it. No malloc. */
#ifndef HL_COMMON_RUN_IDENTITY_H
#define HL_COMMON_RUN_IDENTITY_H

#include "common/run/job.h"

#include <limits.h>

/* This machine's name, as records spell it. */
void hl_identity_host(char host[HL_RECORD_FIELD_SIZE]);

#define HL_HIDDEN_HOST_PREFIX "hidden-"
enum { HL_HIDDEN_HOST_DIGITS = 12 };

/* The alias for the host's name under info:hidden. It differs between machines, and between boots. Only on
 * the machine itself can it be matched with the name. */
void hl_identity_hidden_host(char host[HL_RECORD_FIELD_SIZE]);

struct hl_identity {
	int pid, parent_pid;
	uint64_t start_ticks;
	char host[HL_RECORD_FIELD_SIZE];
	char program[NAME_MAX + 1];
	struct hl_job job;
};

/* `program` is a path, of which the last part counts. Under info:hidden, the program, the host and the job
 * get aliases. */
void hl_identity_read(struct hl_identity *self, const char *program, char *const *environment);
/* Reads the pids and the start time again, after fork. */
void hl_identity_refresh(struct hl_identity *self);
/* A record of this process, with no figures yet. */
struct hl_record hl_identity_record(const struct hl_identity *self);
/* Differs between processes, even with one pid, and survives exec. */
uint64_t hl_identity_key(const struct hl_identity *self);

#endif
