#include "base/proc/usage.h"

#include "base/sandbox/held_files.h"
#include "common/sys/lines.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <sys/resource.h>

static struct hl_usage read_status(int fd, bool uses_pread)
{
	struct hl_usage usage = HL_USAGE_UNKNOWN;
	int64_t seccomp = -1;

	if (fd < 0)
		return usage;

	/* In chunks, because a list of groups of any length comes first. */
	char chunk[768], line[96];
	struct hl_lines lines = HL_LINES(fd, chunk, line);
	lines.uses_pread = uses_pread;
	while (seccomp < 0 && hl_lines_next(&lines)) {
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
	struct hl_usage usage = read_status(hl_held_descriptor(HL_HELD_STATUS), true);

	if (usage.rss_bytes >= 0)
		return usage;
	int fd = hl_process_open_own("status");
	usage = read_status(fd, false);
	if (fd >= 0)
		hl_sys_close(fd);
	return usage;
}

int64_t hl_usage_peak_bound(void)
{
	struct rusage usage;

	return HL_SYS(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 ? usage.ru_maxrss * 1024 : -1;
}

void hl_usage_hold(void)
{
	if (hl_held_descriptor(HL_HELD_STATUS) < 0)
		hl_held_keep(HL_HELD_STATUS, hl_sys_open("/proc/self/status", O_RDONLY));
}
