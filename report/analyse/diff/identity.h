/* identity.h: what stays of a function's name from one build to the next. */
#ifndef HL_ANALYSE_DIFF_IDENTITY_H
#define HL_ANALYSE_DIFF_IDENTITY_H

/* Without parameters and template arguments, which are spelled differently where a function was inlined, and
 * without the numbers of lambdas and the suffixes of clones. To be freed. */
char *hl_function_identity(const char *function);

#endif
