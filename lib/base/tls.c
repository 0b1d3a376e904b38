#include "base/tls.h"

__thread struct hl_tls hl_tls = { .latch = HL_LATCH_NEW };
