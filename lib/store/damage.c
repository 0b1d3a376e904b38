#include "store/damage.h"

#include "common/sys/sys.h"
#include "store/storage.h"

#include <sys/mman.h>

/* Many threads can fault before the first has repaired the mapping. A fault that keeps coming is an error of
 * the disk, or a hole in a full tmpfs. */
enum { MOST_TRIES = 4096 };

static struct repair {
	bool is_under_way, has_mapped_privately;
	unsigned tries;
} repair;

void hl_damage_reset(void)
{
	repair = (struct repair){ 0 };
}

void hl_damage_give_up(void)
{
	const struct hl_storage_extent *extent;

	if (HL_LOAD(hl_storage.is_lost))
		return;
	HL_STORE(hl_storage.is_lost, true);
	HL_PUBLISH(hl_storage.is_mapped, false);
	for (unsigned i = 0; (extent = hl_storage_extent(i)); i++)
		hl_storage_blank(*extent);
}

/* A private mapping of the same file has all that was stored so far. So, unlike a copy, it loses nothing that
 * other threads store meanwhile. */
static bool map_privately(int fd)
{
	const struct hl_storage_extent *extent;
	uint64_t offset = 0;

	for (unsigned i = 0; (extent = hl_storage_extent(i)); i++) {
		if (HL_SYS(SYS_mmap, extent->bytes, extent->size, PROT_READ | PROT_WRITE,
		           MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, fd, offset) < 0)
			return false;
		offset += extent->size;
	}
	HL_PUBLISH(hl_storage.is_mapped, false);
	repair.has_mapped_privately = true;
	return true;
}

/* False if the file has lost any of the profile. */
static bool keep_content(void)
{
	/* The path may now lead to a saved copy, which is out of date. */
	if (!hl_storage.is_mapped)
		return repair.has_mapped_privately;
	uint64_t size = hl_storage.size;
	struct stat status;
	int fd = hl_storage_open();

	if (fd < 0)
		return false;
	bool is_kept =
		hl_sys_fstat(fd, &status) == 0 && (uint64_t)status.st_size >= size && map_privately(fd);
	hl_storage_close(fd);
	return is_kept;
}

bool hl_damage_repair(const void *address)
{
	const struct hl_storage_extent *extent;
	bool is_repaired = true;

	for (unsigned i = 0; (extent = hl_storage_extent(i)); i++)
		if ((uintptr_t)address - (uintptr_t)extent->bytes < extent->size)
			break;
	if (!extent)
		return false;
	if (__atomic_exchange_n(&repair.is_under_way, true, __ATOMIC_ACQUIRE)) {
		/* Unlike a yield, a sleep lets a thread of lower priority finish. */
		hl_sys_sleep(1000000);
		return true;
	}
	if (HL_LOAD(hl_storage.is_lost) || ++repair.tries > MOST_TRIES || !keep_content()) {
		hl_damage_give_up();
		/* Another thread may have added this extent since the others were blanked. */
		is_repaired = hl_storage_blank(*extent);
	}
	HL_PUBLISH(repair.is_under_way, false);
	return is_repaired;
}
