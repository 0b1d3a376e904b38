/* For each line of hex bytes on the standard input, prints what heapline's x86-64 decoder makes of them: the
 * size, and the distance from their end to a branch target or RIP-relative operand, or "-". */
#include "bind/code/x86_decode.h"

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	for (char line[200]; fgets(line, sizeof line, stdin);) {
		unsigned char code[64] = { 0 };
		char *at = line;
		for (size_t i = 0; i < sizeof code && *at != '\n'; i++)
			code[i] = (unsigned char)strtoul(at, &at, 16);
		struct hl_x86_instruction instruction = hl_x86_decode(code, sizeof code);
		if (instruction.displacement_at || instruction.kind >= HL_X86_CALL)
			printf("%d %d\n", instruction.size, instruction.distance);
		else
			printf("%d -\n", instruction.size);
	}
	return 0;
}
