#include "common/sys/system_memory.h"

#include "common/sys/lines.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/sysinfo.h>

enum { MAX_FOLDER = 512 };

static const struct hierarchy {
	const char *controller, *mount;
	const char *limit, *usage;
	const char *cache[3]; /* lines of memory.stat */
} hierarchies[] = {
	{ "memory",
	  "/sys/fs/cgroup/memory",
	  "/memory.limit_in_bytes",
	  "/memory.usage_in_bytes",
	  { "total_active_file ", "total_inactive_file " } },
	{ "",
	  "/sys/fs/cgroup",
	  "/memory.max",
	  "/memory.current",
	  { "active_file ", "inactive_file ", "slab_reclaimable " } },
};

static int open_in(struct hl_strbuf folder, const char *name)
{
	size_t length = folder.length;

	hl_strbuf_add(&folder, name);
	int fd = folder.cut ? -ENAMETOOLONG : hl_sys_open(folder.data, O_RDONLY);
	folder.data[length] = '\0';
	return fd;
}

/* The number on the first line that starts with `label`. */
static bool read_number(struct hl_strbuf folder, const char *name, const char *label, uint64_t *number)
{
	char chunk[256], line[64];
	struct hl_lines lines = HL_LINES(open_in(folder, name), chunk, line);
	bool found = false;

	while (!found && hl_lines_next(&lines)) {
		if (hl_starts_with(line, label)) {
			const char *at = line + strlen(label);
			at += strspn(at, " ");
			found = hl_scan_number(&at, 10, number);
		}
	}
	hl_sys_close(lines.fd);
	return found;
}

/* Lines of /proc/self/cgroup read ID:CONTROLLER,CONTROLLER:PATH. Out of line, so that its buffers are off the
 * stack again when read_number needs its own. */
static HL_NOINLINE bool add_own_cgroup(struct hl_strbuf *folder, const struct hierarchy *hierarchy)
{
	char chunk[256], line[MAX_FOLDER], *rest = NULL;
	struct hl_lines lines = HL_LINES(open_in(*folder, "/proc/self/cgroup"), chunk, line);
	bool found = false;

	while (!found && (rest = hl_lines_next(&lines))) {
		strsep(&rest, ":");
		for (char *controllers = strsep(&rest, ":"); rest && controllers && !found;)
			found = strcmp(strsep(&controllers, ","), hierarchy->controller) == 0;
	}
	hl_strbuf_format(folder, "%s%s", hierarchy->mount, found ? rest : "");
	hl_sys_close(lines.fd);
	return found;
}

static uint64_t machine_total(struct hl_strbuf root)
{
	struct sysinfo machine = { 0 };
	uint64_t kib;

	if (read_number(root, "/proc/meminfo", "MemTotal:", &kib))
		return kib << 10;
	HL_SYS(SYS_sysinfo, &machine);
	return (uint64_t)machine.totalram * machine.mem_unit;
}

static int64_t machine_in_use(struct hl_strbuf root, uint64_t total)
{
	static const char *const before_linux_3_14[] = { "MemFree:", "Active(file):", "Inactive(file):" };
	uint64_t available_kib = 0, kib;

	if (!read_number(root, "/proc/meminfo", "MemAvailable:", &available_kib)) {
		for (size_t i = 0; i < sizeof before_linux_3_14 / sizeof *before_linux_3_14; i++) {
			if (!read_number(root, "/proc/meminfo", before_linux_3_14[i], &kib))
				return -1;
			available_kib += kib;
		}
	}
	return available_kib << 10 < total ? (int64_t)(total - (available_kib << 10)) : 0;
}

static int64_t cgroup_in_use(struct hl_strbuf folder, const struct hierarchy *hierarchy)
{
	uint64_t used, cached;

	if (!read_number(folder, hierarchy->usage, "", &used))
		return -1;
	for (size_t i = 0; i < sizeof hierarchy->cache / sizeof *hierarchy->cache; i++)
		if (hierarchy->cache[i] && read_number(folder, "/memory.stat", hierarchy->cache[i], &cached))
			used -= cached < used ? cached : used;
	return (int64_t)used;
}

/* In a container, the process's own folder may be missing, and the mount itself is then its cgroup. */
static void apply_lowest_limit(struct hl_strbuf folder, size_t mount_length,
                               const struct hierarchy *hierarchy, uint64_t *limit, int64_t *in_use)
{
	for (;;) {
		uint64_t own;

		if (read_number(folder, hierarchy->limit, "", &own) && own < *limit) {
			*limit = own;
			if (in_use)
				*in_use = cgroup_in_use(folder, hierarchy);
		}
		const char *slash = strrchr(folder.data, '/');
		if (!slash || slash < folder.data + mount_length)
			return;
		folder.length = (size_t)(slash - folder.data);
		folder.data[folder.length] = '\0';
		folder.cut = false;
	}
}

static uint64_t measure(const char *root, int64_t *in_use)
{
	char path[MAX_FOLDER];
	struct hl_strbuf top = HL_TEXT(path);

	hl_strbuf_add(&top, root);
	uint64_t limit = machine_total(top);
	if (in_use)
		*in_use = machine_in_use(top, limit);
	for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
		struct hl_strbuf folder = top;

		if (add_own_cgroup(&folder, &hierarchies[i])) {
			apply_lowest_limit(folder, top.length + strlen(hierarchies[i].mount), &hierarchies[i],
			                   &limit, in_use);
			break;
		}
	}
	return limit;
}

uint64_t hl_system_memory_limit(const char *root)
{
	return measure(root, NULL);
}

int64_t hl_system_memory_in_use(const char *root)
{
	int64_t in_use;

	measure(root, &in_use);
	return in_use;
}
