/* The rows and checkers of the formats of tags. */
#define HL_TAG_EXPORTERS(X) \
	X(tag_graph, "tag-graph", 0, hl_check_tag_graph, HL_NEEDS_THREADS, \
	  "The trees of threads and tags, as a graph") \
	X(mtag, "mtag", 0, hl_check_mtag, HL_NEEDS_THREADS, "The same trees as malloc-tag's JSON")

hl_checker hl_check_tag_graph, hl_check_mtag;
