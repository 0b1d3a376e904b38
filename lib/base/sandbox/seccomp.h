/* seccomp.h: copies of the seccomp filters that the program has installed, and what they allow.
 *
 * A filter that one thread installs is taken to bind all but the main thread, since new threads inherit it
 * and heapline does not know who created whom. Threads: any may ask, and one at a time may add. Signals:
 * safe. */
#ifndef HL_BASE_SANDBOX_SECCOMP_H
#define HL_BASE_SANDBOX_SECCOMP_H

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <linux/filter.h>

/* This variable passes the filters on across exec. */
#define HL_SECCOMP_VARIABLE "HEAPLINE_SECCOMP"
enum { HL_SECCOMP_MAX_TEXT = 96 << 10 }; /* exec takes no string of over 128 KiB */

/* Before the kernel gets the filter. Returns what to give to hl_seccomp_withdraw if the kernel refuses it. */
int hl_seccomp_add(const struct sock_fprog *program, bool is_for_all_threads);
void hl_seccomp_withdraw(int filter);

/* Whether the calling thread can make this call, and it would reach the kernel. */
bool hl_seccomp_allows(long number, const long arguments[6]);
/* HL_SECCOMP_ALLOWS(SYS_close, fd) */
#define HL_SECCOMP_ALLOWS(number, ...) hl_seccomp_allows(number, (const long[6]){ __VA_ARGS__ })

/* Whether the call would still be allowed with `program` added. */
bool hl_seccomp_would_allow(const struct sock_fprog *program, long number, const long arguments[6]);

/* False if the calling thread cannot make this call, whatever its arguments. */
bool hl_seccomp_may_allow(long number);

/* Adds the value of HEAPLINE_SECCOMP. */
void hl_seccomp_export(struct hl_strbuf *value);
/* At the start of an image, with that value or NULL. Skips a truncated filter, and returns whether any is
 * left. */
bool hl_seccomp_import(const char *value);

#endif
