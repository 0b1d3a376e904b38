#include "base/quota.h"

#include "base/lock.h"
#include "base/settings.h"
#include "common/format/profile.h"
#include "common/sys/sys.h"
#include "common/sys/system_memory.h"

enum { USUAL_SIZE = 64 << 20, HEAP_PER_QUOTA = 20, LIMIT_PER_QUOTA = 16 };

/* A short process never uses FIRST_LIMITS_AT bytes, and so never pays for reading its memory limits. */
enum { FIRST_LIMITS_AT = HL_LEAST_QUOTA / 4, LIMITS_EVERY = 1 << 20 };

static struct quota {
	uint64_t size;
	int64_t spent; /* a forked child may give back what its parent took, so it can be negative */
	uint64_t history;
	uint64_t limits_due_at;
	unsigned file_fill;
	struct hl_lock limits_lock; /* no other lock is taken under it */
	bool keeps_files_closed;
} quota = { .size = USUAL_SIZE };

/* The lowest limit seen so far: a sandbox may hide the limit later. */
static uint64_t memory_limit = UINT64_MAX;

void hl_quota_reset(void)
{
	quota = (struct quota){ .limits_due_at = FIRST_LIMITS_AT };
	hl_quota_update(0, 0);
}

static uint64_t spent(void)
{
	return (uint64_t)HL_MAX(HL_LOAD(quota.spent), 0);
}

uint64_t hl_quota_address_limit(void)
{
	uint64_t all = hl_sys_limit(RLIMIT_AS, RLIM_INFINITY),
		 data = hl_sys_limit(RLIMIT_DATA, RLIM_INFINITY);

	return HL_MIN(all, data);
}

/* Holds limits_lock. */
static void read_limits(void)
{
	uint64_t limit = quota.keeps_files_closed ? 0 : hl_system_memory_limit("");

	limit = HL_MIN(limit ? limit : UINT64_MAX, hl_quota_address_limit());
	HL_STORE(memory_limit, HL_MIN(limit, HL_LOAD(memory_limit)));
}

static uint64_t default_size(uint64_t peak_bytes)
{
	uint64_t taken = spent() + HL_LOAD(quota.history);

	if (taken >= HL_LOAD(quota.limits_due_at) && hl_try_lock(&quota.limits_lock)) {
		HL_STORE(quota.limits_due_at, taken + LIMITS_EVERY);
		read_limits();
		hl_unlock(&quota.limits_lock);
	}
	return HL_MIN(HL_MAX(peak_bytes / HEAP_PER_QUOTA, USUAL_SIZE),
	              HL_LOAD(memory_limit) / LIMIT_PER_QUOTA);
}

void hl_quota_update(uint64_t peak_bytes, unsigned file_fill)
{
	uint64_t size = HL_SETTING(STACK_MEMORY);

	if (size == HL_AUTO)
		size = default_size(peak_bytes);
	size = size ? HL_MIN(HL_MAX(size, HL_LEAST_QUOTA), HL_LARGEST_QUOTA) : HL_LARGEST_QUOTA;
	if (file_fill != HL_LOAD(quota.file_fill))
		HL_STORE(quota.file_fill, file_fill);
	if (size != HL_LOAD(quota.size))
		HL_STORE(quota.size, size);
}

void hl_quota_stop_opening_files(void)
{
	if (HL_SETTING(STACK_MEMORY) != HL_AUTO || !hl_lock(&quota.limits_lock))
		return;
	if (!quota.keeps_files_closed)
		read_limits();
	quota.keeps_files_closed = true;
	hl_unlock(&quota.limits_lock);
}

void hl_quota_spend(int64_t bytes)
{
	HL_ATOMIC_ADD(quota.spent, bytes);
}

void hl_quota_spend_on_history(uint64_t bytes)
{
	HL_ATOMIC_ADD(quota.history, bytes);
}

uint64_t hl_quota_size(void)
{
	return HL_LOAD(quota.size);
}

uint64_t hl_quota_part(unsigned sixty_fourths)
{
	return hl_quota_size() / 64 * sixty_fourths;
}

static uint64_t excess(uint64_t bytes, uint64_t allowed)
{
	return bytes - HL_MIN(bytes, allowed);
}

uint64_t hl_quota_used(void)
{
	uint64_t used = spent() + excess(HL_LOAD(quota.history), hl_quota_part(HL_SHARE_HISTORY));

	return HL_MAX(used, hl_quota_part(HL_LOAD(quota.file_fill)));
}

bool hl_quota_is_full(void)
{
	enum { FULL = 62 }; /* in 64ths. The rest is for a table that grows */

	return spent() + HL_LOAD(quota.history) >= hl_quota_part(FULL) || HL_LOAD(quota.file_fill) >= FULL;
}

uint64_t hl_quota_for_history(void)
{
	uint64_t allowed = hl_quota_part(HL_SHARE_HISTORY) + excess(hl_quota_part(HL_MARK_SPARE), spent());
	uint64_t left = HL_MAX(excess(hl_quota_size(), spent()), hl_quota_part(HL_SHARE_HISTORY / 2));

	return HL_MIN(HL_MIN(allowed, left), HL_LARGEST_HISTORY);
}
