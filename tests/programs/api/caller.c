int use_header(void);

int main(void)
{
	return use_header();
}
