#include "report/symbols/symbolizer.h"

#include "report/symbols/binary.h"
#include "report/symbols/demangle.h"
#include "report/util/path.h"

/* Each may hold two descriptors. */
enum { MAX_OPEN_BINARIES = 100 };

struct known_module {
	struct hl_module key; /* with strings of the stacks */
	struct hl_binary *binary;
	char *fault;
};

/* The frames of one address, innermost first: a part of chain_frames. */
struct chain {
	uint32_t start, length;
};

struct known_address {
	struct address {
		uint64_t module, address;
	} key;
	struct chain chain;
};

struct hl_symbolizer {
	struct hl_stacks *stacks;
	const struct hl_search *search;
	struct hl_set modules, addresses;
	HL_ARRAY(uint32_t) chain_frames;
	struct hl_frame_list found;
	size_t open_binaries;
};

struct hl_symbolizer *hl_symbolizer_new(struct hl_stacks *stacks, const struct hl_search *search)
{
	struct hl_symbolizer *symbolizer = hl_alloc(1, sizeof *symbolizer);

	symbolizer->stacks = stacks;
	symbolizer->search = search;
	symbolizer->modules = HL_SET(struct hl_module, struct known_module);
	symbolizer->addresses = HL_SET(struct address, struct known_address);
	return symbolizer;
}

static void close_binaries(struct hl_symbolizer *symbolizer)
{
	for (size_t id = 1; id <= symbolizer->modules.count; id++) {
		struct known_module *module = hl_set_at(&symbolizer->modules, id);
		hl_binary_close(module->binary);
		module->binary = NULL;
	}
	symbolizer->open_binaries = 0;
}

void hl_symbolizer_free(struct hl_symbolizer *symbolizer)
{
	close_binaries(symbolizer);
	for (size_t id = 1; id <= symbolizer->modules.count; id++)
		free(((struct known_module *)hl_set_at(&symbolizer->modules, id))->fault);
	hl_set_clear(&symbolizer->modules);
	hl_set_clear(&symbolizer->addresses);
	free(symbolizer->chain_frames.items);
	free(symbolizer->found.items);
	free(symbolizer);
}

static uint32_t know_module(struct hl_symbolizer *symbolizer, struct hl_module module)
{
	module.path = hl_intern(&symbolizer->stacks->strings, module.path);
	module.build_id = hl_intern(&symbolizer->stacks->strings, module.build_id);
	if (*module.build_id) /* each node of a cluster may have its own copy */
		module.file_size = module.file_mtime_ns = 0;
	return hl_set_add(&symbolizer->modules, &module);
}

/* The kernel's code is in no file, which is no fault. */
static bool has_file(const struct hl_module *module)
{
	return *module->path && *module->path != '[' && !hl_starts_with(module->path, "linux-vdso");
}

static struct hl_binary *binary_of(struct hl_symbolizer *symbolizer, struct known_module *module)
{
	struct hl_error error;

	if (module->binary || module->fault || !has_file(&module->key))
		return module->binary;
	if (symbolizer->open_binaries == MAX_OPEN_BINARIES)
		close_binaries(symbolizer);
	module->binary =
		hl_binary_open(&module->key, symbolizer->search, &symbolizer->stacks->strings, &error);
	if (module->binary)
		symbolizer->open_binaries++;
	else
		module->fault = hl_copy(error.message);
	return module->binary;
}

static struct chain chain_of_found(struct hl_symbolizer *symbolizer)
{
	struct chain chain = { (uint32_t)symbolizer->chain_frames.count, (uint32_t)symbolizer->found.count };

	for (size_t i = 0; i < symbolizer->found.count; i++)
		HL_PUSH(symbolizer->chain_frames,
		        hl_stacks_add_frame(symbolizer->stacks, &symbolizer->found.items[i]));
	symbolizer->found.count = 0;
	return chain;
}

static struct chain look_up(struct hl_symbolizer *symbolizer, struct address where)
{
	struct known_module *module = where.module ? hl_set_at(&symbolizer->modules, where.module) : NULL;
	const char *path = module && *module->key.path ? module->key.path : NULL;

	if (path && hl_starts_with(hl_path_name(path), "libheapline.so"))
		return (struct chain){ 0 };
	struct hl_binary *binary = module ? binary_of(symbolizer, module) : NULL;
	if (binary)
		hl_binary_look_up(binary, where.address, &symbolizer->found);
	else
		HL_PUSH(symbolizer->found, { 0 });
	for (size_t i = 0; i < symbolizer->found.count; i++) {
		struct hl_frame *frame = &symbolizer->found.items[i];
		frame->module = path;
		frame->address = frame->file && frame->line ? 0 : where.address;
	}
	return chain_of_found(symbolizer);
}

static struct chain chain_of_address(struct hl_symbolizer *symbolizer, struct address where)
{
	size_t known = symbolizer->addresses.count;
	struct known_address *address = hl_set_entry(&symbolizer->addresses, &where);

	if (symbolizer->addresses.count > known)
		address->chain = look_up(symbolizer, where);
	return address->chain;
}

/* A kind from a later writer is a frame of which nothing is known. */
static struct chain chain_of_kind(struct hl_symbolizer *symbolizer, uint32_t kind)
{
	static const enum hl_marker markers[] = {
		[HL_FRAME_CUT] = HL_MARKER_CUT,
		[HL_FRAME_BROKEN] = HL_MARKER_BROKEN,
		[HL_FRAME_UNRECORDED] = HL_MARKER_UNRECORDED,
		[HL_FRAME_INHERITED] = HL_MARKER_INHERITED,
	};

	HL_PUSH(symbolizer->found,
	        { .marker = kind < HL_COUNT_OF(markers) ? markers[kind] : HL_MARKER_NONE });
	return chain_of_found(symbolizer);
}

struct pending {
	struct address where;
	size_t index;
};

static int by_module(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	if (a->where.module != b->where.module)
		return HL_COMPARE(a->where.module, b->where.module);
	return HL_COMPARE(a->where.address, b->where.address);
}

/* Returns a chain for each frame. It goes binary by binary, so that none is opened twice. */
static struct chain *name_frames(struct hl_symbolizer *symbolizer, const struct hl_recording *recording,
                                 struct hl_notes *notes)
{
	struct chain *chains = hl_alloc(recording->frames.count, sizeof *chains);
	uint32_t *modules = hl_alloc(recording->modules.count + 1, sizeof *modules);
	HL_ARRAY(struct pending) pending = { 0 };

	for (size_t i = 0; i < recording->modules.count; i++)
		modules[i + 1] = know_module(symbolizer, recording->modules.items[i]);
	for (size_t i = 0; i < recording->frames.count; i++) {
		const struct hl_frame_entry *frame = &recording->frames.items[i];
		uint64_t address = frame->address - (frame->kind == HL_FRAME_RETURN);
		if (frame->kind > HL_FRAME_INTERRUPTED)
			chains[i] = chain_of_kind(symbolizer, frame->kind);
		else
			HL_PUSH(pending, { { modules[frame->module], address }, i });
	}
	HL_SORT(pending, by_module);
	for (size_t i = 0; i < pending.count; i++) {
		struct address where = pending.items[i].where;
		chains[pending.items[i].index] = chain_of_address(symbolizer, where);
		if (!where.module ||
		    (i + 1 < pending.count && pending.items[i + 1].where.module == where.module))
			continue;
		const struct known_module *module = hl_set_at(&symbolizer->modules, where.module);
		if (module->fault)
			hl_notes_add(notes, "%s", module->fault);
	}
	free(pending.items);
	free(modules);
	return chains;
}

/* It shows where libstdc++ is linked statically, or where the program has its own. */
static uint32_t without_operator_new(const struct hl_stacks *stacks, uint32_t node)
{
	for (; node; node = hl_stacks_node(stacks, node)->parent) {
		const char *function = hl_stacks_frame(stacks, hl_stacks_node(stacks, node)->frame)->function;
		if (!function || !hl_is_operator_new(function))
			break;
	}
	return node;
}

static uint32_t site_node(struct hl_stacks *stacks, const uint32_t *named, uint32_t recorded)
{
	uint32_t node = without_operator_new(stacks, named[recorded]);

	return node ? node : hl_stacks_add_marker(stacks, recorded ? HL_MARKER_BROKEN : HL_MARKER_UNRECORDED);
}

void hl_symbolize(struct hl_symbolizer *symbolizer, struct hl_recording *recording,
                  struct hl_details *details)
{
	struct hl_stacks *stacks = symbolizer->stacks;
	struct chain *chains = name_frames(symbolizer, recording, &details->notes);
	uint32_t *named = hl_alloc(recording->nodes.count + 1, sizeof *named);

	for (size_t i = 0; i < recording->nodes.count; i++) {
		struct chain chain = chains[recording->nodes.items[i].frame - 1];
		uint32_t node = named[recording->nodes.items[i].parent];
		while (chain.length--)
			node = hl_stacks_add_node(stacks, node,
			                          symbolizer->chain_frames.items[chain.start + chain.length]);
		named[i + 1] = node;
	}
	for (size_t i = 0; i < recording->sites.count; i++) {
		const struct hl_site *site = &recording->sites.items[i];
		hl_details_add(details, site_node(stacks, named, site->node), &site->costs);
	}
	for (size_t i = 0; i < recording->mapping_sites.count; i++) {
		const struct hl_site *site = &recording->mapping_sites.items[i];
		hl_details_add(details->mappings, site_node(stacks, named, site->node), &site->costs);
	}
	details->history = recording->history;
	recording->history = (struct hl_history){ 0 };
	for (size_t i = 0; i < details->history.changes.count; i++) {
		struct hl_site *site = &details->history.changes.items[i].site;
		site->node = site_node(stacks, named, site->node);
	}
	free(named);
	free(chains);
}
