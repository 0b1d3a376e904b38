#include "control/confine.h"

#include "base/mode.h"
#include "base/proc/resident.h"
#include "base/proc/usage.h"
#include "base/program.h"
#include "base/quota.h"
#include "base/sandbox/gate.h"
#include "base/sandbox/held_files.h"
#include "base/sandbox/seccomp.h"
#include "base/settings.h"
#include "bind/binaries.h"
#include "control/bus_errors.h"
#include "control/children/environment.h"
#include "control/finish.h"
#include "control/keep.h"
#include "store/destination.h"
#include "store/pool_file.h"
#include "store/preallocation.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/thread.h"
#include "track/totals.h"
#include "unwind/frames.h"
#include "unwind/libunwind.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* Room for a profile that will not be able to grow. A server may have hundreds of sandboxed workers. */
enum { ROOM_OF_FIRST_PROCESS = 8 << 20, ROOM_OF_OTHERS = 1 << 20 };

struct confine_section {
	int saved_errno;
	bool is_locked, has_files;
};

static struct confine_section enter(void)
{
	struct confine_section section = { .saved_errno = errno };
	bool is_recording = hl_is_recording_here();

	section.is_locked = hl_lock(&hl_current.confine_lock);
	section.has_files = section.is_locked && is_recording &&
	                    hl_destination.kind >= HL_DESTINATION_NAMED && !hl_current.has_finished;
	return section;
}

static void leave(struct confine_section section)
{
	if (section.is_locked)
		hl_unlock(&hl_current.confine_lock);
	errno = section.saved_errno;
}

static void hold_files(bool includes_profile)
{
	if (!hl_pool_file_is_required()) /* an open file would keep /proc from being unmounted */
		hl_usage_hold();
	if (hl_profile_exists())
		hl_quota_stop_opening_files();
	if (!hl_held_is_writable(HL_HELD_RECORD) && !hl_record_file_hold()) {
		hl_totals_write_interim_record();
		hl_record_file_hold();
	}
	if (includes_profile && hl_profile_exists() && hl_lock(&hl_storage_lock)) {
		hl_storage_hold();
		hl_unlock(&hl_storage_lock);
	}
}

static void prepare_files(void)
{
	if (hl_profile_exists())
		hl_preallocation_register();
	hl_destination_remember_folder();
	hl_held_go_far();
	hold_files(true);
}

static void prepare_pool(void)
{
	if (hl_profile_exists() && hl_storage.is_mapped && HL_SETTING(FILTER_CHILDS) &&
	    !hl_destination_is_unreachable() && hl_lock(&hl_storage_lock)) {
		hl_pool_file_create();
		hl_unlock(&hl_storage_lock);
	}
}

/* map_record and reserve_profile map files even under output:storage=unmapped, so they install the handler of
 * SIGBUS. */
static void map_record(void)
{
	hl_bus_errors_catch();
	hl_record_file_map();
}

static void reserve_profile(uint64_t limit)
{
	if (hl_profile_exists() && hl_lock(&hl_storage_lock)) {
		hl_bus_errors_catch();
		hl_storage_reserve(hl_destination.is_root ? ROOM_OF_FIRST_PROCESS : ROOM_OF_OTHERS, limit);
		hl_unlock(&hl_storage_lock);
	}
}

/* Describes all loaded modules in advance. Usually that happens when a module is first on a stack, but by
 * then a sandbox may have put its file out of reach. */
static void describe_modules(void)
{
	uint32_t module;

	if (HL_ACQUIRE(hl_current.mode) != HL_MODE_PROFILE || !hl_lock(&hl_frames_lock))
		return;
	for (const struct link_map *map = NULL; (map = hl_binaries_next(map));)
		hl_frames_find_module((uintptr_t)map->l_ld, &module);
	hl_unlock(&hl_frames_lock);
}

void hl_confine_access(const char *new_root)
{
	struct confine_section section = enter();

	if (section.has_files) {
		/* Opened by root, it tells physical addresses, which a sandbox must not learn. */
		hl_held_release(HL_HELD_PAGEMAP);
		prepare_files();
		prepare_pool();
	}
	if (section.has_files && new_root) {
		describe_modules();
		hl_program_note_root(new_root);
		hl_keep_stop();
	}
	leave(section);
}

void hl_confine_file_size(uint64_t limit)
{
	struct confine_section section = enter();

	if (section.has_files) {
		prepare_files();
		reserve_profile(limit);
		if (limit < HL_RECORD_MAX_SIZE)
			map_record();
	}
	leave(section);
}

/* heapline counts only threads that have allocated. glibc's flag knows of all, but stays set after fork. */
static bool has_threads(void)
{
	return HL_LOAD(hl_threads.count) > 1 ||
	       (hl_threads.single_threaded_flag && !hl_is_single_threaded() && !hl_destination.is_forked);
}

void hl_confine_standard_descriptor(void)
{
	if (HL_ACQUIRE(hl_current.mode) <= HL_MODE_OFF || !has_threads())
		return;
	struct confine_section section = enter();
	/* An unmapped profile is not held open: each save writes a new file, so none is left half written. */
	if (section.has_files)
		hold_files(hl_storage.is_mapped);
	if (section.has_files && hl_profile_exists() && !hl_pool_file_is_required())
		hl_resident_hold();
	leave(section);
}

void hl_confine_vacate(int fd)
{
	/* A child of vfork has a table of its own, and must leave its parent's numbers as they are. */
	if (!hl_is_recording_here())
		return;
	hl_held_vacate(fd);
	/* Waits for other threads that may still be writing to the old number. */
	hl_record_file_await();
	if (hl_lock(&hl_storage_lock))
		hl_unlock(&hl_storage_lock);
}

#define ALLOWS(number, ...) hl_seccomp_would_allow(filter, number, (const long[6]){ __VA_ARGS__ })

static bool allows_writing(const struct sock_fprog *filter, int fd)
{
	return (ALLOWS(SYS_fstat, fd) || ALLOWS(SYS_newfstatat, fd, 0, 0, AT_EMPTY_PATH)) &&
	       ALLOWS(SYS_pwrite64, fd) && ALLOWS(SYS_ftruncate, fd) &&
	       ALLOWS(SYS_rt_sigprocmask, SIG_BLOCK) && ALLOWS(SYS_rt_sigprocmask, SIG_SETMASK);
}

static bool allows_growing(const struct sock_fprog *filter, int fd)
{
	return allows_writing(filter, fd) && ALLOWS(SYS_fallocate, fd) &&
	       ALLOWS(SYS_mmap, 0, 0, PROT_NONE, MAP_SHARED, fd) &&
	       ALLOWS(SYS_mprotect, 0, 0, PROT_READ | PROT_WRITE);
}

static void prepare_for(const struct sock_fprog *filter)
{
	prepare_files();
	describe_modules();
	if (!allows_growing(filter,
	                    hl_held_descriptor(hl_storage.is_pooled ? HL_HELD_POOL : HL_HELD_PROFILE)))
		reserve_profile(0);
	else if (!ALLOWS(SYS_openat, AT_FDCWD, 0, O_RDWR | O_CREAT | O_EXCL))
		prepare_pool();
	if (!allows_writing(filter, hl_held_descriptor(HL_HELD_RECORD)))
		map_record();
}

/* Programs that this process runs are under its filters from their first instruction. */
static void tell_descendants(void)
{
	static HL_LARGE_BSS char entry[sizeof HL_SECCOMP_VARIABLE + HL_SECCOMP_MAX_TEXT];
	struct hl_strbuf text = HL_TEXT(entry);

	hl_strbuf_add(&text, HL_SECCOMP_VARIABLE "=");
	hl_seccomp_export(&text);
	hl_environment_put_filters(entry);
}

void hl_confine_calls(const struct sock_fprog *filter, bool is_for_all_threads, bool (*install)(void *),
                      void *context)
{
	struct confine_section section = enter();
	const int descriptors[] = { STDOUT_FILENO, STDERR_FILENO, hl_record_saved_fd.fd };

	if (section.has_files)
		prepare_for(filter);
	hl_libunwind_abandon("libunwind is not safe under a seccomp filter" HL_OWN_UNWINDER);
	hl_gate_prepare(filter, descriptors, sizeof descriptors / sizeof *descriptors);
	int added = hl_seccomp_add(filter, is_for_all_threads);
	hl_gate_raise(is_for_all_threads);
	errno = section.saved_errno;
	bool is_installed = install(context);
	section.saved_errno = errno;
	if (is_installed)
		tell_descendants();
	else
		hl_seccomp_withdraw(added);
	leave(section);
}

static bool bars_descendants(void)
{
	return HL_SETTING(FILTER_CHILDS) && hl_destination_bars_new_files();
}

void hl_confine_before_fork(void)
{
	if (HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE && !hl_pool_file_before_fork() &&
	    bars_descendants())
		hl_note_flag(HL_FLAG_DESCENDANTS_BARRED);
}

/* A forked child has to start recording to set the flag. The first process needs no flag: the report sees
 * that its next image is missing. */
void hl_confine_before_exec(void)
{
	if (bars_descendants() && hl_is_recording_here() && !hl_destination.is_root)
		hl_note_flag(HL_FLAG_DESCENDANTS_BARRED);
}
