#include "control/children/child_names.h"

#include "base/memory.h"
#include "base/settings.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

enum { SLOTS = 128 };

static struct name_slot {
	int pid;
	char name[HL_CHILD_NAME_SIZE];
} * slots;

void hl_child_name_set(char name[HL_CHILD_NAME_SIZE], const char *path, unsigned long length)
{
	const char *slash = memrchr(path, '/', length), *last = slash ? slash + 1 : path;

	memset(name, 0, HL_CHILD_NAME_SIZE);
	if (!HL_SETTING(INFO_HIDDEN))
		memcpy(name, last, HL_MIN((size_t)(path + length - last), (size_t)HL_CHILD_NAME_SIZE));
}

void hl_child_names_share(void)
{
	static bool has_tried;

	if (__atomic_exchange_n(&has_tried, true, __ATOMIC_RELAXED))
		return;
	long address = hl_memory_mmap(SLOTS * sizeof *slots, PROT_READ | PROT_WRITE,
	                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (address >= 0)
		HL_PUBLISH(slots, (struct name_slot *)address);
}

void hl_child_names_tell(const char *path)
{
	if (!HL_ACQUIRE(slots))
		return;
	int pid = hl_sys_getpid();
	struct name_slot *slot = &slots[(unsigned)pid % SLOTS];

	HL_PUBLISH(slot->pid, 0);
	hl_child_name_set(slot->name, path, strlen(path));
	HL_PUBLISH(slot->pid, pid);
}

void hl_child_names_take(int pid, char name[HL_CHILD_NAME_SIZE])
{
	struct name_slot *slot = HL_ACQUIRE(slots) ? &slots[(unsigned)pid % SLOTS] : NULL;

	if (slot && HL_ACQUIRE(slot->pid) == pid) {
		memcpy(name, slot->name, HL_CHILD_NAME_SIZE);
		HL_STORE(slot->pid, 0);
	}
}
