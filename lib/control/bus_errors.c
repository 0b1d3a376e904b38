#include "control/bus_errors.h"

#include "base/sandbox/held_files.h"
#include "base/signals/actions.h"
#include "base/signals/masks.h"
#include "common/sys/sys.h"
#include "store/damage.h"
#include "store/trace_file.h"

#include <ucontext.h>

#ifndef BUS_MCEERR_AO
#define BUS_MCEERR_AO 5
#endif

/* Any other SIGBUS was sent by a process, or warns of bad memory that nobody has touched yet. */
static bool is_fault(const siginfo_t *info)
{
	return info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
}

static void send_to_thread(siginfo_t *info)
{
	int pid = hl_sys_getpid(), tid = (int)HL_SYS(SYS_gettid);

	if (HL_SYS(SYS_rt_tgsigqueueinfo, pid, tid, SIGBUS, info) < 0)
		HL_SYS(SYS_tgkill, pid, tid, SIGBUS);
}

/* For a SIGBUS that was sent while the program believes it blocked: really blocks it, and sends it again.
 * Each such thread does this in turn, until one takes the signal or it stays pending. The kernel lets only
 * the main thread name the original sender, so the others fall back on kill. */
static void defer(siginfo_t *info, ucontext_t *context)
{
	hl_mask_defer(&context->uc_sigmask);
	if (info->si_code == SI_TKILL)
		send_to_thread(info);
	else if (HL_SYS(SYS_rt_sigqueueinfo, hl_sys_getpid(), SIGBUS, info) < 0)
		HL_SYS(SYS_kill, hl_sys_getpid(), SIGBUS);
}

/* Carries out the default action. The signal is raised again once the handler has returned, so a core file
 * has the program's own registers. */
static void end_process(siginfo_t *info, ucontext_t *context)
{
	/* The first process of a pid namespace does not die of a signal that was sent. */
	if (!is_fault(info) && hl_sys_getpid() == 1)
		return;
	if (hl_signal_give_back(SIGBUS))
		send_to_thread(info);
	else if (is_fault(info)) /* the kernel kills for a fault whose signal is blocked */
		sigaddset(&context->uc_sigmask, SIGBUS);
	else
		HL_SYS(SYS_exit_group, 128 + SIGBUS);
}

static hl_signal_handler *choose_for_program(siginfo_t *info, ucontext_t *context)
{
	bool is_blocked = hl_mask_is_hiding(&context->uc_sigmask);

	if (is_blocked && !is_fault(info)) {
		defer(info, context);
		return NULL;
	}
	hl_signal_handler *function = is_blocked ? HL_SIGNAL_DEFAULT : hl_signal_take_handler(SIGBUS);
	if (hl_signal_is_function(function))
		return function;
	/* A fault cannot be ignored. */
	if (function == HL_SIGNAL_DEFAULT || is_fault(info))
		end_process(info, context);
	return NULL;
}

static bool repair(const void *address)
{
	return hl_damage_repair(address) || hl_trace_file_repair(address) || hl_held_repair(address);
}

/* The kernel leaves SIGBUS unblocked here, since another signal's handler may start on top of this one and
 * allocate. */
static hl_signal_handler *on_bus_error(int number, siginfo_t *info, void *context)
{
	uint64_t bus = HL_SIGNAL_BIT(number), mask = hl_sys_mask(SIG_BLOCK, HL_PROGRAM_SIGNALS);
	bool is_repaired = is_fault(info) && repair(info->si_addr);
	hl_signal_handler *function = is_repaired ? NULL : choose_for_program(info, context);

	if (function)
		hl_mask_note_handler();
	bool stays_blocked = function ? hl_signal_blocks_itself(number) : !is_repaired;
	hl_signals_restore(mask | (stays_blocked ? bus : 0));
	return function;
}

void hl_bus_errors_catch(void)
{
	if (!hl_signal_is_caught(SIGBUS) && hl_signal_catch(SIGBUS, on_bus_error))
		hl_masks_start();
}
