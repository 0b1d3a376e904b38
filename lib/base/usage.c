#include "base/usage.h"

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

struct hl_usage hl_usage_read(void)
{
	struct hl_usage usage = HL_USAGE_UNKNOWN;
	int64_t seccomp = -1;
	int fd = hl_process_open_own("status");

	if (fd < 0)
		return usage;

	/* In pieces, because a list of groups of any length comes first. */
	char piece[768], line[48];
	size_t length = 0;
	long count;
	while (seccomp < 0 && (count = HL_SYS(SYS_read, fd, piece, sizeof piece)) > 0) {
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
	hl_sys_close(fd);
	usage.is_sandboxed = seccomp != 0;
	return usage;
}
