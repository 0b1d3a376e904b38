/* Lists the libraries that were loaded after the start and are on no stack, for their variables. */
#include "common/sys.h"
#include "control/mode.h"
#include "track/thread.h"
#include "track/tree.h"

/* Another thread could unload a library meanwhile, and to prevent that would take the loader's lock. */
static __attribute__((destructor)) void add_later_modules(void)
{
	if (HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE && hl_is_single_threaded() &&
	    hl_current.pid == hl_sys_getpid())
		hl_tree_add_loaded_modules();
}
