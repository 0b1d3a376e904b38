#include "unwind/rules.h"

#include "unwind/aarch64.h"

enum { MAX_ROWS = 2048 };

_Static_assert((int)MAX_ROWS <= (int)HL_RULE_MOST_WORDS, "a rule holds the number of its row");

struct hl_rules hl_rules HL_CACHE_LINE = { .by_key = HL_MAP(HL_MAP_SHARED) };

static HL_LARGE_BSS struct hl_cfi_row rows[MAX_ROWS];
static uint16_t last_row;

void hl_rules_init(hl_module_watcher *watch)
{
	hl_frames_init(watch);
	hl_rules.by_key = (struct hl_map)HL_MAP(HL_MAP_SHARED);
	hl_rules_outdate_stacks();
	last_row = 0;
}

/* A return address may lie past the end of its function, when the call never returns. */
static uintptr_t instruction_of(uintptr_t key)
{
	return key & HL_RULE_INTERRUPTED ? key & ~HL_RULE_INTERRUPTED : key - 1;
}

/* Two kinds of complete stack end without unwind information. The loader calls constructors from its entry
 * point, and makecontext has a coroutine return to the very start of a function. */
static bool is_known_root(const struct hl_object *object, uintptr_t key)
{
	enum { LOADER_ENTRY_SIZE = HL_CPU_LINKS ? 256 : 128 };
	struct hl_fde fde;

	return (object->map->l_addr == _r_debug.r_ldbase && key - object->entry < LOADER_ENTRY_SIZE) ||
	       (hl_eh_frame_find(object, key, &fde) && fde.start == key);
}

/* `object` is NULL for code that is in none. */
static enum hl_rule_kind read_row(const struct hl_object *object, uintptr_t key, struct hl_cfi_row *row)
{
	struct hl_fde fde;
	bool has_entry = object && hl_eh_frame_find(object, instruction_of(key), &fde);

	if (HL_CPU_LINKS && (!has_entry || fde.is_signal_frame) &&
	    hl_aarch64_signal_row(key & ~HL_RULE_INTERRUPTED, row))
		return HL_RULE_SIGNAL;
	if (has_entry && !hl_cfi_row_at(&fde, instruction_of(key), row))
		return HL_RULE_NONE;
	/* A function that made a call has saved its return address. A row that says otherwise belongs to
	 * another function. */
	if (!has_entry || (row->return_address.how == HL_CFI_UNCHANGED && !(key & HL_RULE_INTERRUPTED)))
		return object && is_known_root(object, key) ? HL_RULE_OUTERMOST : HL_RULE_NONE;
	if (row->return_address.how == HL_CFI_UNDEFINED)
		return HL_RULE_OUTERMOST;
	return fde.is_signal_frame ? HL_RULE_SIGNAL : HL_RULE_ROW;
}

static bool is_words(int64_t bytes, int64_t least, int64_t most)
{
	return bytes % HL_WORD == 0 && bytes >= least * HL_WORD && bytes <= most * HL_WORD;
}

static bool shorten(const struct hl_cfi_row *row, union hl_rule *rule)
{
	const struct hl_cfi_value *cfa = &row->cfa, *fp = &row->frame_pointer, *pc = &row->return_address;
	int64_t lowest = -(cfa->offset / HL_WORD);
	bool saves_fp = fp->how == HL_CFI_AT_OFFSET;

	if (cfa->how != HL_CFI_IS_REGISTER || (cfa->base != HL_DWARF_SP && cfa->base != HL_DWARF_FP) ||
	    !is_words(cfa->offset, 2, HL_RULE_MOST_WORDS) ||
	    (cfa->base == HL_DWARF_SP && cfa->offset % HL_RULE_ALIGNMENT) || pc->how != HL_CFI_AT_OFFSET ||
	    !is_words(pc->offset, HL_CPU_LINKS ? lowest : -1, -1))
		return false;
	if (saves_fp ? !is_words(fp->offset, lowest, pc->offset / HL_WORD - 1) : fp->how != HL_CFI_UNCHANGED)
		return false;
	int64_t fp_words = HL_RULE_FP_NOT_SAVED + (saves_fp ? (pc->offset - fp->offset) / HL_WORD : 0);
	if (fp_words > HL_RULE_MOST_FP_WORDS)
		return false;
	rule->kind = cfa->base == HL_DWARF_SP ? HL_RULE_FROM_SP : HL_RULE_FROM_FP;
	rule->cfa_words = (uint16_t)(cfa->offset / HL_WORD);
	rule->fp_words = (uint8_t)fp_words;
#if HL_CPU_LINKS
	rule->return_words = (uint16_t)(-pc->offset / HL_WORD);
#endif
	return true;
}

static union hl_rule work_out(uintptr_t key)
{
	enum hl_frame_kind kind = key & HL_RULE_INTERRUPTED ? HL_FRAME_INTERRUPTED : HL_FRAME_RETURN;
	union hl_rule rule = { .bits = 0 };
	struct hl_cfi_row row = { 0 };
	uint32_t module;

	if (!hl_frames_find_module(instruction_of(key), &module))
		return rule;
	rule.frame = hl_frames_number(module, key & ~HL_RULE_INTERRUPTED, kind);
	if (!rule.frame)
		return rule;
	rule.kind = HL_CPU_UNWINDS ? read_row(module ? &hl_frames_module(module)->object : NULL, key, &row)
	                           : HL_RULE_NONE;
	bool needs_row = rule.kind == HL_RULE_SIGNAL || (rule.kind == HL_RULE_ROW && !shorten(&row, &rule));
	if (needs_row && last_row + 1 < MAX_ROWS) {
		rows[++last_row] = row;
		rule.cfa_words = last_row;
	}
	return rule;
}

union hl_rule hl_rules_learn(uintptr_t key)
{
	union hl_rule rule = { .bits = 0 };

	if (!hl_lock(&hl_frames_lock))
		return rule;
	rule.bits = hl_map_get(&hl_rules.by_key, hl_cpu_spread(key));
	if (!rule.bits && hl_map_reserve(&hl_rules.by_key)) {
		rule = work_out(key);
		/* Nothing unloads a JIT's code, so its rules would pile up without end once it is
		 * unlisted. */
		if (rule.bits && !(rule.frame == HL_UNLISTED_FRAME && rule.kind == HL_RULE_NONE))
			hl_map_put(&hl_rules.by_key, hl_cpu_spread(key), rule.bits);
	}
	hl_unlock(&hl_frames_lock);
	return rule;
}

bool hl_rules_row(union hl_rule rule, uintptr_t key, struct hl_cfi_row *row)
{
	struct hl_object object;

	if (!rule.cfa_words)
		return read_row(hl_object_find(instruction_of(key), &object) ? &object : NULL, key, row) ==
		       rule.kind;
	*row = rows[rule.cfa_words];
	return true;
}

bool hl_rules_forget(const void *map)
{
	if (!hl_lock(&hl_frames_lock))
		return false;
	const struct hl_loaded_module *module = hl_frames_unload(map);
	if (module) {
		struct hl_map_table *table = hl_rules.by_key.table;
		for (uint64_t i = 0; i < hl_map_slot_count(table); i++) {
			uintptr_t address = instruction_of(hl_cpu_spread(table->slots[i].key));
			if (address >= module->object.start && address < module->object.end)
				HL_STORE(table->slots[i].value, 0);
		}
		hl_rules_outdate_stacks();
	}
	hl_unlock(&hl_frames_lock);
	return true;
}
