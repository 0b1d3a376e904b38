/* aggregate_file.c: reads the rules for merging threads from a file. */
#include "common/sys/strbuf.h"
#include "report/analyse/leaks/rules.h"
#include "report/analyse/view/aggregate.h"

#include <jansson.h>

static int add_rule(struct hl_aggregation *aggregation, const json_t *rule, const char *origin,
                    struct hl_error *error)
{
	const json_t *trees = json_object_get(rule, "aggregate_trees");
	const json_t *pattern = json_object_get(trees, "matching_regex");

	if (!trees || json_object_size(rule) != 1)
		return HL_FAIL(error, -EINVAL, "%s must have one member, \"aggregate_trees\"", origin);
	if (!pattern) /* its older name */
		pattern = json_object_get(trees, "matching_prefix");
	if (!json_is_string(pattern))
		return HL_FAIL(error, -EINVAL, "%s needs a string \"matching_regex\" in \"aggregate_trees\"",
		               origin);
	return hl_aggregation_add(aggregation, json_string_value(pattern), origin, error);
}

static int add_rules(struct hl_aggregation *aggregation, json_t *rules, const char *path,
                     struct hl_error *error)
{
	size_t before = aggregation->rules.count;
	const char *key;
	json_t *rule;
	int result = 0;

	if (!json_is_object(rules))
		return HL_FAIL(error, -EINVAL, "%s must hold a JSON object of rules", path);
	json_object_foreach(rules, key, rule)
	{
		char *origin = hl_format("%s: \"%s\"", path, key);
		if (!hl_starts_with(key, "rule"))
			hl_string_list_add(&aggregation->warnings,
			                   "%s is ignored: it does not start with \"rule\"", origin);
		else if (result == 0)
			result = add_rule(aggregation, rule, origin, error);
		free(origin);
	}
	if (aggregation->rules.count == before)
		hl_string_list_add(&aggregation->warnings, "%s has no rules", path);
	return result;
}

int hl_aggregation_read(struct hl_aggregation *aggregation, const char *path, struct hl_error *error)
{
	char *text;
	json_error_t fault, repeat;
	int result = hl_rules_read_text(path, "rules", &text, error);

	if (!text)
		return result;
	const char *start = text + hl_bom_size(text);
	json_t *rules = json_loads(start, JSON_REJECT_DUPLICATES, &repeat);
	if (!rules && (rules = json_loads(start, 0, &fault)))
		hl_string_list_add(&aggregation->warnings, "%s, line %d: %s, and only the last one counts",
		                   path, repeat.line, repeat.text);
	result = rules ? add_rules(aggregation, rules, path, error)
	               : HL_FAIL(error, -EINVAL, "%s, line %d: not valid JSON: %s", path, fault.line,
	                         fault.text);
	json_decref(rules);
	free(text);
	return result;
}
