/* command.h: the command line of a profile's process, with its secrets masked. A profile without a command
 * chunk may have the arguments among its strings, unmasked. */
#ifndef HL_FORMATS_HLPROF_COMMAND_H
#define HL_FORMATS_HLPROF_COMMAND_H

#include "report/formats/hlprof/profile_facts.h"

/* As a shell would take it, or the title that the process gave itself. NULL if there is none. To be freed.
 * The library sees a change only when the program allocates, so a running process is asked for its title. */
char *hl_command_line_read(struct hl_profile_reader *reader, enum hl_exit_state exit_state);

/* Makes the copy of a profile hold no more of the command than hl_command_line_read shows. `is_running` is
 * for a copy that was just taken of a running process. A damaged copy is left as it is. */
void hl_command_line_clean(struct hl_bytes *image, bool is_running);

#endif
