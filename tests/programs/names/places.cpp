// Each marked line has its code in several functions. No block is freed.
#include <coroutine>
#include <cstdlib>

void *volatile kept;

template <class T> struct Column {
	__attribute__((noinline)) void fill(T)
	{
		kept = std::malloc(SIZE); // template
	}
};

template <class Function> __attribute__((noinline)) void call(Function function)
{
	function();
}

struct Task {
	struct promise_type {
		Task get_return_object()
		{
			return {};
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_never final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
};

template <class T> Task session(T)
{
	kept = std::malloc(20008); // coroutine
	co_return;
}

int main()
{
	Column<int>().fill(1), Column<float>().fill(1), Column<double>().fill(1); // caller
	session(1);
	session(1.0);
	call([] { kept = std::malloc(24); }), kept = std::malloc(10008); // lambda
}
