#include "control/start.h"

#include "base/allocator.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/quota.h"
#include "base/sandbox/gate.h"
#include "base/sandbox/held_files.h"
#include "base/say.h"
#include "base/settings.h"
#include "base/signals/masks.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "control/bus_errors.h"
#include "control/children/children.h"
#include "control/filter.h"
#include "control/go_exit.h"
#include "control/messages.h"
#include "control/notices.h"
#include "control/outputs.h"
#include "control/paths.h"
#include "control/unrecorded.h"
#include "dump/dumper.h"
#include "dump/gperftools.h"
#include "dump/triggers.h"
#include "python/stack.h"
#include "store/destination.h"
#include "store/destination_start.h"
#include "store/low_disk.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/sampling.h"
#include "track/shadow.h"
#include "track/spaces.h"
#include "track/stack_usage.h"
#include "track/stacks/cell_lookup.h"
#include "track/stacks/tree.h"
#include "track/sweep.h"
#include "track/thread_entries.h"
#include "track/totals.h"
#include "track/trace.h"
#include "unwind/capture.h"
#include "unwind/libunwind.h"

#include <string.h>
#include <sys/mman.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

struct hl_current hl_current;

/* Unlike hl_current, a forked child sees its parent's. */
static enum hl_mode image_mode;

static bool on_new_module(const struct hl_loaded_module *module)
{
	/* To watch the loader's first entries would take the shadow table megabytes of address space. */
	if (!hl_program_came_with(module->object.map) && !hl_blocks_watch(module->object.map))
		return false;
	hl_python_examine(module);
	hl_say_any_notice();
	if (hl_python_is_present())
		hl_paths_add_feature(HL_FEATURE_PYTHON);
	return true;
}

/* The record is now all that a kill would leave. */
static void on_damage(void)
{
	hl_say_damage();
	if (HL_SETTING(OUTPUT_SNAPSHOT))
		hl_totals_write_interim_record();
}

static bool start_tables(void)
{
	static bool has_rules;

	/* A child keeps the parent's rules, unless the fork caught another thread changing them. */
	if (!has_rules || hl_lock_is_held(&hl_frames_lock))
		hl_capture_reset(on_new_module);
	has_rules = true;
	hl_python_note_in_profile();
	hl_tree_reset();
	hl_cell_lookup_reset();
	hl_thread_entries_reset();
	hl_tags_reset();
	hl_sampling_reset();
	hl_sweep_reset();
	if (!hl_shadow_start() || !hl_cells_reset())
		return false;
	hl_spaces_reset();
	hl_timeline_reset(on_damage);
	hl_stack_usage_reset();
	hl_trace_reset();
	return true;
}

static int start_profile(void)
{
	int result = hl_profile_create(hl_bus_errors_catch);

	if (result < 0)
		return result;
	result = start_tables() ? hl_profile_publish() : -ENOMEM;
	if (result < 0) {
		if (hl_storage.is_mapped)
			hl_sys_unlink(hl_destination.profile);
		hl_profile_reset();
	}
	return result;
}

/* gperftools' files need no record, so the profile may have no file. */
static bool can_have_profile(void)
{
	if (hl_destination.kind != HL_DESTINATION_NONE || !hl_gperftools_is_on())
		return hl_destination.kind >= HL_DESTINATION_NAMED;
	if (HL_SETTING(TRACE_ENABLED) && hl_destination.is_root)
		hl_say("heapline: a trace needs a name in HEAPLINE_OUTPUT, so there is none");
	HL_SETTING(TRACE_ENABLED) = false;
	HL_SETTING(OUTPUT_STORAGE) = HL_STORAGE_UNMAPPED;
	return true;
}

/* Whatever the heap, the tables take up to 20 MiB of address space, which the program may need. */
static bool has_room_for_tables(void)
{
	enum { LEAST_LIMIT_MIB = 48 };

	if (hl_destination.is_forked || hl_quota_address_limit() >= (uint64_t)LEAST_LIMIT_MIB << 20)
		return true;
	if (hl_destination.is_root)
		hl_say("heapline: ulimit -v or -d is under %d MiB; counting without stacks", LEAST_LIMIT_MIB);
	return false;
}

static void start_dumps(void)
{
	if (hl_profile_exists()) {
		hl_dumper_start();
		hl_triggers_start();
	} else if (hl_destination.is_root && hl_triggers_first_key()) {
		hl_say("heapline: %s needs stacks, so there will be no dumps",
		       hl_gperftools_is_on() ? "HEAPPROFILE" : hl_triggers_first_key());
	}
}

static void say_idle_settings(void)
{
	static const enum hl_option_id need_stacks[] = { HL_OPT_TRACE_ENABLED, HL_OPT_STACK_SAMPLING,
		                                         HL_OPT_STACK_LIBUNWIND };
	bool has_polled_limit = HL_SETTING(DUMP_ON_APP_USING_RSS) || HL_SETTING(DUMP_ON_APP_USING_VIRT) ||
	                        HL_SETTING(DUMP_ON_SYS_FULL_AT);

	for (size_t i = 0; !hl_profile_exists() && i < sizeof need_stacks / sizeof *need_stacks; i++)
		if (hl_settings.values[need_stacks[i]])
			hl_say_needs_stacks(hl_options[need_stacks[i]].key);
	if (hl_profile_exists() && has_polled_limit && !HL_SETTING(DUMP_WATCH_DOG) &&
	    !(HL_SETTING(C_MALLOC) && HL_SETTING(FILTER_ENABLED)))
		hl_say("heapline: thresholds are checked only in calls that are recorded: add "
		       "dump:watch-dog=true");
}

static enum hl_mode start_recording(struct hl_counts inherited)
{
	hl_quota_reset();
	hl_profile_reset();
	hl_record_file_reset();
	HL_NOTE(inherited_bytes, (uint64_t)inherited.live);
	HL_NOTE(inherited_blocks, inherited.allocs - inherited.frees);

	/* A child cannot have a profile where its parent had none: it would not know the blocks that it
	 * inherits. */
	bool wants_profile =
		HL_SETTING(STACK_ENABLED) && image_mode != HL_MODE_COUNT && has_room_for_tables();
	if (wants_profile && can_have_profile()) {
		int result = start_profile();
		if (result == HL_LOW_DISK)
			hl_unrecorded_begin();
		else if (result < 0)
			hl_say_no_profile(result);
	} else if (wants_profile && hl_destination.is_root) {
		hl_say_no_profile(0);
	} else if (!hl_unrecorded_inherit() && hl_low_disk_bars_files(NULL)) {
		hl_unrecorded_begin();
	}

	if (!HL_SETTING(C_MALLOC))
		hl_note_flag(HL_FLAG_PARTIAL);
	hl_children_reset();
	hl_go_exit_start();
	hl_threads_reset(hl_profile_exists() ? hl_capture_depth() : 0);
	if (hl_destination.is_forked && !hl_is_single_threaded())
		hl_libunwind_abandon();
	hl_totals_reset();
	hl_shared_thread.live = inherited.live;
	hl_shared_thread.pooled_blocks = inherited.pooled_blocks;
	hl_peak_recount();
	if (hl_destination.run.flags & HL_RUN_LAUNCHED && HL_SETTING(OUTPUT_SNAPSHOT))
		hl_totals_write_interim_record();
	start_dumps();
	if (hl_destination.is_root && hl_destination.self.job.rank <= 0)
		say_idle_settings();
	hl_outputs_start();
	return hl_profile_exists() ? HL_MODE_PROFILE : HL_MODE_COUNT;
}

static enum hl_mode start_image(void)
{
	HL_SYS(SYS_madvise, &hl_current, sizeof hl_current, MADV_WIPEONFORK);
	hl_clock_start();
	hl_allocator_find();
	hl_program_read();
	hl_settings_read(hl_program.environment);
	hl_allocator_read_tunables(hl_program.environment);
	hl_gperftools_read(hl_program.environment);
	hl_destination_start_image();
	hl_messages_start();
	if (hl_destination.began_run)
		hl_gperftools_say_bad_variables();
	if (!hl_filter_admits())
		return HL_MODE_OFF;
	if (!hl_allocator.usable_size) {
		hl_say_unknown_allocator();
		/* The launcher's record would read as a process that was killed with an empty heap. */
		if (hl_destination.kind == HL_DESTINATION_NAMED)
			hl_record_file_remove();
		return HL_MODE_OFF;
	}
	return start_recording((struct hl_counts){ 0 });
}

static enum hl_mode start_child(void)
{
	static uint64_t inherited_blocks; /* the parent's own */

	if (image_mode == HL_MODE_OFF)
		return HL_MODE_OFF;
	hl_memory_inherit();
	struct hl_counts inherited = hl_threads_sum();
	inherited.live = HL_MAX(inherited.live, 0);
	inherited.allocs += inherited_blocks;
	inherited_blocks = inherited.allocs - inherited.frees;
	hl_clock_start();
	hl_storage_abandon();
	hl_destination_start_child();
	hl_messages_start();
	return hl_filter_admits() ? start_recording(inherited) : HL_MODE_OFF;
}

static void set_mode(enum hl_mode mode)
{
	image_mode = mode;
	hl_paths_set_mode(mode);
}

static bool is_in_hook(uintptr_t guard)
{
	return guard > HL_GUARD_LAST && guard & 1;
}

void hl_start_leave_parent(void)
{
	uintptr_t guard = hl_tls.guard == HL_GUARD_FORKING ? hl_tls.saved_guard : hl_tls.guard;
	int pid = hl_sys_getpid();

	if (hl_current.pid == pid)
		return;
	memset(&hl_current, 0, offsetof(struct hl_current, start_lock) + sizeof hl_current.start_lock);
	hl_current.pid = pid;
	hl_destination.kind = HL_DESTINATION_NONE;
	hl_saved_fd_release(&hl_stderr);
	hl_saved_fd_release(&hl_record_saved_fd);
	for (int file = 0; file < HL_HELD_POOL; file++)
		hl_held_release(file);
	hl_sys_forget_other_threads();
	hl_spaces_leave_parent();
	if (is_in_hook(guard)) {
		/* A signal handler forked, and will return into a hook that is half done with the parent's
		 * state. */
		hl_storage_detach();
		set_mode(HL_MODE_OFF);
		return;
	}
	if (hl_tls.thread)
		hl_tls.tag_at_fork = hl_tls.thread->tag;
	hl_tls.thread = NULL;
	hl_tls.saved_guard = guard == HL_GUARD_UNCOUNTED ? guard : HL_GUARD_NEW;
	if (hl_tls.guard != HL_GUARD_FORKING)
		hl_tls.guard = hl_tls.saved_guard;
}

static HL_COLD enum hl_mode start_now(void)
{
	hl_gate_start();
	int pid = hl_sys_getpid();

	if (image_mode != HL_MODE_UNSTARTED && !hl_current.pid) {
		/* No fork handler ran. Only the thread that forked can drop its own state. */
		if (HL_SYS(SYS_gettid) != pid)
			return HL_MODE_OFF;
		hl_start_leave_parent();
	}
	/* A child of vfork shares this memory, and must not take it for its own. */
	if ((hl_current.pid && hl_current.pid != pid) || !hl_lock(&hl_current.start_lock))
		return HL_MODE_OFF;
	if (hl_current.mode == HL_MODE_UNSTARTED) {
		int saved_errno = errno;
		hl_current.pid = pid;
		enum hl_mode mode = image_mode == HL_MODE_UNSTARTED ? start_image() : start_child();
		hl_destination_end_start(mode == HL_MODE_COUNT);
		set_mode(mode);
		errno = saved_errno;
	}
	hl_unlock(&hl_current.start_lock);
	return hl_current.mode;
}

enum hl_mode hl_start(void)
{
	/* Other libraries' fork handlers may run before heapline's, and old kernels do not wipe the page. */
	if (HL_UNLIKELY(hl_tls.guard == HL_GUARD_FORKING))
		hl_start_leave_parent();
	enum hl_mode mode = HL_ACQUIRE(hl_current.mode);
	return HL_LIKELY(mode != HL_MODE_UNSTARTED) ? mode : start_now();
}

static HL_COLD struct hl_thread *attach(enum hl_mode mode, uintptr_t frame)
{
	/* A child of vfork has other ids than the thread whose TLS it borrows. */
	if (hl_sys_getpid() != hl_current.pid)
		return NULL;
	uintptr_t guard = hl_guard_set(frame + 1);

	hl_mask_adopt_thread();
	struct hl_thread *thread = hl_threads_attach();
	if (thread && mode == HL_MODE_PROFILE && !hl_thread_entries_assign(thread, hl_tls.tag_at_fork))
		thread = NULL;
	if (hl_threads.count > 1)
		hl_note_flag(HL_FLAG_THREADS);
	hl_tls.thread = thread;
	if (thread && guard == HL_GUARD_FORKING)
		hl_tls.saved_guard = (uintptr_t)thread;
	hl_guard_restore(thread && guard == HL_GUARD_NEW ? (uintptr_t)thread : guard);
	return thread;
}

/* The handler that interrupted a hook has left by longjmp. One on a coroutine may yet come back. */
static bool was_abandoned(const struct hl_thread *thread, uintptr_t guard)
{
	return thread && thread->stack.levels && guard >= thread->stack.bounds.limit &&
	       guard < thread->stack.bounds.high && hl_stack_is_outside_handler(&thread->stack);
}

struct hl_thread *hl_start_thread(enum hl_mode mode, uintptr_t frame)
{
	uintptr_t guard = hl_tls.guard == HL_GUARD_FORKING ? hl_tls.saved_guard : hl_tls.guard;
	struct hl_thread *thread = hl_tls.thread;

	if (guard == HL_GUARD_ENDING)
		hl_mask_adopt();
	if (HL_LIKELY(!is_in_hook(guard)))
		return thread ? thread : attach(mode, frame);
	if (hl_tls.guard == guard && was_abandoned(thread, guard)) {
		hl_note_loss(HL_LOSS_FREES);
		hl_peak_end_update(thread);
		hl_locks_forget();
		hl_stack_adopt(&thread->stack);
		hl_guard_restore((uintptr_t)thread);
		return thread;
	}
	return NULL;
}
