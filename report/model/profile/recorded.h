/* recorded.h: the settings that a process was recorded with. All zero stands for the defaults. */
#ifndef HL_MODEL_PROFILE_RECORDED_H
#define HL_MODEL_PROFILE_RECORDED_H

#include "common/options/options.h"

struct hl_recorded_settings {
	uint64_t values[HL_OPTION_COUNT];
	bool is_given[HL_OPTION_COUNT];
};

/* Reads lines of key=number, and skips all others. */
void hl_recorded_parse(struct hl_recorded_settings *settings, const char *lines);

/* The value that the library used. Not for a setting whose value is a text. */
uint64_t hl_recorded_value(const struct hl_recorded_settings *settings, enum hl_option_id id);

/* The text that these lines have for an option, to be freed; or NULL. */
char *hl_recorded_text(const char *lines, enum hl_option_id id);

/* For a sum of processes: each setting is that of the first process that did not have the default. */
void hl_recorded_join(struct hl_recorded_settings *sum, const struct hl_recorded_settings *part);

#endif
