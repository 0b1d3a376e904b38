#include "python/hooks/wrapper.h"

struct hl_python_allocator hl_wrapped[HL_DOMAIN_COUNT];

/* CPython numbers its domains from 0. */
void hl_wrapper_install(enum hl_domain domain, struct hl_python_allocator hooks)
{
	hl_python.calls.get_allocator((int)domain - HL_DOMAIN_RAW, &hl_wrapped[domain]);
	hooks.context = hl_wrapped[domain].context;
	if (!hooks.free)
		hooks.free = hl_wrapped[domain].free;
	hl_python.calls.set_allocator((int)domain - HL_DOMAIN_RAW, &hooks);
}
