/* A library whose constructor, which runs before heapline's, ends the program. */
#include "hazard.h"

__attribute__((constructor)) static void give_up(void)
{
	after_hazard();
	exit(ok());
}
