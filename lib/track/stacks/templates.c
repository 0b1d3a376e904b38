#include "track/stacks/templates.h"

#include "base/memory.h"
#include "base/symtab.h"
#include "common/sys/strbuf.h"
#include "unwind/frames.h"

#include <string.h>

enum { BYTES_PER_BIT = 32 };

/* Which of a module's code is templates, by ELF address. */
struct bitmap {
	uint8_t *bits; /* NULL if none is */
	uint64_t start, size;
	bool was_read;
};

static struct hl_array bitmaps; /* by module */

void hl_templates_reset(void)
{
	bitmaps = (struct hl_array){ 0 };
}

/* Matches mangled names. A Rust name has its crate anywhere, with the length before it or two dots after it.
 * The other parts are from the names that the report takes for wrappers of malloc. */
static bool has_library_name(const char *name)
{
	static const char *const starts[] = { "_ZSt",          "_ZNSt", "_ZNKSt", "_ZZNSt",
		                              "_ZN9__gnu_cxx", "_Znw",  "_Zna" };
	static const char *const parts[] = { "4core",   "core..", "3std",   "std..",    "hashbrown",
		                             "lloc",    "dup",    "Dup",    "memalign", "printf",
		                             "obstack", "_grow",  "savepv", "_New" };

	for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
		if (hl_starts_with(name, starts[i]))
			return true;
	for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
		if (strstr(name, parts[i]))
			return true;
	return false;
}

/* Any function that a C++ header defines is weak. */
static bool mark(const ElfW(Sym) * symbol, const char *name, void *context)
{
	struct bitmap *bitmap = context;
	uint64_t offset = symbol->st_value - bitmap->start;

	if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || offset >= bitmap->size ||
	    symbol->st_size > bitmap->size - offset ||
	    (ELF64_ST_BIND(symbol->st_info) != STB_WEAK && !has_library_name(name)))
		return true;
	if (!bitmap->bits)
		bitmap->bits = hl_memory_spend(bitmap->size / BYTES_PER_BIT / 8 + 1);
	for (uint64_t bit = offset / BYTES_PER_BIT;
	     bitmap->bits && bit * BYTES_PER_BIT < offset + symbol->st_size; bit++)
		bitmap->bits[bit / 8] |= 1U << bit % 8;
	return bitmap->bits;
}

static struct bitmap read_bitmap(const struct hl_loaded_module *module)
{
	const struct hl_object *object = &module->object;
	struct bitmap bitmap = { .was_read = true };
	struct hl_symtab symtab;

	for (size_t i = 0; i < object->header_count; i++) {
		const ElfW(Phdr) *segment = &object->headers[i];
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    segment->p_filesz > bitmap.size) {
			bitmap.start = segment->p_vaddr;
			bitmap.size = segment->p_filesz;
		}
	}
	if (hl_symtab_open_file(&symtab, module->path, object->headers, object->header_count)) {
		hl_symtab_visit(&symtab, mark, &bitmap);
		hl_symtab_close(&symtab);
	}
	return bitmap;
}

bool hl_templates_hold(struct hl_frame_entry frame)
{
	if (!hl_array_fit(&bitmaps, frame.module + 1, sizeof(struct bitmap)))
		return false;
	struct bitmap *bitmap = (struct bitmap *)bitmaps.items + frame.module;
	if (!bitmap->was_read)
		*bitmap = read_bitmap(hl_frames_module(frame.module));
	uint64_t offset = frame.address - 1 - bitmap->start, bit = offset / BYTES_PER_BIT;
	return bitmap->bits && offset < bitmap->size && bitmap->bits[bit / 8] >> bit % 8 & 1;
}
