#include "base/tls.h"

__thread struct hl_tls hl_tls = { .guard = HL_GUARD_NEW };
