/* heap_file.h: the profile's stacks as a text heap profile of gperftools. Threads: one at a time. */
#ifndef HL_DUMP_HEAP_FILE_H
#define HL_DUMP_HEAP_FILE_H

/* For a new profile. */
void hl_heap_file_reset(void);

/* Copies the figures of each stack. Hold hl_storage_lock. */
void hl_heap_file_collect(void);

/* Writes those figures, so that the file is whole or absent. Returns 0 or a negative errno. */
int hl_heap_file_write(const char *path);

#endif
