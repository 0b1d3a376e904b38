/* libgcc sorts a JIT's registered frames at the next unwinding, and calls malloc under its lock to do so. */
#include "hazard.h"

#include <execinfo.h>
#include <link.h>

void __register_frame(const void *eh_frame);

static int register_own_frames(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const char *header = (const char *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
		if (object->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
			__register_frame(header + 4 + *(const int32_t *)(header + 4));
	}
	return 1;
}

int main(void)
{
	void *addresses[16];

	dl_iterate_phdr(register_own_frames, NULL);
	CHECK(backtrace(addresses, 16) >= 3);
	after_hazard();
	return ok();
}
