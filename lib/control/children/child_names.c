#include "control/children/child_names.h"

#include "base/memory.h"
#include "base/settings.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

enum { PLACES = 128 };

static struct place {
	int pid;
	char name[HL_CHILD_NAME_SIZE];
} * places;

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
	long address = hl_memory_mmap(PLACES * sizeof *places, PROT_READ | PROT_WRITE,
	                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (address >= 0)
		HL_PUBLISH(places, (struct place *)address);
}

void hl_child_names_tell(const char *path)
{
	if (!HL_ACQUIRE(places))
		return;
	int pid = hl_sys_getpid();
	struct place *place = &places[(unsigned)pid % PLACES];

	HL_PUBLISH(place->pid, 0);
	hl_child_name_set(place->name, path, strlen(path));
	HL_PUBLISH(place->pid, pid);
}

void hl_child_names_take(int pid, char name[HL_CHILD_NAME_SIZE])
{
	struct place *place = HL_ACQUIRE(places) ? &places[(unsigned)pid % PLACES] : NULL;

	if (place && HL_ACQUIRE(place->pid) == pid) {
		memcpy(name, place->name, HL_CHILD_NAME_SIZE);
		HL_STORE(place->pid, 0);
	}
}
