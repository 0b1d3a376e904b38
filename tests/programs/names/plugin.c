/* A library that holds HELD bytes, in a function that it does not export. */
#include <stdlib.h>

#ifndef HELD
#define HELD 3000
#endif

#ifdef BULK
/* Stands for that many bytes of DWARF. */
#define TEXT(number) #number
#define FILL(bytes) ".pushsection .debug_bulk, \"\", %progbits\n.fill " TEXT(bytes) ", 1, 1\n.popsection"
__asm__(FILL(BULK));
#endif

static void *volatile block;

__attribute__((noinline)) static void hold_in_plugin(void)
{
	block = malloc(HELD); // line of hold_in_plugin
}

#ifdef HOLDS_AT_LOAD
__attribute__((constructor)) static void on_load(void)
{
	hold_in_plugin();
}
#endif

void enter_plugin(void);
void enter_plugin(void)
{
	hold_in_plugin();
}
