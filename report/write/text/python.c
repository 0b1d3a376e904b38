/* The line that divides a Python program's heap by allocator. */
#include "report/write/text/text.h"

void hl_text_write_python(struct hl_page *page, const struct hl_view *view)
{
	static const char *const names[HL_DOMAIN_COUNT] = { [HL_DOMAIN_NONE] = "native",
		                                            [HL_DOMAIN_RAW] = "raw",
		                                            [HL_DOMAIN_MEM] = "mem",
		                                            [HL_DOMAIN_OBJ] = "objects" };
	const struct hl_profile_data *data = view->data;
	const char *separator = "";

	if (!data || !data->python.is_read)
		return;
	char *text = hl_copy("");
	for (int domain = HL_DOMAIN_COUNT - 1; domain >= 0; domain--) {
		int64_t bytes = data->python.by_domain[domain].of[HL_COST_HELD_BYTES];
		if (!bytes)
			continue;
		hl_append(&text, "%s%s %s", separator, hl_view_format(view, HL_COST_HELD_BYTES, bytes).text,
		          names[domain]);
		separator = ", ";
	}
	if (*text) {
		hl_page_label(page, hl_view_is_moment(view) ? "Python, live" : "Python, at peak");
		hl_page_wrap(page, HL_PLAIN, "%s%s%s", text,
		             view->inherited_bytes ? ", besides what it inherited" : "",
		             hl_words_estimated(hl_view_is_sampled(view)));
	}
	free(text);
}
