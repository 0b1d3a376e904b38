/* names.h: the names of addresses, by the build of the binary that they are in. The name cache and packs
 * store such a book. All its strings are interned in one pool, which must outlive it. */
#ifndef HL_MODEL_NAMES_H
#define HL_MODEL_NAMES_H

#include "report/model/profile/recording.h"

enum { HL_INLINE_LIMIT = 1024 };

struct hl_source_line {
	const char *function, *file; /* NULL if unknown */
	uint32_t line;
};

/* At least one line, innermost first. All but the last are inlined. */
struct hl_name {
	uint64_t address;
	size_t start; /* in the lines of its build */
	uint32_t length;
	bool advised; /* following the build's advice would give a better name */
};

struct hl_build_names {
	const char *identity;              /* as hl_module_identity gives it */
	const char *advice, *suppressions; /* may be NULL */
	struct hl_set names;               /* by address */
	HL_ARRAY(struct hl_source_line) lines;
	bool changed;
};

/* What is wrong with the copy of a build at one path, and how to get better names for it. */
struct hl_copy_notes {
	struct hl_copy_key {
		const char *path, *identity;
	} key;
	const char *fault, *advice; /* may be NULL */
};

struct hl_name_book {
	struct hl_set builds, copies;
};

void hl_name_book_init(struct hl_name_book *book);
void hl_name_book_free(struct hl_name_book *book);
/* Adds the build if it is new, which moves the others. */
struct hl_build_names *hl_name_book_build(struct hl_name_book *book, const char *identity);

/* NULL if the build has none for the address. */
const struct hl_name *hl_names_find(const struct hl_build_names *build, uint64_t address);

static inline const struct hl_source_line *hl_name_lines(const struct hl_build_names *build,
                                                         const struct hl_name *name)
{
	return build->lines.items + name->start;
}

/* Whether it has a function, a file and a line. */
bool hl_name_is_full(const struct hl_build_names *build, const struct hl_name *name);

/* Which of two names is kept if they have the same parts (function, line). The longer name is the one with
 * more inlined functions. */
enum hl_name_tie {
	HL_TIE_TO_OFFERED,
	HL_TIE_TO_LONGER, /* and if they are as long, to the offered one */
	HL_TIE_TO_KNOWN,  /* unless the known name is `advised` and is the shorter one */
};

/* Copies a name from another build's names, unless the known name for its address is better. */
void hl_names_offer(struct hl_build_names *build, const struct hl_build_names *from,
                    const struct hl_name *name, enum hl_name_tie tie);
/* Offers all names, and takes the texts that `build` lacks. */
void hl_names_merge(struct hl_build_names *build, const struct hl_build_names *from, enum hl_name_tie tie);

/* "id BUILD_ID", or else "file SIZE MTIME_NS PATH". Interned. */
const char *hl_module_identity(const struct hl_module *module, struct hl_strings *strings);

#endif
