/* fuzz.h: what the libFuzzer targets share. They run in a scratch folder, and never open a binary. */
#ifndef HL_TESTS_FUZZ_H
#define HL_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* With a NUL after it. To be freed. */
char *fuzz_text(const uint8_t *data, size_t size);

/* Returns the file's name. */
const char *fuzz_save(const uint8_t *data, size_t size);

/* Writes one of several views of a file, chosen by its bytes. Aborts if a JSON or a pack of it does not open.
 */
void fuzz_report(const uint8_t *data, size_t size);

#endif
