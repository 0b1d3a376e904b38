#include "base/notice.h"

const char *hl_notice;
