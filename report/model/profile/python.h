/* python.h: the Python of a process, and what each of its allocators was asked for. */
#ifndef HL_MODEL_PROFILE_PYTHON_H
#define HL_MODEL_PROFILE_PYTHON_H

#include "common/format/python.h"
#include "report/model/costs.h"

struct hl_python_facts {
	bool is_read;     /* the process ran a Python that heapline could read */
	uint32_t version; /* 0 if it is unknown, or not the same in all parts of a sum */
	/* Of the whole heap, whatever the filter, but for what a forked child inherited. HL_DOMAIN_NONE has
	 * the other callers of malloc. */
	struct hl_costs by_domain[HL_DOMAIN_COUNT];
};

/* Makes `facts` tell of both, and leaves the costs alone. */
static inline void hl_python_join(struct hl_python_facts *facts, const struct hl_python_facts *other)
{
	if (other->is_read)
		facts->version = !facts->is_read || facts->version == other->version ? other->version : 0;
	facts->is_read |= other->is_read;
}

static inline void hl_python_subtract(struct hl_python_facts *facts, const struct hl_python_facts *old)
{
	hl_python_join(facts, old);
	for (int domain = 0; domain < HL_DOMAIN_COUNT; domain++)
		hl_costs_subtract(&facts->by_domain[domain], &old->by_domain[domain]);
}

#endif
