/* The rows and checkers of the formats of tags. */
#define HL_TAG_EXPORTERS(X)
