#include "report/symbols/namer.h"

#include "common/run/cache_folder.h"
#include "report/formats/pack/read.h"
#include "report/symbols/cache.h"
#include "report/symbols/elf/binary.h"
#include "report/util/progress.h"

/* An open binary may hold two descriptors. */
enum { MAX_OPEN_BINARIES = 100 };
/* Bounds the work: a profile can spell the path of one large library in any number of ways. */
enum { MAX_COPIES_OF_A_BUILD = 16 };
/* In place of the serial number of a pack, for a recording that is in none. */
enum { THIS_MACHINE = 0 };

/* The names that one pack brings, or those found on this machine. */
struct name_source {
	uint64_t pack;
	struct hl_name_book book;
};

struct known_build {
	struct build_key {
		uint64_t source;
		const char *identity;
	} key;
	uint32_t copies_opened, last_copy; /* a copy is a module of this build, at any path */
	bool is_cached;
};

struct known_module {
	struct module_key {
		uint64_t build;
		const char *path;
	} key;
	struct hl_module module;
	struct hl_binary *binary;
	struct hl_set asked; /* the addresses that were looked up in the binary */
	bool was_opened;
	const char *fault, *advice;
};

struct hl_namer {
	struct hl_strings *strings;
	const struct hl_search *search;
	struct hl_cache cache;
	struct hl_set sources, builds, modules;
	size_t open_binaries;
};

struct hl_namer *hl_namer_new(struct hl_strings *strings, const struct hl_search *search)
{
	struct hl_namer *namer = hl_alloc(1, sizeof *namer);

	namer->strings = strings;
	namer->search = search;
	namer->sources = HL_SET(uint64_t, struct name_source);
	namer->builds = HL_SET(struct build_key, struct known_build);
	namer->modules = HL_SET(struct module_key, struct known_module);
	return namer;
}

static void close_binaries(struct hl_namer *namer)
{
	for (size_t id = 1; id <= namer->modules.count; id++) {
		struct known_module *module = hl_set_at(&namer->modules, id);
		hl_binary_close(module->binary);
		module->binary = NULL;
	}
	namer->open_binaries = 0;
}

void hl_namer_free(struct hl_namer *namer)
{
	close_binaries(namer);
	for (size_t id = 1; id <= namer->modules.count; id++)
		hl_set_clear(&((struct known_module *)hl_set_at(&namer->modules, id))->asked);
	for (size_t id = 1; id <= namer->sources.count; id++)
		hl_name_book_free(&((struct name_source *)hl_set_at(&namer->sources, id))->book);
	hl_set_clear(&namer->modules);
	hl_set_clear(&namer->builds);
	hl_set_clear(&namer->sources);
	hl_cache_close(&namer->cache);
	free(namer);
}

static struct known_build *build_of(const struct hl_namer *namer, const struct known_module *module)
{
	return hl_set_at(&namer->builds, module->key.build);
}

static struct name_source *source_of(const struct hl_namer *namer, const struct known_build *build)
{
	return hl_set_at(&namer->sources, build->key.source);
}

static struct hl_build_names *names_of(const struct hl_namer *namer, const struct known_build *build)
{
	return hl_name_book_build(&source_of(namer, build)->book, build->key.identity);
}

/* The vDSO and other code of the kernel is in no file, and that is not worth a warning. */
static bool has_file(const struct hl_module *module)
{
	return *module->path && *module->path != '[' && !hl_starts_with(module->path, "linux-vdso");
}

static uint32_t add_module(struct hl_namer *namer, uint32_t source, struct hl_module module)
{
	struct build_key key = { source, hl_module_identity(&module, namer->strings) };

	module.path = hl_intern(namer->strings, module.path);
	module.build_id = hl_intern(namer->strings, module.build_id);
	uint32_t id = hl_set_add(&namer->modules,
	                         &(struct module_key){ hl_set_add(&namer->builds, &key), module.path });
	struct known_module *known = hl_set_at(&namer->modules, id);
	struct known_build *build = build_of(namer, known);

	if (known->module.path) {
		/* A binary that is gone may still be found through a running process, so try again. */
		if (module.running_pid && !known->module.running_pid)
			known->fault = NULL;
		if (module.running_pid)
			known->module = module;
		return id;
	}
	known->module = module;
	known->asked = HL_SET(uint64_t, uint64_t);
	if (source_of(namer, build)->pack == THIS_MACHINE && !build->is_cached && has_file(&module) &&
	    hl_cache_can_identify(module.build_id, module.file_mtime_ns)) {
		build->is_cached = true;
		hl_cache_load(&namer->cache, names_of(namer, build), namer->strings);
	}
	return id;
}

int hl_namer_add_modules(struct hl_namer *namer, const struct hl_recording *recording, uint32_t *ids,
                         struct hl_error *error)
{
	uint64_t pack = recording->pack ? recording->pack->serial : THIS_MACHINE;
	uint32_t source = hl_set_find(&namer->sources, &pack);

	if (!source) {
		struct hl_name_book book;
		hl_name_book_init(&book);
		int result = recording->pack
		                     ? hl_pack_read_names(recording->pack, namer->strings, &book, error)
		                     : 0;
		if (result < 0)
			return result;
		source = hl_set_add(&namer->sources, &pack);
		((struct name_source *)hl_set_at(&namer->sources, source))->book = book;
	}
	for (size_t i = 0; i < recording->modules.count; i++) {
		struct hl_module module = recording->modules.items[i];
		module.running_pid = recording->running_pid;
		ids[i] = add_module(namer, source, module);
	}
	return 0;
}

static bool may_open(const struct hl_namer *namer, const struct known_module *module)
{
	return !module->fault && has_file(&module->module) &&
	       (source_of(namer, build_of(namer, module))->pack == THIS_MACHINE || namer->search->sysroot ||
	        namer->search->debug_dirs.count);
}

static void update_text(struct hl_build_names *names, const char **kept, const char *found)
{
	if (found && found != *kept) {
		*kept = found;
		names->changed = true;
	}
}

static bool open_binary(struct hl_namer *namer, uint32_t id)
{
	struct known_module *module = hl_set_at(&namer->modules, id);
	struct known_build *build = build_of(namer, module);
	struct hl_error error;

	if (module->binary || !may_open(namer, module))
		return module->binary;
	if (namer->open_binaries == MAX_OPEN_BINARIES)
		close_binaries(namer);
	module->binary = hl_binary_open(&module->module, namer->search, namer->strings, &error);
	if (!module->binary) {
		module->fault = hl_intern(namer->strings, error.message);
		return false;
	}
	namer->open_binaries++;
	build->copies_opened += !module->was_opened;
	build->last_copy = id;
	module->was_opened = true;
	struct hl_build_names *names = names_of(namer, build);
	update_text(names, &names->suppressions, hl_binary_suppressions(module->binary));
	return true;
}

/* Marks the names that the binary's advice would improve: those without a function, file or line. If there
 * are none, the advice is about something else, such as inlined functions, and applies to all names. */
static void mark_advised(struct hl_build_names *fresh)
{
	bool all_full = true;

	for (size_t id = 1; id <= fresh->names.count; id++) {
		struct hl_name *name = hl_set_at(&fresh->names, id);
		name->advised = !hl_name_is_full(fresh, name);
		all_full &= !name->advised;
	}
	for (size_t id = 1; all_full && id <= fresh->names.count; id++)
		((struct hl_name *)hl_set_at(&fresh->names, id))->advised = true;
}

static bool has_asked_for_all(const struct known_module *module, const uint64_t *addresses, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!hl_set_find(&module->asked, &addresses[i]))
			return false;
	return module->was_opened;
}

static void ask_binary(struct hl_namer *namer, uint32_t id, const uint64_t *addresses, size_t count)
{
	struct known_module *module = hl_set_at(&namer->modules, id);
	struct hl_build_names fresh = { .names = HL_SET(uint64_t, struct hl_name) };

	if (has_asked_for_all(module, addresses, count) || !open_binary(namer, id))
		return;
	for (size_t i = 0; i < count; i++) {
		if (hl_set_add_new(&module->asked, &addresses[i]))
			hl_binary_look_up(module->binary, addresses[i], &fresh);
		hl_progress("Looking up names", i, count);
	}
	module->advice = hl_binary_advice(module->binary);
	if (module->advice)
		mark_advised(&fresh);

	/* A binary that comes with advice may lack inlined functions that an earlier report found. */
	struct hl_build_names *names = names_of(namer, build_of(namer, module));
	hl_names_merge(names, &fresh, module->advice ? HL_TIE_TO_LONGER : HL_TIE_TO_OFFERED);
	update_text(names, &names->advice, module->advice);
	hl_set_clear(&fresh.names);
	free(fresh.lines.items);
}

struct hl_module_names hl_namer_look_up(struct hl_namer *namer, uint32_t id, const uint64_t *addresses,
                                        size_t count)
{
	const struct known_module *module = hl_set_at(&namer->modules, id);
	const struct known_build *build = build_of(namer, module);
	bool is_one_too_many = !module->was_opened && build->copies_opened >= MAX_COPIES_OF_A_BUILD;

	ask_binary(namer, is_one_too_many ? build->last_copy : id, addresses, count);
	struct hl_module_names found = { names_of(namer, build),
		                         { .key = { module->key.path, build->key.identity } } };
	const struct hl_set *packed = &source_of(namer, build)->book.copies;
	uint32_t copy = module->was_opened ? 0 : hl_set_find(packed, &found.copy.key);
	if (copy)
		found.copy = *(const struct hl_copy_notes *)hl_set_at(packed, copy);
	if (module->fault)
		found.copy.fault = module->fault;
	if (module->advice || !found.copy.advice)
		found.copy.advice = module->advice ? module->advice : found.build->advice;
	return found;
}

void hl_namer_remember(struct hl_namer *namer, uint32_t id, const uint64_t *addresses, size_t count)
{
	const struct known_build *build = build_of(namer, hl_set_at(&namer->modules, id));
	const struct hl_build_names *names = names_of(namer, build);
	bool lacks_some = !count;

	for (size_t i = 0; !lacks_some && i < count; i++) {
		const struct hl_name *name = hl_names_find(names, addresses[i]);
		lacks_some = !name || name->advised || !hl_name_is_full(names, name);
	}
	if (lacks_some && build->is_cached)
		hl_namer_look_up(namer, id, addresses, count);
}

bool hl_namer_can_remember(struct hl_namer *namer)
{
	return hl_cache_is_writable(&namer->cache);
}

void hl_namer_save(struct hl_namer *namer)
{
	for (size_t id = 1; id <= namer->builds.count; id++) {
		const struct known_build *build = hl_set_at(&namer->builds, id);
		struct hl_build_names *names = build->is_cached ? names_of(namer, build) : NULL;
		if (names && names->changed) {
			hl_cache_store(&namer->cache, names, namer->strings);
			names->changed = false;
		}
	}
	hl_cache_trim(&namer->cache);
}
