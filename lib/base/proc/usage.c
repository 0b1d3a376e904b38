#include "base/proc/usage.h"

#include "base/proc/lines.h"
#include "base/sandbox/held_files.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <sys/resource.h>

/* `call` is read, or pread64 for a descriptor that is used again. */
static struct hl_usage read_status(int fd, long call)
{
	struct hl_usage usage = HL_USAGE_UNKNOWN;
	int64_t seccomp = -1;

	if (fd < 0)
		return usage;

	/* In pieces, because a list of groups of any length comes first. */
	char piece[768];
	struct hl_lines lines = { .fd = fd, .call = call, .piece = piece, .piece_size = sizeof piece };
	for (const char *line; seccomp < 0 && (line = hl_lines_next(&lines));) {
		hl_lines_scan_kib(line, "VmSize:", &usage.virtual_bytes);
		hl_lines_scan_kib(line, "VmHWM:", &usage.hwm_bytes);
		hl_lines_scan_kib(line, "VmRSS:", &usage.rss_bytes);
		hl_lines_scan_kib(line, "RssFile:", &usage.file_bytes);
		hl_lines_scan_kib(line, "RssShmem:", &usage.shared_bytes);
		hl_lines_scan_kib(line, "Seccomp:", &seccomp);
	}
	usage.is_sandboxed = seccomp != 0;
	return usage;
}

struct hl_usage hl_usage_read(void)
{
	struct hl_usage usage = read_status(hl_held_descriptor(HL_HELD_STATUS), SYS_pread64);

	if (usage.rss_bytes >= 0)
		return usage;
	int fd = hl_process_open_own("status");
	usage = read_status(fd, SYS_read);
	if (fd >= 0)
		hl_sys_close(fd);
	return usage;
}

bool hl_usage_may_have_passed(int64_t hwm_bytes)
{
	struct rusage usage;

	return HL_SYS(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 && usage.ru_maxrss * 1024 > hwm_bytes;
}

void hl_usage_hold(void)
{
	if (hl_held_descriptor(HL_HELD_STATUS) < 0)
		hl_held_keep(HL_HELD_STATUS, hl_sys_open("/proc/self/status", O_RDONLY));
}
