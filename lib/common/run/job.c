/* A launcher is the program that starts the ranks of a job. Launchers nest, and an inner one leaves the
 * variables of the outer ones in place. So rank, size and the launch's identity all come from one row of the
 * table below, the innermost launcher's. */
#include "common/run/job.h"

#include "common/options/options.h"
#include "common/sys/lines.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <string.h>

#define HYDRA_PROXY "hydra_pmi_proxy"

enum { MAX_ANCESTORS = 16 };

struct hl_launcher {
	/* Names of variables. All but `rank` may be NULL. `rank` counts only where `marker` is set too. */
	const char *marker, *rank, *rank_count, *rank_on_host;
	const char *launch_id; /* the same for all ranks of a launch, and for no other launch */
	/* Is tried before launch_id. Returns whether it has made the key unique. */
	bool (*identify)(uint64_t *key, char *const *environment);
	/* The ranks' parent, where that is a daemon with an environment of its own. */
	const char *daemon;
};

static const char *value_of(char *const *environment, const char *name)
{
	return name ? hl_environment_get(environment, name) : NULL;
}

/* -1 if the variable holds no number. */
static int number_in(char *const *environment, const char *name)
{
	const char *text = value_of(environment, name);
	uint64_t value;

	return text && hl_scan_number(&text, 10, &value) && !*text && value <= INT32_MAX ? (int)value : -1;
}

static bool add_variable(uint64_t *key, char *const *environment, const char *name)
{
	const char *value = value_of(environment, name);

	if (value)
		*key = hl_hash_string(*key, value);
	return value;
}

/* Replaces `status`, which is a process's, with that of its parent. Returns the parent's pid, or 0. */
static int move_to_parent(struct hl_process_status *status)
{
	int pid = status->parent_pid;

	return pid && hl_process_status(pid, status) ? pid : 0;
}

static bool add_control_port(uint64_t *key, int proxy)
{
	static const char option[] = "--control-port";
	char path[32], arguments[512];
	long length =
		hl_sys_read_file(HL_SNPRINTF(path, "/proc/%d/cmdline", proxy), arguments, sizeof arguments);
	const char *found = length > 0 ? memmem(arguments, (size_t)length, option, sizeof option) : NULL;

	if (found)
		*key = hl_hash_string(*key, found + sizeof option);
	return found;
}

/* MPICH names its launch nowhere in the environment. But the proxy that starts the ranks of each node has the
 * address of the one mpiexec among its arguments. Intel MPI's proxy does not, and sets a variable. */
static bool identify_hydra(uint64_t *key, char *const *environment)
{
	struct hl_process_status status;

	(void)environment;
	hl_process_status(0, &status);
	for (int step = 0, pid; step < MAX_ANCESTORS && (pid = move_to_parent(&status)); step++)
		if (strcmp(status.name, HYDRA_PROXY) == 0)
			return add_control_port(key, pid);
	return false;
}

/* Before version 5, the PMIx namespace is only 16 bits that come from mpirun's host and pid. */
static bool identify_open_mpi(uint64_t *key, char *const *environment)
{
	return add_variable(key, environment, "OMPI_MCA_orte_precondition_transports");
}

/* The run's id and address are as a rule the same each time. A launch with one agent is known by the new
 * folder that the agent makes for each attempt: a worker's error file is FOLDER/LOCAL_RANK/error.json. */
static bool identify_torchrun(uint64_t *key, char *const *environment)
{
	const char *file = value_of(environment, "TORCHELASTIC_ERROR_FILE");
	const char *end = file ? strrchr(file, '/') : NULL;

	add_variable(key, environment, "TORCHELASTIC_RUN_ID");
	add_variable(key, environment, "MASTER_PORT");
	end = end ? memrchr(file, '/', (size_t)(end - file)) : NULL;
	if (!end || number_in(environment, "GROUP_WORLD_SIZE") != 1)
		return false;
	for (; file < end; file++)
		*key = hl_hash_string(*key, (char[]){ *file, '\0' });
	return true;
}

enum { TORCHRUN, OPEN_MPI, HYDRA_BY_PORT, HYDRA, FLUX, PALS, PMIX, PMI, MVAPICH, SLURM, LAUNCHER_COUNT };

/* Where /proc does not tell which launcher is the innermost, the first row counts: this is the usual order of
 * nesting, from the inside. PMIX and PMI stand for any other launcher that serves those interfaces. */
static const struct hl_launcher launchers[LAUNCHER_COUNT] = {
	[TORCHRUN] = { "TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", "LOCAL_RANK",
	               .identify = identify_torchrun },
	[OPEN_MPI] = { NULL, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
	               "PMIX_NAMESPACE", .identify = identify_open_mpi },
	[HYDRA_BY_PORT] = { "MPI_LOCALRANKID", "PMI_ID", NULL, "MPI_LOCALRANKID", "I_MPI_HYDRA_UUID",
	                    identify_hydra, HYDRA_PROXY },
	[HYDRA] = { "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "I_MPI_HYDRA_UUID",
	            identify_hydra, HYDRA_PROXY },
	[FLUX] = { NULL, "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", "FLUX_JOB_ID",
	           .daemon = "flux-shell" },
	[PALS] = { NULL, "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_APID", .daemon = "palsd" },
	[PMIX] = { NULL, "PMIX_RANK", .launch_id = "PMIX_NAMESPACE" },
	[PMI] = { NULL, "PMI_RANK", "PMI_SIZE", .launch_id = "PMI_JOBID" },
	[MVAPICH] = { NULL, "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE",
	              .rank_on_host = "MV2_COMM_WORLD_LOCAL_RANK" },
	[SLURM] = { NULL, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_ID",
	            .daemon = "slurmstepd" },
};

/* Bit N stands for launchers[N]. */
typedef unsigned launcher_set;

static int first_of(launcher_set set)
{
	return __builtin_ctz(set);
}

static launcher_set launchers_in(char *const *environment)
{
	launcher_set found = 0;

	for (int id = 0; id < LAUNCHER_COUNT; id++)
		if (number_in(environment, launchers[id].rank) >= 0 &&
		    (!launchers[id].marker || value_of(environment, launchers[id].marker)))
			found |= 1U << id;
	if (found & 1U << PMIX && found & 1U << SLURM) {
		const char *space = value_of(environment, "PMIX_NAMESPACE");
		if (space && hl_starts_with(space, "slurm."))
			found &= ~(1U << PMIX);
	}
	return found;
}

/* Only this many bytes of a variable count. */
enum { MAX_ENTRY = 128 };

static bool is_entry_of(char *entry, const char *name)
{
	return value_of((char *[]){ entry, NULL }, name);
}

/* A launcher's fingerprint is a hash of the values of its variables, in any order. */
static void add_to_fingerprints(uint64_t prints[LAUNCHER_COUNT], launcher_set set, char *entry)
{
	for (; set; set &= set - 1) {
		const struct hl_launcher *launcher = &launchers[first_of(set)];
		if (is_entry_of(entry, launcher->marker) || is_entry_of(entry, launcher->rank) ||
		    is_entry_of(entry, launcher->rank_count) || is_entry_of(entry, launcher->launch_id))
			prints[first_of(set)] += hl_hash_string(0, entry);
	}
}

/* The launchers in `set` whose variables differ in the environment of `pid`, so that they run below that
 * process. All of `set`, if its environment cannot be read. */
static launcher_set set_below(int pid, launcher_set set, const uint64_t own[LAUNCHER_COUNT])
{
	uint64_t its[LAUNCHER_COUNT] = { 0 };
	char chunk[1024], entry[MAX_ENTRY + 1];
	int fd = hl_sys_open(HL_SNPRINTF(chunk, "/proc/%d/environ", pid), O_RDONLY);
	struct hl_lines lines = HL_LINES(fd, chunk, entry);
	launcher_set changed = 0;

	if (fd < 0)
		return set;
	for (lines.ends_with_nul = true; hl_lines_next(&lines);)
		add_to_fingerprints(its, set, entry);
	hl_sys_close(fd);
	for (int id = 0; id < LAUNCHER_COUNT; id++)
		if (its[id] != own[id])
			changed |= 1U << id;
	return changed;
}

/* The nearest ancestor that is a launcher's daemon, or that lacks a launcher's variables, decides. */
static launcher_set innermost_of(launcher_set set, char *const *environment)
{
	uint64_t own[LAUNCHER_COUNT] = { 0 };
	char start[MAX_ENTRY + 1];
	struct hl_process_status status;

	for (char *const *entry = environment; *entry; entry++)
		add_to_fingerprints(own, set, HL_SNPRINTF(start, "%s", *entry));
	hl_process_status(0, &status);
	for (int step = 0, pid; step < MAX_ANCESTORS && (pid = move_to_parent(&status)); step++) {
		for (int id = 0; id < LAUNCHER_COUNT; id++)
			if (set >> id & 1 && launchers[id].daemon &&
			    strcmp(status.name, launchers[id].daemon) == 0)
				return 1U << id;
		launcher_set inner = set_below(pid, set, own);
		if (inner)
			return inner;
	}
	return set;
}

/* A batch script and the shell of salloc have SLURM_PROCID=0, but are not tasks of a step. Slurm gives such
 * steps no id, or one near 2^32. */
static bool is_slurm_script(char *const *environment)
{
	if (value_of(environment, "SLURM_STEP_ID"))
		return number_in(environment, "SLURM_STEP_ID") < 0;
	return value_of(environment, "SLURM_JOB_ID") && !value_of(environment, "SLURM_STEP_NUM_TASKS") &&
	       number_in(environment, "SLURM_PROCID") == 0;
}

/* NULL if the process is not a rank. Reads its ancestors in /proc only if several launchers left
 * variables. */
static const struct hl_launcher *find_launcher(char *const *environment)
{
	launcher_set set = launchers_in(environment);

	if (!set)
		return NULL;
	if (set & (set - 1))
		set = innermost_of(set, environment);
	int id = first_of(set);
	return id == SLURM && is_slurm_script(environment) ? NULL : &launchers[id];
}

static void read_id(char id[HL_SLURM_ID_SIZE], char *const *environment, const char *name)
{
	const char *value = value_of(environment, name);

	hl_snprintf(id, HL_SLURM_ID_SIZE, "%s", value ? value : "");
}

void hl_job_read(struct hl_job *job, char *const *environment)
{
	const char *id = value_of(environment, "SLURM_JOB_ID");

	*job = (struct hl_job){ .rank = -1, .rank_count = -1, .rank_on_host = -1 };
	hl_record_set_field(job->id, id ? id : "");
	if (id) {
		read_id(job->slurm.job, environment, "SLURM_JOB_ID");
		read_id(job->slurm.array_job, environment, "SLURM_ARRAY_JOB_ID");
		read_id(job->slurm.array_task, environment, "SLURM_ARRAY_TASK_ID");
		read_id(job->slurm.step, environment, "SLURM_STEP_ID");
	}
	job->launcher = find_launcher(environment);
	if (job->launcher) {
		job->rank = number_in(environment, job->launcher->rank);
		job->rank_count = number_in(environment, job->launcher->rank_count);
		job->rank_on_host = number_in(environment, job->launcher->rank_on_host);
	}
}

bool hl_job_launch_key(const struct hl_job *job, char *const *environment, uint64_t *key)
{
	const char *restarts = value_of(environment, "SLURM_RESTART_COUNT");

	*key = hl_hash_string(hl_hash_string(0, job->slurm.job), restarts ? restarts : "");
	bool is_unique = (job->launcher->identify && job->launcher->identify(key, environment)) ||
	                 add_variable(key, environment, job->launcher->launch_id);
	*key = hl_hash_string(*key + (uint64_t)job->rank_count, "ranks");
	return is_unique;
}
