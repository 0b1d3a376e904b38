__thread char variable[100];

char *touch(void);
char *touch(void)
{
	return variable;
}
