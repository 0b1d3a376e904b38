/* pair.h: makes one process of a record and the profile beside it, whichever of the two was given, and
 * whichever is missing. Each function lists the second file as an input of the run, and adds to the run's
 * diagnostics what is wrong with it. `process` comes all zero. */
#ifndef HL_INPUT_PAIR_H
#define HL_INPUT_PAIR_H

#include "report/input/file.h"
#include "report/model/run.h"

int hl_pair_from_record(struct hl_run *run, struct hl_input_file *record, struct hl_process *process,
                        struct hl_error *error);
int hl_pair_from_profile(struct hl_run *run, const struct hl_input_file *profile, struct hl_process *process,
                         struct hl_error *error);

/* For a file that is missing or empty, as `error` says: reads a rotated record, or the profile alone. */
enum hl_input_result hl_pair_without_record(struct hl_run *run, const struct hl_input_file *file,
                                            struct hl_process *process, struct hl_error *error);

/* For a record that cannot be read: reads the profile alone. If that succeeds, it returns true and `cause`
 * becomes a diagnostic. */
bool hl_pair_despite_record(struct hl_run *run, const struct hl_input_file *record,
                            struct hl_process *process, const struct hl_error *cause);

#endif
