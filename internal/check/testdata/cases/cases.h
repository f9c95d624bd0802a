/* A program of cases runs the one that its argument names. A bare machine has
   no arguments, so there ONLY names it. */
#ifdef ONLY
#define CHOSEN ONLY
#else
#define CHOSEN argv[1]
#endif
#define CASE(f, ...) if (!__builtin_strcmp(CHOSEN, #f)) f(__VA_ARGS__)

long twice(long x) { return 2 * x; }
void nothing(void) {}
void take(long x) { (void)x; }
double halve(double x) { return x; }
void fill(long *out) { *out = 7; }
void smash(char *buffer, long n) { for (volatile char *p = buffer; n--;) *p++ = 'A'; }
long cell[4];
