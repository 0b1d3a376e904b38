/* settings_text.h: settings as the INI text that `heapline -c` reads. No malloc. */
#ifndef HL_COMMON_OPTIONS_SETTINGS_TEXT_H
#define HL_COMMON_OPTIONS_SETTINGS_TEXT_H

#include "common/options/options.h"

/* A byte of a value takes four if it is escaped. */
enum { HL_SETTINGS_TEXT_MAX = HL_OPTION_COUNT * (512 + 4 * HL_MAX_OTHER_VALUE) + 16 * HL_MAX_TEXT_VALUE };

/* Each value is the text that was given, or NULL for the default. */
void hl_settings_format(struct hl_strbuf *text, const char *const values[HL_OPTION_COUNT]);

#endif
