/* outlet.h: one of the program's descriptors that heapline will write to later, such as stderr. By then the
 * program may have closed it or put a file of its own there, which must never get heapline's text. */
#ifndef HL_BASE_OUTLET_H
#define HL_BASE_OUTLET_H

#include "common/run.h"

/* From this number on, the program still gets the descriptors that it would have got. From 64 on, the kernel
 * would have to grow its table, which takes many milliseconds when there are threads. */
enum { HL_HIGH_DESCRIPTOR = 56 };

/* For a descriptor that stays open for milliseconds. Returns its new number, or `fd` if it has none. */
int hl_descriptor_move_high(int fd);

struct hl_outlet {
	int fd;
	int copy; /* 0 for none */
	struct hl_file_id file;
};

/* Copies the descriptor, to outlive an exit handler that closes it. Only call it once exit has begun: a copy
 * keeps a pipe open. */
void hl_outlet_hold(struct hl_outlet *outlet);
void hl_outlet_release(struct hl_outlet *outlet);

/* -EBADF if no descriptor leads to the file any more. */
int hl_outlet_write(const struct hl_outlet *outlet, const struct hl_text *text);

#endif
