#include "common/sys/process.h"

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <string.h>
#include <time.h>

bool hl_process_status(int pid, struct hl_process_status *status)
{
	enum { STATE = 3, PARENT = 4, THREADS = 20, START = 22 };
	char path[32], content[512];
	uint64_t fields[START + 1] = { 0 };

	*status = (struct hl_process_status){ 0 };
	/* Without the dot, qemu-user makes the file up, with a new start time after each exec. */
	hl_sys_read_file(pid ? HL_SNPRINTF(path, "/proc/%d/stat", pid) : "/proc/self/./stat", content,
	                 sizeof content);

	const char *name_end = strrchr(content, ')'), *at = name_end; /* the name may hold anything */
	if (!at || !at[1])
		return false;
	bool ended = at[2] == 'Z' || at[2] == 'X';
	for (int field = STATE; field <= START; field++) {
		at = strchr(at, ' ');
		if (!at)
			return false;
		at++;
		hl_scan_number(&at, 10, &fields[field]);
	}
	const char *name = strchr(content, '(');
	struct hl_strbuf text = HL_TEXT(status->name);
	if (name && name < name_end)
		hl_strbuf_add_bytes(&text, name + 1, (size_t)(name_end - name - 1));
	status->alive = !ended || fields[THREADS] > 1;
	status->parent_pid = (int)fields[PARENT];
	status->start_ticks = fields[START];
	return true;
}

/* /proc/self is empty once the main thread has ended, but old kernels have no /proc/thread-self. */
int hl_process_open_own(const char *name)
{
	char path[32];
	int fd = hl_sys_open(HL_SNPRINTF(path, "/proc/thread-self/%s", name), O_RDONLY);

	return fd != -ENOENT ? fd : hl_sys_open(HL_SNPRINTF(path, "/proc/self/%s", name), O_RDONLY);
}

void hl_process_boot_id(char id[HL_BOOT_ID_SIZE])
{
	hl_sys_read_file("/proc/sys/kernel/random/boot_id", id, HL_BOOT_ID_SIZE);
}

uint32_t hl_process_pid_namespace(void)
{
	struct stat status;

	hl_sys_stat("/proc/self/ns/pid", &status);
	return (uint32_t)status.st_ino;
}

uint64_t hl_unix_time_ns(void)
{
	struct timespec now = { 0 };

	HL_SYS(SYS_clock_gettime, CLOCK_REALTIME, &now);
	return hl_nanoseconds(now);
}
