/* Allocates below frames whose size depends on the length of SVE's vectors. */
#include "cases/case.h"

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

static FRAME void with_vector(int depth)
{
	svint64_t vector = svdup_s64(depth);

	KEEP(&vector);
	churn(20);
	if (depth)
		with_vector(depth - 1);
	KEEP(&vector);
}

int main(void)
{
	with_vector(8);
	return ok();
}
#endif
