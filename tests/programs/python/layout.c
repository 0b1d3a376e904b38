/* Prints each entry of heapline's layout that differs from the headers of the Python that this is built with.
 */
#define Py_BUILD_CORE
#include <Python.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#else
#include <frameobject.h>
#endif

#include "python/layout.h"

#include <stddef.h>

#ifdef Py_GIL_DISABLED
#define IS_FREE_THREADED true
#else
#define IS_FREE_THREADED false
#endif

static void compare(const char *name, size_t ours, size_t pythons)
{
	if (ours != pythons)
		printf("%s is %zu, not %zu\n", name, ours, pythons);
}

#define SAME(ours, pythons) compare(#ours, ours, pythons)
#define AT(ours, type, field) SAME(ours, offsetof(type, field))

static void compare_objects(const struct hl_python_layout *layout)
{
	PyASCIIObject string = { .state = { .kind = 1, .compact = 1, .ascii = 1 } };
	unsigned more = layout->longer_header;

	AT(more + HL_OBJECT_TYPE, PyObject, ob_type);
	AT(more + HL_OBJECT_LENGTH, PyVarObject, ob_size);
	AT(more + HL_OBJECT_LENGTH, PyASCIIObject, length);
	AT(more + HL_TYPE_NAME, PyTypeObject, tp_name);
	AT(more + HL_TYPE_BASIC_SIZE, PyTypeObject, tp_basicsize);
	AT(more + HL_TYPE_DESTRUCTOR, PyTypeObject, tp_dealloc);
	AT(more + HL_TYPE_FLAGS, PyTypeObject, tp_flags);
	AT(more + HL_BYTES_CONTENT, PyBytesObject, ob_sval);
	SAME(0x19 << layout->width_bit, hl_int_at((const char *)&string, more + HL_STRING_STATE));
	SAME(layout->ascii_content, sizeof(PyASCIIObject));
	SAME(layout->wide_content, sizeof(PyCompactUnicodeObject));
	AT(layout->code.name, PyCodeObject, co_name);
	AT(layout->code.file, PyCodeObject, co_filename);
	AT(layout->code.first_line, PyCodeObject, co_firstlineno);
}

static void compare_frames(const struct hl_python_layout *layout)
{
#if PY_MINOR_VERSION >= 11
	AT(layout->code.size, PyCodeObject, co_code_adaptive);
	AT(layout->code.lines, PyCodeObject, co_linetable);
	AT(layout->code.first_traceable, PyCodeObject, _co_firsttraceable);
	AT(layout->frame.caller, _PyInterpreterFrame, previous);
#else
	AT(layout->frame.caller, PyFrameObject, f_back);
	AT(layout->frame.instruction, PyFrameObject, f_lasti);
#endif
#if PY_MINOR_VERSION >= 13
	AT(layout->thread.frame, PyThreadState, current_frame);
	AT(layout->frame.code, _PyInterpreterFrame, f_executable);
	AT(layout->frame.instruction, _PyInterpreterFrame, instr_ptr);
	AT(layout->frame.owner, _PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
	AT(layout->frame.copy, _PyInterpreterFrame, tlbc_index);
	AT(layout->code.copies, PyCodeObject, co_tlbc);
	AT(sizeof(void *), _PyCodeArray, entries);
#endif
}

int main(void)
{
	const struct hl_python_layout *layout = hl_python_layout_of(PY_VERSION_HEX, IS_FREE_THREADED);

	compare_objects(layout);
	compare_frames(layout);
	puts("compared");
	return 0;
}
