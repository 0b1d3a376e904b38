/* tree_numbers.h: the numbers that name the trees in malloc-tag's JSON. Its tools refuse two trees with one
 * TID, which merged trees, sums of processes and reused thread ids would all give. */
#ifndef HL_FORMATS_MTAG_TREE_NUMBERS_H
#define HL_FORMATS_MTAG_TREE_NUMBERS_H

#include "report/model/profile/threading.h"

struct hl_mtag_numbers {
	int64_t key, tid;
};

/* By the index of the thread; -1 for one that is not `written`. No key or TID is there twice. To be freed. */
struct hl_mtag_numbers *hl_mtag_number_trees(const struct hl_threading *threading, const bool *written);

#endif
