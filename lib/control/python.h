/* python.h: tells the profile and the user what was found of Python. Threads: any. */
#ifndef HL_CONTROL_PYTHON_H
#define HL_CONTROL_PYTHON_H

#include "common/format/python.h"

/* For a new profile. A forked child has its parent's Python. */
void hl_python_note_in_profile(void);

/* That, and one line if there is a trouble. */
void hl_python_tell(enum hl_python_trouble trouble);

void hl_python_tell_of_second(void);

#endif
