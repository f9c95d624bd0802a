/* Varied C, to be compiled to assembly and checked as if written by hand.
   It needs only what a bare machine's start-up code gives. */
#include <stdarg.h>
#include <stddef.h>
#define API __attribute__((noinline))
#define LOCAL static __attribute__((noinline))
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
size_t strlen(const char *);
int puts(const char *);

struct bits { unsigned a : 3, b : 9; signed c : 7; };
struct padded { char c; long long n; short s; };
struct small { char a, b, c; };
struct mixed { float x; int n; double y; };
union either { char c; double d; };
volatile long sink;
volatile int one = 1;

API int narrow(signed char a, unsigned char b, short c, unsigned short d, _Bool e) { return e ? a * b + c : d >> (b & 7); }
API unsigned short packs(unsigned char a, unsigned char b) { return a | b << 8; }
API char picks(char a, char b, int c) { return c > 0 ? a + b : a ^ b; }
API long indexes(const long *v, int i, unsigned j, unsigned char k) { return v[i] + v[j * 2] - v[k]; }
API unsigned long long joins(unsigned a, unsigned b) { return (unsigned long long)a << 32 | b; }
API long long wide(long long a, long long b, int n) { return a * b / (n + 2) + (a >> n) + (b << n) - a % 7; }
API unsigned twiddles(unsigned x, int n) { return (x << n | x >> (32 - n)) + __builtin_popcount(x) + __builtin_clz(x) + __builtin_ctz(x) + __builtin_bswap32(x); }
API int tests(int x, unsigned char n, short s) { return (x >> n & 1) + !!(x & 0x100) + (s < 0) + (n == 3) + (x & 1 << (n & 31) ? 5 : 6); }
API int divides(int a, unsigned b, short c) { return a / 7 + b % 10 + c / 3 + a / (int)b; }
API int many(int a, char b, short c, int d, int e, int f, int g, char h, short i, unsigned char j, int k) { return a + b + c + d + e + f + g * h + i - j + k; }
API float floats(float a, float b, double c, int n) { return (a > b ? a : -b) * c + n + __builtin_fabsf(a) + __builtin_copysignf(b, a); }
API int signs(float a, double b) { return !!__builtin_signbit(a) + !!__builtin_signbit(b) + (int)b + (unsigned)a + (a != a); }
API long double longer(long double a, float b) { return a * (double)b; }
API _Complex double spins(_Complex double z, _Complex float w) { return z * w; }
API struct bits makes_bits(int a, int c) { struct bits b; b.a = a; b.c = c; b.b = 1; return b; }
API struct padded makes_padded(char c) { struct padded p; p.c = c; p.n = c; p.s = 2; return p; }
API struct small rotates(struct small s) { return (struct small){s.b, s.c, s.a}; }
API struct mixed scales(struct mixed m, float by) { m.x *= by; m.y += m.n; return m; }
API union either makes_either(char c) { union either e; puts(""); e.c = c; return e; }
API void fills_bits(struct bits *out, int n) { volatile struct bits b; b.a = n; b.c = n; *out = b; }

API double adds(int n, ...)
{
    va_list v;
    double total = 0;
    va_start(v, n);
    while (n--)
        total += va_arg(v, double) + va_arg(v, int);
    va_end(v);
    return total;
}

API int switches(int n)
{
    switch (n) {
    case 0: return puts("a");
    case 1: return n * 9;
    case 2: return strlen((char *)&sink) + 1;
    case 3: sink = 4; /* fall through */
    case 4: return sink;
    case 5: return -1;
    }
    return 0;
}

API int jumps(int n)
{
    static void *const to[] = {&&even, &&odd};
again:
    goto *to[n & 1];
odd:
    n = 3 * n + 1;
even:
    if ((n /= 2) > 1)
        goto again;
    return n;
}

API int varies(int n)
{
    int total = 0;
    for (int k = 1; k < 3; k++) {
        char buffer[n * k + 1];
        memset(buffer, 'x', n * k);
        buffer[n * k] = 0;
        total += strlen(buffer);
    }
    return total + strlen(memcpy(__builtin_alloca(n + 2), "ab", 3));
}

API int realigns(int n) { _Alignas(64) char buffer[64]; memset(buffer, n - 1, sizeof buffer); return strlen(buffer) + n; }
API int large(int n) { char buffer[70000]; buffer[n] = 0; return strlen(buffer + n); }
API void loops(short *restrict to, const unsigned char *a, const float *b, int n) { for (int i = 0; i < n; i++) to[i] = a[i] * 3 + (a[i] > 9 ? (int)b[i] : 1); }
API int sums(const int *v, int n) { int t = 0; while (n--) t += v[n] > 2 ? v[n] : -v[n]; return t; }

/* GCC keeps scratch registers across these, and calls them misaligned. */
LOCAL int leaf(int x) { volatile int slot[3] = {x}; return slot[0] * 7; }
API int global_leaf(int x) { return x + 3; }
LOCAL int prints(int x) { return puts(x ? "" : "b"); }
LOCAL double float_leaf(double x) { return x + x; }
API int keeps(int a, int b, double c) { return leaf(a) + b * global_leaf(b) + a + float_leaf(c) * c + prints(a); }
API int is_odd(unsigned n);
API int is_even(unsigned n) { return n ? is_odd(n - 1) : 1; }
API int is_odd(unsigned n) { return n ? is_even(n - 1) : 0; }
API int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
API int applies(int (*f)(int), int x) { return f(f(x)); }
__attribute__((cold, noinline)) void rare(int n) { sink = n; }
API int splits(int n) { if (n > 0) { rare(n); rare(n + 1); } return leaf(n) + n; }
API long crowded(long a, double x)
{
    long b = sink, c = sink, d = sink, e = sink, f = sink, g = sink, h = sink;
    double y = x * b, z = x + c;
    for (int i = 0; i < 2; i++)
        a += puts("") + (b > c ? d : e) * f + g * h + i + (long)(y * i + z);
    return a + b + c + d + e;
}

#ifdef __x86_64__
API __attribute__((ms_abi)) int foreign(char a, double b, short c, float d, int e) { return puts("") + leaf(a) + b * c + d + e; }
API __int128 widest(__int128 a, int n) { return a * a / n + (a << n); }
#define OWN_CALLS sink = foreign(one, 2, 3, 4, 5) + widest(9, one);
#elif defined __i386__
API __attribute__((stdcall)) int pops(char a, double b) { return a + b; }
API __attribute__((fastcall)) int fast(char a, short b, int c) { return pops(a, b) + c; }
API __attribute__((regparm(3))) int in_registers(char a, long long b) { return fast(a, b, 1); }
#define OWN_CALLS sink = in_registers(one, 2);
#else
#define OWN_CALLS
#endif

int main(void)
{
    static long longs[8];
    static int ints[37] = {1, 5};
    static unsigned char bytes[67] = {20};
    static float reals[67];
    static short shorts[67];
    struct bits b;
    int n = one;
    sink = narrow(n, 2, 3, 4, n) + narrow(-n, 2, 3, 4, !n) + packs(n, n) + picks(n, 2, n) + picks(n, 2, -n) + indexes(longs, n, n, n);
    sink = joins(n, n) + wide(n, 99, n) + twiddles(n, n) + tests(n, n, n) + divides(n, n, n) + many(n, n, n, n, n, n, n, n, n, n, n);
    sink = floats(n, 2, 3, n) + signs(n, -n) + longer(n, n) + __real__ spins(n, n) + adds(2, 1.0, n, 2.0, n);
    sink = makes_bits(n, n).c + makes_padded(n).s + rotates((struct small){n, 2, 3}).a + scales((struct mixed){n, n, n}, 2).y + makes_either(n).c;
    sink = keeps(n, n, n);
    fills_bits(&b, n);
    for (int i = 0; i < 7; i++)
        sink = switches(i);
    loops(shorts, bytes, reals, 66 + n);
    sink = b.a + jumps(5 + n) + varies(n) + realigns(n) + large(n) + sums(ints, 36 + n) + is_even(4 + n) + fibonacci(4 + n);
    sink = applies(leaf, n) + applies(global_leaf, n) + splits(n) + crowded(n, n);
    OWN_CALLS
    return 0;
}
