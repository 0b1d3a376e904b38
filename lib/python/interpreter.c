#include "python/interpreter.h"

#include "base/say.h"
#include "base/settings.h"
#include "base/symtab.h"
#include "bind/imports.h"
#include "python/positions.h"
#include "store/chunks.h"

#include <string.h>

enum { RELEASE_CANDIDATE = 0xc0, FINAL = 0xf0 };

struct hl_python hl_python HL_CACHE_LINE;

struct symbol_source {
	const struct link_map *binary;
	const struct hl_symtab *symtab; /* NULL where the binary exports Python's symbols */
};

static struct hl_symbol find(struct symbol_source source, const char *name)
{
	return source.symtab ? hl_symtab_find(source.symtab, name) : hl_symbol_in(source.binary, name);
}

/* A program that uses a library's variable may have its own copy, by a copy relocation. */
static void *find_variable(struct symbol_source source, const char *name)
{
	void *copy = hl_symbol_in(_r_debug.r_map, name).address;

	return copy ? copy : find(source, name).address;
}

static void *find_either(struct symbol_source source, const char *name, const char *older_name)
{
	void *address = find(source, name).address;

	return address ? address : find(source, older_name).address;
}

/* From text such as "3.14.0rc2 (main, ...". */
static uint32_t parse_version(const char *text)
{
	uint32_t version = 0;

	for (int shift = 24; shift; shift -= 8) {
		uint64_t number;
		text += shift < 24 && *text == '.';
		if (hl_scan_number(&text, 10, &number))
			version |= (uint32_t)HL_MIN(number, UINT8_MAX) << shift;
	}
	return version | (*text == 'a' || *text == 'b' ? 0 : *text == 'r' ? RELEASE_CANDIDATE : FINAL);
}

static uint32_t read_version(struct symbol_source source)
{
	const unsigned long *number = find_variable(source, "Py_Version");
	const char *(*text)(void) = find(source, "Py_GetVersion").address;

	return number ? (uint32_t)*number : text ? parse_version(text()) : 0;
}

static bool find_calls(struct symbol_source source, struct hl_python_calls *calls)
{
	*calls = (struct hl_python_calls){
		.running_state =
			find_either(source, "PyThreadState_GetUnchecked", "_PyThreadState_UncheckedGet"),
		.own_state = find(source, "PyGILState_GetThisThreadState").address,
		.is_finalizing = find_either(source, "Py_IsFinalizing", "_Py_IsFinalizing"),
		.first_interpreter = find(source, "PyInterpreterState_Head").address,
		.allocator_name = find(source, "_PyMem_GetCurrentAllocatorName").address,
		.get_allocator = find(source, "PyMem_GetAllocator").address,
		.set_allocator = find(source, "PyMem_SetAllocator").address,
		.get_arenas = find(source, "PyObject_GetArenaAllocator").address,
		.set_arenas = find(source, "PyObject_SetArenaAllocator").address,
	};
	return calls->running_state && calls->own_state && calls->is_finalizing && calls->first_interpreter &&
	       calls->allocator_name && calls->get_allocator && calls->set_allocator && calls->get_arenas &&
	       calls->set_arenas;
}

/* The size tells builds that have other fields in every object, or in a code object. */
static bool is_usual_code_type(const char *type, const struct hl_python_layout *layout)
{
	return type && hl_long_at(type, layout->longer_header + HL_TYPE_BASIC_SIZE) == layout->code.size &&
	       strcmp(hl_pointer_at(type, layout->longer_header + HL_TYPE_NAME), "code") == 0;
}

static struct hl_code code_of(const struct hl_object *object)
{
	return (struct hl_code){ object->start, object->end - object->start };
}

static enum hl_python_trouble describe(struct symbol_source source, const struct hl_loaded_module *module)
{
	bool is_free_threaded = find(source, "_Py_MergeZeroLocalRefcount").address;
	const struct hl_python_layout *layout = hl_python_layout_of(hl_python.version, is_free_threaded);
	struct hl_symbol loop = find(source, "_PyEval_EvalFrameDefault");
	struct hl_object loader;

	if (!layout)
		return HL_PYTHON_OTHER_VERSION;
	if ((hl_python.version & UINT8_MAX) < RELEASE_CANDIDATE)
		return HL_PYTHON_PRERELEASE;
	hl_python.code_type = find_variable(source, "PyCode_Type");
	if (!is_usual_code_type(hl_python.code_type, layout) || !loop.size ||
	    !find_calls(source, &hl_python.calls))
		return HL_PYTHON_OTHER_BUILD;
	hl_python.layout = *layout;
	hl_python.has_own_binary = strstr(hl_path_name(module->path), "python");
	hl_python.code.whole = code_of(&module->object);
	hl_python.code.ends[0] = (struct hl_code){ (uintptr_t)loop.address, loop.size };
	hl_python.code.ends[1] = hl_native_skip_cold_part(&module->object, hl_python.code.ends[0]);
	if (layout->has_local_running_state && source.binary != _r_debug.r_map &&
	    hl_object_find(_r_debug.r_brk, &loader))
		hl_python.loader = code_of(&loader);
	return HL_PYTHON_FINE;
}

/* Other implementations of Python, and libraries that load one, have only part of its interface. */
static bool is_cpython(struct symbol_source source)
{
	return find(source, "PyEval_EvalCode").address && find(source, "PyCode_Type").address;
}

static bool adopt(struct symbol_source source, const struct hl_loaded_module *module)
{
	if (!is_cpython(source))
		return false;
	hl_python = (struct hl_python){ .binary = source.binary, .version = read_version(source) };
	hl_python.trouble = describe(source, module);
	if (hl_python.trouble == HL_PYTHON_FINE)
		HL_PUBLISH(hl_python.state, HL_PYTHON_IDLE);
	return true;
}

/* For a program that has Python linked in and does not export it. Python's os module calls both ctermid and
 * getloadavg, and hardly another program does, so most programs' files are not opened. */
static bool adopt_unexported(const struct hl_loaded_module *program)
{
	struct hl_symtab symtab;

	if (!hl_is_imported(_r_debug.r_map, "ctermid") || !hl_is_imported(_r_debug.r_map, "getloadavg") ||
	    !hl_symtab_open(&symtab))
		return false;
	bool is_python = adopt((struct symbol_source){ _r_debug.r_map, &symtab }, program);
	if (!is_python && hl_symtab_has_section(&symtab, ".PyRuntime")) {
		hl_python = (struct hl_python){ .binary = _r_debug.r_map, .trouble = HL_PYTHON_NO_SYMBOLS };
		is_python = true;
	}
	hl_symtab_close(&symtab);
	return is_python;
}

void hl_python_note_in_profile(void)
{
	HL_STORE(hl_header->python_version, hl_python.version);
	HL_STORE(hl_header->python_trouble, hl_python.trouble);
}

void hl_python_set_trouble(enum hl_python_trouble trouble)
{
	static char sentence[160];
	struct hl_strbuf text = HL_TEXT(sentence);

	hl_python.trouble = trouble;
	hl_python_note_in_profile();
	if (trouble == HL_PYTHON_FINE)
		return;
	hl_python_describe(&text, hl_python.version, trouble);
	hl_notice_post(sentence);
}

void hl_python_examine(const struct hl_loaded_module *module)
{
	struct symbol_source source = { module->object.map, NULL };
	const struct link_map *known = HL_LOAD(hl_python.binary);

	if (!HL_SETTING(PYTHON_INSTRU) || source.binary == known)
		return;
	if (known && is_cpython(source)) {
		hl_note_flag(HL_FLAG_SECOND_PYTHON);
		hl_notice_post(HL_SECOND_PYTHON);
	} else if (!known &&
	           (adopt(source, module) || (source.binary == _r_debug.r_map && adopt_unexported(module)))) {
		hl_python_positions_reset();
		hl_python_set_trouble(hl_python.trouble);
	}
}

void hl_python_forget(const void *map)
{
	if (map != HL_LOAD(hl_python.binary))
		return;
	HL_PUBLISH(hl_python.state, HL_PYTHON_ABSENT);
	HL_PUBLISH(hl_python.binary, NULL);
}
