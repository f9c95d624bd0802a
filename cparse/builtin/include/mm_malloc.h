#include <stddef.h>
#if __has_include(<stdlib.h>)
#include <stdlib.h>
#endif
void *_mm_malloc(size_t size, size_t alignment);
void _mm_free(void *p);
