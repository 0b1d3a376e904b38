/* confine.h: the hooks of the calls by which a program gives up privileges or enters a sandbox. */
#ifndef HL_HOOKS_CONFINE_H
#define HL_HOOKS_CONFINE_H

/* The program's call of syscall(), after whatever preparation that call needs. Sets errno as syscall does. */
long hl_confine_syscall(long number, const long arguments[6]);

#endif
