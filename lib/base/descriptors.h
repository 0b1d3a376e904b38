/* descriptors.h: keeps heapline's use of descriptors out of the program's way. Signals: safe. */
#ifndef HL_BASE_DESCRIPTORS_H
#define HL_BASE_DESCRIPTORS_H

#include "common/run/run_env.h"

/* heapline's descriptors start here, so that the program gets the low numbers that it would get natively.
 * From 64 on, the kernel would have to grow its table, which takes many milliseconds when there are
 * threads. */
enum { HL_HIGH_DESCRIPTOR = 56 };

/* For a descriptor that stays open for milliseconds. Returns its new number, or `fd` if it cannot be
 * moved. */
int hl_descriptor_move_high(int fd);

/* For a child of heapline's own. */
void hl_descriptors_close_all(void);
/* Gives the calling thread an empty descriptor table of its own, if the kernel allows. Only one thread
 * may. */
void hl_descriptors_detach(void);

/* One of the program's descriptors that heapline will write to later, such as stderr. By then the program may
 * have closed it or put a file of its own there, which must never get heapline's text. */
struct hl_saved_fd {
	int fd;
	int copy; /* 0 for none */
	struct hl_file_id file;
};

/* Copies the descriptor, to outlive an exit handler that closes it. Only call it once exit has begun: a copy
 * keeps a pipe open. */
void hl_saved_fd_hold(struct hl_saved_fd *saved);
void hl_saved_fd_release(struct hl_saved_fd *saved);

/* -EBADF if no descriptor leads to the file any more. */
int hl_saved_fd_write(const struct hl_saved_fd *saved, const struct hl_strbuf *text);

#endif
