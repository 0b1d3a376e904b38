// Functions whose names are alike. With an argument, three short spikes too.
#include <cstdlib>
#include <unistd.h>

void *volatile held;

template <typename Type> __attribute__((noinline, noclone)) void make()
{
	held = malloc(1000);
	held = reinterpret_cast<void *>(sizeof(Type));
}

int main(int argc, char **)
{
	auto small = []() __attribute__((always_inline))
	{
		held = malloc(3000);
	};
	auto large = []() __attribute__((always_inline))
	{
		held = malloc(5000);
	};

	small();
	large();
	make<char>();
	make<long>();
	for (int i = 0; argc > 1 && i < 3; i++) {
		usleep(150000);
		free(held = malloc(50 << 20));
		usleep(150000);
		free(held = malloc(8));
	}
	return 0;
}
