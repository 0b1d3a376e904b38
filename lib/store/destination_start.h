/* destination_start.h: chooses hl_destination for a new image or a forked child. The process joins the run
 * that its environment names, or begins a new run and clears away the earlier one. Threads: hold the start
 * lock. */
#ifndef HL_STORE_DESTINATION_START_H
#define HL_STORE_DESTINATION_START_H

#include <stdbool.h>

/* Both hold the destination until hl_destination_end_start, by when the process's first files exist. */
void hl_destination_start_image(void);
void hl_destination_start_child(void);
void hl_destination_end_start(bool has_only_record);

#endif
