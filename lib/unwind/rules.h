/* rules.h: how to step from a frame to its caller, worked out once for each return address. A short rule says
 * that in 4 bytes; other frames need a whole row of unwind information. Threads: all read one table, without
 * a lock, and as a rule a lookup is one load of 16 bytes. */
#ifndef HL_UNWIND_RULES_H
#define HL_UNWIND_RULES_H

#include "base/map.h"
#include "unwind/cfi.h"
#include "unwind/frames.h"

enum hl_rule_kind {
	HL_RULE_UNKNOWN, /* not worked out yet, or it could not be for lack of memory */
	HL_RULE_FROM_SP, /* the CFA is cfa_words above the stack pointer, with the return address below it */
	HL_RULE_FROM_FP, /* the same from the frame pointer */
	HL_RULE_ROW,     /* anything else, such as a realigned or huge frame: follow a whole row */
	HL_RULE_SIGNAL,  /* a row too, which leads to an interrupted instruction */
	HL_RULE_OUTERMOST, /* the stack ends here */
	HL_RULE_NONE,      /* there is no unwind information */
};

/* A frame with a short rule has at least this size, and a multiple if it is found from the stack pointer. */
enum { HL_RULE_ALIGNMENT = 16 };

/* HL_RULE_FP_NOT_SAVED points at the return address, so that a load from hl_rule_fp_slot is always safe. */
#if HL_CPU_LINKS

enum { HL_RULE_FP_NOT_SAVED = 0, HL_RULE_MOST_WORDS = 4095, HL_RULE_MOST_FP_WORDS = 31 };

union hl_rule {
	struct {
		uint32_t kind : 3;
		uint32_t fp_words : 5; /* the caller's frame pointer is this far below the return address */
		uint32_t return_words : 12; /* which is this far below the CFA */
		uint32_t cfa_words : 12;    /* of a row: its number, or 0 if it was not kept */
		uint32_t frame;
	};
	uint64_t bits;
};

HL_INLINE uintptr_t hl_rule_return_slot(union hl_rule rule, uintptr_t cfa)
{
	return cfa - rule.return_words * sizeof cfa;
}

#else

enum { HL_RULE_FP_NOT_SAVED = 1, HL_RULE_MOST_WORDS = UINT16_MAX, HL_RULE_MOST_FP_WORDS = UINT8_MAX };

union hl_rule {
	struct {
		uint8_t kind;
		uint8_t fp_words;   /* the caller's frame pointer is this far below the CFA */
		uint16_t cfa_words; /* of a row: its number, or 0 if it was not kept */
		uint32_t frame;
	};
	uint64_t bits;
};

HL_INLINE uintptr_t hl_rule_return_slot(union hl_rule rule, uintptr_t cfa)
{
	(void)rule;
	return cfa - sizeof cfa;
}

#endif

HL_INLINE uintptr_t hl_rule_fp_slot(union hl_rule rule, uintptr_t cfa)
{
	return hl_rule_return_slot(rule, cfa) + HL_RULE_FP_NOT_SAVED * sizeof cfa -
	       rule.fp_words * sizeof cfa;
}

/* Whether it is the usual frame with a frame pointer, which points at the saved frame pointer and the return
 * address, just below the CFA. */
HL_INLINE bool hl_rule_is_frame_record(union hl_rule rule)
{
	union hl_rule usual = { .kind = HL_RULE_FROM_FP,
		                .cfa_words = 2,
		                .fp_words = HL_RULE_FP_NOT_SAVED + 1 };

#if HL_CPU_LINKS
	usual.return_words = 1;
#endif
	return (uint32_t)rule.bits == (uint32_t)usual.bits;
}

/* A key is a return address, or an interrupted instruction's address with this bit. */
#define HL_RULE_INTERRUPTED ((uintptr_t)1 << 63)

extern HL_HIDDEN struct hl_rules {
	struct hl_map by_key; /* by hl_cpu_spread of the key */
	uint64_t generation;  /* when it changes, what threads remember of their stacks is void */
} hl_rules;

void hl_rules_init(hl_module_watcher *watch);

/* Works the rule out, under hl_frames_lock. Its kind is HL_RULE_UNKNOWN if that fails. */
union hl_rule hl_rules_learn(uintptr_t key);

HL_INLINE union hl_rule hl_rules_get(uintptr_t key)
{
	union hl_rule rule = { .bits = hl_map_get(&hl_rules.by_key, hl_cpu_spread(key)) };

	return rule.kind == HL_RULE_UNKNOWN ? hl_rules_learn(key) : rule;
}

/* Looks a rule up without working it out. *words is its cfa_words. The walk's next load waits for that, so on
 * x86 it has a 16-bit load of its own. */
HL_INLINE union hl_rule hl_rules_find(const struct hl_map_table *table, uint64_t mask, uintptr_t key,
                                      uintptr_t *words)
{
	union hl_rule rule = { .bits = 0 };
	uint64_t position;

	*words = 0;
	if (!hl_map_table_find(table, mask, hl_cpu_spread(key), &position))
		return rule;
	rule.bits = HL_ACQUIRE(hl_map_slot_at(table, position)->value);
#if HL_CPU_LINKS
	*words = rule.cfa_words;
#else
	HL_OPAQUE(position);
	*words = ((const union hl_rule *)&hl_map_slot_at(table, position)->value)->cfa_words;
#endif
	return rule;
}

/* On x86 the stack is aligned to 16 bytes at each call. A row that says otherwise is, as a rule, that of the
 * code that starts a coroutine, which has no caller. Above its stack there may be a guard page. */
HL_INLINE bool hl_rules_may_be_entry(const struct hl_cfi_row *row, uintptr_t key)
{
	return !HL_CPU_LINKS && !(key & HL_RULE_INTERRUPTED) && row->cfa.how == HL_CFI_IS_REGISTER &&
	       row->cfa.base == HL_DWARF_SP && row->cfa.offset % HL_RULE_ALIGNMENT;
}

/* The row of an HL_RULE_ROW or HL_RULE_SIGNAL. */
bool hl_rules_row(union hl_rule rule, uintptr_t key, struct hl_cfi_row *row);

/* Call it when an address may have come to mean something else. */
HL_INLINE void hl_rules_outdate_stacks(void)
{
	__atomic_add_fetch(&hl_rules.generation, 1, __ATOMIC_RELEASE);
}

/* Call it when the loader frees this link_map, whose library is then gone. False if the rules could not be
 * dropped, after which no stack can be trusted. */
bool hl_rules_forget(const void *map);

#endif
