#include <stddef.h>
#if __has_include(<stdlib.h>)
#include <stdlib.h>
#endif
