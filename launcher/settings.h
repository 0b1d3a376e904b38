/* settings.h: the options of a run. They live in the launcher's environment, where the library will look for
 * them, so a later one replaces an earlier one. Whatever is refused ends the launcher with a message. */
#ifndef HL_LAUNCHER_SETTINGS_H
#define HL_LAUNCHER_SETTINGS_H

#include "common/options/options.h"

/* A value of NULL removes the variable. */
void hl_variable_set(const char *name, const char *value);

/* A value of NULL brings back the default. */
void hl_setting_set(enum hl_option_id id, const char *value);
/* `location` starts the message of a refusal: "" or "FILE:LINE: ". */
void hl_setting_set_from(const char *location, const struct hl_option *option, const char *value);
const struct hl_option *hl_setting_find(const char *location, const char *key);
/* Takes "GROUP:KEY=VALUE;GROUP:KEY=VALUE...". */
void hl_settings_assign(const char *list);
/* Refuses a variable with a bad value. */
void hl_settings_check(void);
/* Warns of the variables and keys that have no effect. Of a job, only rank 0 does. */
void hl_settings_warn(void);

/* NULL if it is not set. Valid until it is set again. */
const char *hl_setting_text(enum hl_option_id id);
uint64_t hl_setting_value(enum hl_option_id id);

/* The key that a mistyped one most likely means. */
const char *hl_setting_nearest(const char *key);
bool hl_is_group(const char *word);
/* Whether `word` has the form GROUP:KEY=..., with a known key or not. */
bool hl_is_assignment(const char *word);

#endif
