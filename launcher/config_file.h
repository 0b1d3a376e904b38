/* config_file.h: settings in an INI file. A mistake ends the launcher with the file's name and the line. */
#ifndef HL_LAUNCHER_CONFIG_FILE_H
#define HL_LAUNCHER_CONFIG_FILE_H

#include <stdio.h>

void hl_config_load(const char *path);
/* All settings in force, as hl_config_load reads them. */
void hl_config_print(FILE *out);

#endif
