#include "report/analyse/view/aggregate.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { NULL, "pool",  "worker/0",       "worker/1",
		                             "",   "w\xc3", "aaaaaaaaaaaaaaa" };
	struct hl_threading *threading = hl_threading_new();
	struct hl_aggregation aggregation = { 0 };
	struct hl_string_list notes = { 0 };
	struct hl_error error;
	char *text = fuzz_text(data, size);

	for (size_t i = 0; i < HL_COUNT_OF(names); i++) {
		uint32_t thread = hl_threading_add_thread(threading, names[i]);
		uint32_t scope =
			hl_threading_add_scope(threading, threading->threads.items[thread].root, "job");
		hl_threading_add_site(threading,
		                      &(struct hl_site){ .scope = scope, .costs.of[HL_COST_ALLOCS] = 1 });
	}
	if (hl_aggregation_read(&aggregation, fuzz_save(data, size), &error) < 0)
		hl_aggregation_add(&aggregation, text, "a pattern", &error);
	hl_aggregate(&aggregation, &threading, &notes);

	struct hl_scope_costs *sums = hl_threading_add_up(threading);
	if (sums->total.of[HL_COST_ALLOCS] != HL_COUNT_OF(names))
		abort();
	free(sums);
	free(text);
	hl_string_list_free(&notes);
	hl_aggregation_free(&aggregation);
	hl_threading_free(threading);
	return 0;
}
