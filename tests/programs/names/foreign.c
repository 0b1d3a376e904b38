/* Needs no headers or libraries, so it can be built for any processor. */
int triple(int number)
{
	return 3 * number;
}
