/* A library that is only there to be a dependency, or to have some. */
int placeholder;
