#include "base/usage.h"

#include "base/held.h"
#include "common/process.h"
#include "common/sys.h"
#include "common/text.h"

#include <string.h>

static void scan_line(const char *line, const char *key, int64_t *bytes)
{
	uint64_t kibibytes;

	if (*line != *key || !hl_starts_with(line, key))
		return;
	line += strlen(key);
	line += strspn(line, " \t");
	if (hl_scan_number(&line, 10, &kibibytes))
		*bytes = (int64_t)(kibibytes * 1024);
}

/* `call` is read, or pread64 for a descriptor that is used again. */
static struct hl_usage read_status(int fd, long call)
{
	struct hl_usage usage = HL_USAGE_UNKNOWN;
	int64_t seccomp = -1;

	if (fd < 0)
		return usage;

	/* In pieces, because a list of groups of any length comes first. */
	char piece[768], line[48];
	size_t length = 0;
	for (long count, offset = 0;
	     seccomp < 0 && (count = HL_SYS(call, fd, piece, sizeof piece, offset)) > 0; offset += count) {
		for (long i = 0; i < count; i++) {
			if (piece[i] != '\n') {
				line[length] = piece[i];
				length += length < sizeof line - 1;
				continue;
			}
			line[length] = '\0';
			length = 0;
			scan_line(line, "VmSize:", &usage.virtual_bytes);
			scan_line(line, "VmHWM:", &usage.hwm_bytes);
			scan_line(line, "VmRSS:", &usage.rss_bytes);
			scan_line(line, "RssFile:", &usage.file_bytes);
			scan_line(line, "RssShmem:", &usage.shared_bytes);
			scan_line(line, "Seccomp:", &seccomp);
		}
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

void hl_usage_hold(void)
{
	if (hl_held_descriptor(HL_HELD_STATUS) < 0)
		hl_held_keep(HL_HELD_STATUS, hl_sys_open("/proc/self/status", O_RDONLY));
}
