/* exec_target.h: looks at a program that is about to be run. Signals: safe, and in a child of vfork too. */
#ifndef HL_CONTROL_EXEC_TARGET_H
#define HL_CONTROL_EXEC_TARGET_H

/* The launcher sees only a wrapper script. So the first program of a run warns when it, or a child that it
 * forked, runs a static one. */
void hl_target_warn_if_static(const char *path);

#endif
