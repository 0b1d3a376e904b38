#include "control/start.h"

#include "base/allocator.h"
#include "base/clock.h"
#include "base/hidden.h"
#include "base/memory.h"
#include "base/program.h"
#include "base/sandbox/gate.h"
#include "base/sandbox/held_files.h"
#include "base/say.h"
#include "base/settings.h"
#include "base/signals/masks.h"
#include "base/tls.h"
#include "common/options/spelling.h"
#include "common/sys/sys.h"
#include "control/outputs.h"
#include "control/paths.h"
#include "control/recording.h"
#include "control/summary.h"
#include "dump/gperftools.h"
#include "store/destination.h"
#include "store/destination_start.h"
#include "store/message.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/peak.h"
#include "track/pools/pools.h"
#include "track/spaces.h"
#include "track/thread_entries.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

struct hl_current hl_current;

/* This image's mode. Unlike hl_current it survives fork, so a child finds its parent's here. */
static enum hl_mode image_mode;

static void say_bad_variables(void)
{
	for (int id = 0; id < HL_OPTION_COUNT; id++) {
		if (!hl_settings.bad_variables[id])
			continue;
		struct hl_strbuf text = hl_message_begin();
		hl_strbuf_format(&text, "%s must be ", hl_settings.bad_variables[id]);
		hl_option_describe_values(&text, &hl_options[id]);
		hl_strbuf_format(&text, "; using %s",
		                 *hl_options[id].fallback ? hl_options[id].fallback : "none");
		hl_message_end(&text);
	}
	if (hl_destination.self.job.rank <= 0)
		hl_find_unknown_variables(hl_program.environment, hl_message);
}

static void start_messages(void)
{
	hl_stderr.file =
		hl_destination.is_root ? hl_file_id_of(STDERR_FILENO) : hl_destination.run.root_stderr;
	if (hl_destination.began_run && hl_destination.is_root)
		say_bad_variables();
	if (hl_destination.is_root || hl_destination.kind == HL_DESTINATION_NAMED)
		hl_say_earlier_run();
}

static void say_unknown_allocator(void)
{
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_add(&text, "nothing is recorded: ");
	hl_strbuf_add_shell_word(&text, hl_hidden_path(hl_allocator.object->l_name));
	hl_strbuf_add(&text, hl_allocator.is_sanitizer ? " is a sanitizer"
	                                               : " has a malloc but no malloc_usable_size");
	hl_message_end(&text);
}

static bool passes_filters(void)
{
	if (!hl_destination.is_left_out)
		return true;
	/* Even an excluded root writes the exports of the whole run, since it ends last. */
	if (hl_destination.is_root)
		hl_outputs_start();
	return false;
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
	start_messages();
	if (hl_destination.began_run)
		hl_gperftools_say_bad_variables();
	if (!passes_filters())
		return HL_MODE_OFF;
	if (!hl_allocator.usable_size) {
		say_unknown_allocator();
		/* The launcher's record would read as a process that was killed with an empty heap. */
		if (hl_destination.kind == HL_DESTINATION_NAMED)
			hl_record_file_remove();
		return HL_MODE_OFF;
	}
	return hl_recording_start((struct hl_counts){ 0 }, true);
}

static enum hl_mode start_child(void)
{
	static uint64_t inherited_blocks; /* what the parent had inherited itself */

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
	start_messages();
	/* If the parent had no profile, the child would not know the blocks that it inherits. */
	return passes_filters() ? hl_recording_start(inherited, image_mode != HL_MODE_COUNT) : HL_MODE_OFF;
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
	hl_pools_after_fork_in_child();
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

/* Whether a signal handler that interrupted a hook has left by longjmp. One that switched to a coroutine may
 * yet return. */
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
