/* bpf.h: runs a seccomp filter, which is a program in classic BPF, as the kernel would.
 * Threads: any. Signals: safe. */
#ifndef HL_BASE_SANDBOX_BPF_H
#define HL_BASE_SANDBOX_BPF_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the filter's action for `call`. Only the first `known_size` bytes of `call` are known: if the
 * filter reads further, it might allow the call, so the result is SECCOMP_RET_ALLOW. An invalid program gives
 * SECCOMP_RET_KILL. */
uint32_t hl_bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call,
                    size_t known_size);

#endif
