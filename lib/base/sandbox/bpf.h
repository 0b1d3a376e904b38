/* bpf.h: runs a seccomp filter, which is a program in classic BPF, as the kernel would.
 * Threads: any. Signals: safe. */
#ifndef HL_BASE_SANDBOX_BPF_H
#define HL_BASE_SANDBOX_BPF_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the filter's verdict on `call`. Only the first `known_size` bytes of the call are known: a filter
 * that reads further might allow it, and the verdict is SECCOMP_RET_ALLOW. An invalid program kills. */
uint32_t hl_bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call,
                    size_t known_size);

#endif
