#include "control/recording.h"

#include "base/program.h"
#include "base/quota.h"
#include "base/say.h"
#include "base/settings.h"
#include "common/sys/sys.h"
#include "control/bus_errors.h"
#include "control/children/children.h"
#include "control/go_exit.h"
#include "control/outputs.h"
#include "control/paths.h"
#include "control/summary.h"
#include "dump/dumper.h"
#include "dump/gperftools.h"
#include "dump/triggers.h"
#include "python/stack.h"
#include "store/allocators.h"
#include "store/destination.h"
#include "store/low_disk.h"
#include "store/message.h"
#include "store/pool_file.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/pages/pages.h"
#include "track/pools/pools.h"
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

static bool lacks_disk; /* a forked child inherits it */

static bool on_new_module(const struct hl_loaded_module *module)
{
	/* A library's unloading is seen when its link_map is freed. Those loaded with the program stay, and
	 * watching them would cost the shadow table megabytes of address space. */
	if (!hl_program_came_with(module->object.map) && !hl_blocks_watch(module->object.map))
		return false;
	hl_python_examine(module);
	hl_say_any_notice();
	if (hl_python_is_present())
		hl_paths_add_feature(HL_FEATURE_PYTHON);
	return true;
}

/* The profile is lost, so the record is all that a kill would leave. */
static void on_damage(void)
{
	hl_say_damage();
	if (HL_SETTING(OUTPUT_SNAPSHOT))
		hl_totals_write_interim_record();
}

static bool start_tables(void)
{
	static bool has_rules;

	/* A child keeps the parent's unwind rules, unless the fork caught another thread changing them. */
	if (!has_rules || hl_lock_is_held(&hl_frames_lock))
		hl_capture_reset(on_new_module);
	has_rules = true;
	hl_python_note_in_profile();
	hl_allocators_reset();
	hl_waits_reset();
	hl_tree_reset();
	hl_cell_lookup_reset();
	hl_thread_entries_reset();
	hl_tags_reset();
	hl_sampling_reset();
	hl_sweep_reset();
	if (!hl_shadow_start() || !hl_cells_reset())
		return false;
	hl_spaces_reset();
	hl_pages_reset();
	hl_pools_reset();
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

/* Whatever the heap, the tables take up to 24 MiB of address space, which the program may need. */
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

static void warn_of_ignored_settings(void)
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

/* An `error` of 0 means that the record has no regular file for a profile to lie beside. */
static void say_no_profile(int error)
{
	if (error)
		hl_message_failure("cannot create ", hl_destination.profile, error,
		                   "; counting without stacks");
	else if (hl_destination.kind == HL_DESTINATION_STREAM)
		hl_message(
			"the record is not a regular file, so there is no profile; counting without stacks");
	else if (!hl_destination.name_error)
		hl_message("a profile needs a name in HEAPLINE_OUTPUT; counting without stacks");
}

static void say_low_disk_once(void)
{
	if (hl_file_id_equal(hl_file_id_of(hl_stderr.fd), hl_stderr.file) && hl_pool_file_should_warn() &&
	    hl_low_disk_should_warn())
		hl_say("heapline: the disk is nearly full, so new processes are not recorded while that "
		       "lasts");
}

/* A descendant that starts when the disk is nearly full (store/low_disk.h) counts its calls, but writes no
 * files. It leaves a marker for the report. */
static void go_without_files(void)
{
	lacks_disk = true;
	hl_destination.kind = HL_DESTINATION_NONE;
	hl_low_disk_mark();
	say_low_disk_once();
}

void hl_recording_say_low_disk(void)
{
	if (hl_destination.is_root && hl_header->descendants && hl_low_disk_is_marked())
		say_low_disk_once();
}

enum hl_mode hl_recording_start(struct hl_counts inherited, bool may_have_profile)
{
	hl_quota_reset();
	hl_profile_reset();
	hl_record_file_reset();
	HL_NOTE(inherited_bytes, (uint64_t)inherited.live);
	HL_NOTE(inherited_blocks, inherited.allocs - inherited.frees);

	bool wants_profile = HL_SETTING(STACK_ENABLED) && may_have_profile && has_room_for_tables();
	if (wants_profile && can_have_profile()) {
		int result = start_profile();
		if (result == HL_LOW_DISK)
			go_without_files();
		else if (result < 0)
			say_no_profile(result);
	} else if (wants_profile && hl_destination.is_root) {
		say_no_profile(0);
	} else if (lacks_disk) { /* a parent without files has prepared nothing for a sandbox */
		hl_destination.kind = HL_DESTINATION_NONE;
	} else if (hl_low_disk_bars_files(NULL)) {
		go_without_files();
	}

	if (!HL_SETTING(C_MALLOC))
		hl_note_flag(HL_FLAG_PARTIAL);
	hl_children_reset();
	hl_go_exit_start();
	hl_threads_reset(hl_profile_exists() ? hl_capture_depth() : 0);
	if (hl_destination.is_forked && !hl_is_single_threaded())
		hl_libunwind_abandon("libunwind is not safe after a fork among threads" HL_OWN_UNWINDER);
	hl_totals_reset();
	hl_shared_thread.live = inherited.live;
	hl_shared_thread.pooled_blocks = inherited.pooled_blocks;
	hl_peak_recount();
	if (hl_destination.run.flags & HL_RUN_LAUNCHED && HL_SETTING(OUTPUT_SNAPSHOT))
		hl_totals_write_interim_record();
	start_dumps();
	if (hl_destination.is_root && hl_destination.self.job.rank <= 0)
		warn_of_ignored_settings();
	hl_outputs_start();
	return hl_profile_exists() ? HL_MODE_PROFILE : HL_MODE_COUNT;
}
