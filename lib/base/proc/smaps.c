#include "base/proc/smaps.h"

#include "base/descriptors.h"
#include "base/probe.h"
#include "base/program.h"
#include "common/sys/lines.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <link.h>
#include <string.h>

enum { LARGEST_GUARD = 1 << 20, USUAL_STACK = 8 << 20, MAPPING_NS = 10000, RSS_BYTES_PER_NS = 200 };

struct smaps_entry {
	uint64_t start, end, inode;
	int64_t rss_bytes, anonymous_bytes;
	bool is_guard, is_code, is_main_stack;
	bool is_thread_stack; /* according to its VmFlags */
};

struct smaps_scan {
	struct smaps_entry before;
	struct smaps_entry binary; /* the first mapping of the last file seen; is_code if any is */
	uint64_t bytes, work_ns;
};

static union {
	ElfW(Ehdr) header;
	char bytes[1024];
} elf HL_LARGE_BSS;
static char chunk[4096] HL_LARGE_BSS;

/* Whether the binary that is mapped from `start` to `end` came with the program, and so is never unloaded. */
static bool stays_loaded(uint64_t start, uint64_t end)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = hl_program_next_library(map))
		if ((uintptr_t)map->l_ld >= start && (uintptr_t)map->l_ld < end)
			return hl_program.last_library;
	return false;
}

/* Reads a binary's headers into `elf`. One that another thread may unload is read through /proc/self/mem,
 * which the kernel refuses to a process that has given up privileges. */
static bool read_headers(uint64_t start, uint64_t end_of_file)
{
	if (stays_loaded(start, end_of_file) && hl_probe_readable(start, sizeof elf.bytes)) {
		memcpy(elf.bytes, (const void *)start, sizeof elf.bytes);
		return true;
	}
	int fd = hl_process_open_own("mem");
	if (fd < 0)
		return false;
	long size = HL_SYS(SYS_pread64, fd, elf.bytes, sizeof elf.bytes, start);
	hl_sys_close(fd);
	return size == sizeof elf.bytes;
}

/* Where the last segment of a loaded binary ends, or 0. */
static uint64_t end_of_binary(uint64_t start, uint64_t end_of_file)
{
	uint64_t first = UINT64_MAX, end = 0;

	if (!read_headers(start, end_of_file) || memcmp(elf.header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    elf.header.e_phoff != sizeof elf.header)
		return 0;
	const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(&elf.header + 1);
	size_t count = HL_MIN(elf.header.e_phnum, (sizeof elf.bytes - sizeof elf.header) / sizeof *segments);
	for (size_t i = 0; i < count; i++) {
		if (segments[i].p_type == PT_LOAD) {
			first = HL_MIN(first, segments[i].p_vaddr);
			end = HL_MAX(end, segments[i].p_vaddr + segments[i].p_memsz);
		}
	}
	return end ? start + (end - first) : 0;
}

/* How many of a mapping's bytes may be stack or globals. The kernel merges similar neighbours, so it may be
 * only a part. */
static uint64_t stack_or_globals_size(const struct smaps_scan *scan, const struct smaps_entry *mapping)
{
	const struct smaps_entry *before = &scan->before;

	if (mapping->is_main_stack || mapping->inode)
		return mapping->is_main_stack || scan->binary.is_code ? UINT64_MAX : 0;
	if (before->end == mapping->start && before->inode && scan->binary.is_code) {
		uint64_t end = end_of_binary(scan->binary.start, before->end);
		if (end > mapping->start)
			return end - mapping->start;
	}
	bool has_guard = before->end == mapping->start && before->is_guard;
	return mapping->is_thread_stack ? UINT64_MAX : has_guard ? USUAL_STACK : 0;
}

static void add(struct smaps_scan *scan, const struct smaps_entry *mapping)
{
	if (mapping->inode && mapping->inode != scan->binary.inode)
		scan->binary = *mapping;
	scan->binary.is_code |= mapping->inode && mapping->is_code;
	if (mapping->anonymous_bytes > 0)
		scan->bytes +=
			HL_MIN((uint64_t)mapping->anonymous_bytes, stack_or_globals_size(scan, mapping));
	scan->work_ns += MAPPING_NS + (uint64_t)mapping->rss_bytes / RSS_BYTES_PER_NS;
	scan->before = *mapping;
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE NAME". False for any other line. */
static bool scan_heading(const char *line, struct smaps_entry *mapping)
{
	*mapping = (struct smaps_entry){ 0 };
	if (!hl_scan_number(&line, 16, &mapping->start) || *line++ != '-' ||
	    !hl_scan_number(&line, 16, &mapping->end))
		return false;
	bool has_no_access = hl_starts_with(line, " ---p");
	mapping->is_code = hl_starts_with(line, " r-xp");
	for (int field = 0; field < 3 && *line; field++)
		line += 1 + strcspn(line + 1, " ");
	line += *line == ' ';
	hl_scan_number(&line, 10, &mapping->inode);
	mapping->is_guard =
		has_no_access && !mapping->inode && mapping->end - mapping->start <= LARGEST_GUARD;
	mapping->is_main_stack = strcmp(line + strspn(line, " "), "[stack]") == 0;
	return true;
}

/* Linux 6.7 and later give a stack the flag "nh", and so keep it apart from its neighbours. Its guard page is
 * a mapping before it or, since glibc 2.42, lies within it and gives it the flag "gu". */
static bool has_flags_of_stack(const struct smaps_scan *scan, const struct smaps_entry *mapping,
                               const char *flags)
{
	return strstr(flags, " nh") &&
	       (strstr(flags, " gu") || (scan->before.is_guard && scan->before.end == mapping->start));
}

int64_t hl_smaps_stacks_and_globals(uint64_t *work_ns)
{
	char line[96];
	struct hl_lines lines = HL_LINES(hl_descriptor_move_high(hl_process_open_own("smaps")), chunk, line);
	struct smaps_scan scan = { 0 };
	struct smaps_entry mapping = { 0 }, next;

	*work_ns = 0;
	if (lines.fd < 0)
		return -1;
	while (hl_lines_next(&lines)) {
		if (scan_heading(line, &next)) {
			add(&scan, &mapping);
			mapping = next;
		} else if (hl_starts_with(line, "VmFlags:")) {
			mapping.is_thread_stack = has_flags_of_stack(&scan, &mapping, line);
		} else {
			hl_lines_scan_kib(line, "Rss:", &mapping.rss_bytes);
			hl_lines_scan_kib(line, "Anonymous:", &mapping.anonymous_bytes);
		}
	}
	add(&scan, &mapping);
	hl_sys_close(lines.fd);
	*work_ns = scan.work_ns;
	return lines.count < 0 ? -1 : (int64_t)scan.bytes;
}
