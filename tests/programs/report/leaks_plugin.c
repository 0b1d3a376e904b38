/* Its constructors leak, below dlopen. */
#include <stdlib.h>
#include <string.h>

void *volatile plugin_state;

__attribute__((constructor)) static void plugin_start(void)
{
	plugin_state = malloc(504);
	plugin_state = strdup("in a constructor");
}
