/* The line that divides a Python program's heap by allocator. */
#include "report/write/text/text.h"

void hl_text_write_python(struct hl_page *page, const struct hl_process *view)
{
	static const char *const names[HL_DOMAIN_COUNT] = { [HL_DOMAIN_NONE] = "native",
		                                            [HL_DOMAIN_RAW] = "raw",
		                                            [HL_DOMAIN_MEM] = "mem",
		                                            [HL_DOMAIN_OBJ] = "objects" };
	const struct hl_details *details = view->details;
	const char *separator = "";

	if (!details || !details->python.is_read)
		return;
	char *text = hl_copy("");
	for (int domain = HL_DOMAIN_COUNT - 1; domain >= 0; domain--) {
		int64_t bytes = details->python.by_domain[domain].of[HL_COST_PEAK_BYTES];
		if (!bytes)
			continue;
		hl_append(&text, "%s%s %s", separator,
		          hl_words_figure(HL_COST_PEAK_BYTES, bytes, details->difference).text,
		          names[domain]);
		separator = ", ";
	}
	if (*text) {
		hl_page_label(page, view->at.asked.kind ? "Python, live" : "Python, at peak");
		hl_page_wrap(page, HL_PLAIN, "%s%s%s", text,
		             view->profile.inherited_bytes ? ", besides what it inherited" : "",
		             hl_words_estimated(details->is_sampled));
	}
	free(text);
}
