#include "common/run/identity.h"

#include "common/options/options.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/utsname.h>

void hl_identity_host(char host[HL_RECORD_FIELD_SIZE])
{
	struct utsname names = { 0 };

	HL_SYS(SYS_uname, &names);
	hl_record_set_field(host, names.nodename);
}

void hl_identity_hidden_host(char host[HL_RECORD_FIELD_SIZE])
{
	char secret[HL_BOOT_ID_SIZE];

	hl_process_boot_id(secret);
	hl_identity_host(host);
	/* A hash of the name alone could be reversed by trying names, so the boot id salts it. */
	uint64_t alias = *secret ? hl_hash_string(hl_hash_string(0, secret), host) >> 16 : 0;
	hl_snprintf(host, HL_RECORD_FIELD_SIZE, HL_HIDDEN_HOST_PREFIX "%012lx", alias);
}

void hl_identity_refresh(struct hl_identity *self)
{
	struct hl_process_status status;

	hl_process_status(0, &status);
	self->pid = hl_sys_getpid();
	self->parent_pid = status.parent_pid;
	self->start_ticks = status.start_ticks;
}

static bool is_hidden(char *const *environment)
{
	const struct hl_option *option = &hl_options[HL_OPT_INFO_HIDDEN];
	const char *variable, *text = hl_option_lookup(option, environment, &variable);
	uint64_t value;

	return text && hl_option_parse(option, text, &value) && value;
}

void hl_identity_read(struct hl_identity *self, const char *program, char *const *environment)
{
	hl_job_read(&self->job, environment);
	if (is_hidden(environment)) {
		HL_SNPRINTF(self->program, "program");
		hl_identity_hidden_host(self->host);
		self->job.id[0] = '\0';
	} else {
		HL_SNPRINTF(self->program, "%s", hl_path_name(program));
		hl_identity_host(self->host);
	}
	hl_identity_refresh(self);
}

struct hl_record hl_identity_record(const struct hl_identity *self)
{
	struct hl_record record = {
		.rank = self->job.rank, .pid = self->pid, .vmhwm_bytes = -1, .vmrss_bytes = -1
	};

	memcpy(record.host, self->host, sizeof record.host);
	memcpy(record.job, self->job.id, sizeof record.job);
	return record;
}

uint64_t hl_identity_key(const struct hl_identity *self)
{
	return hl_hash_string(self->start_ticks << 24 ^ (uint64_t)self->pid, self->host);
}
