/* Prints the same on every machine. It uses nothing but putchar. */
#include <stdarg.h>

int putchar(int);
#define APART __attribute__((noinline, noclone))

static unsigned seed = 1;
APART static unsigned next(void) { seed ^= seed << 13; seed ^= seed >> 17; return seed ^= seed << 5; }
static unsigned long long next64(void) { unsigned long long high = next(); return high << 32 | next(); }
/* Of any magnitude. */
static int any(void) { int v = (int)next(); return v >> (next() & 31); }

APART static void digits(unsigned long long v) { if (v > 9) digits(v / 10); putchar('0' + (int)(v % 10)); }
APART static void show(const char *name, long long v) {
    while (*name) putchar(*name++);
    putchar(' ');
    if (v < 0) putchar('-');
    digits(v < 0 ? -(unsigned long long)v : (unsigned long long)v);
    putchar('\n');
}
static unsigned long long hash;
APART static void mix(unsigned long long v) { hash = (hash ^ v) * 1099511628211ULL + (hash >> 40); }
static void flush(const char *name) { show(name, (long long)hash); hash = 0; }

APART int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
APART int ackermann(int m, int n) { return !m ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1); }

APART double total(const char *kinds, ...) {
    va_list ap;
    double sum = 0;
    va_start(ap, kinds);
    for (; *kinds; kinds++)
        sum = sum * 3 + (*kinds == 'i' ? va_arg(ap, int) : *kinds == 'l' ? va_arg(ap, long long) : va_arg(ap, double));
    va_end(ap);
    return sum;
}

APART int squares(int n) {
    int *a = __builtin_alloca(n * sizeof *a), sum = 0;
    for (int i = 0; i < n; i++) a[i] = i * i;
    if (n > 1) sum = squares(n / 2);
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}

struct pair { short a; signed char b; };
struct big { int n[9]; long long w; unsigned bits : 5; signed sign : 7; };
APART struct pair swap(struct pair p) { return (struct pair){p.b, (signed char)p.a}; }
APART struct big grow(int a, long long w, struct big b, int c, int d) {
    for (int i = 0; i < 9; i++) b.n[i] += a * i - c + d;
    b.w += w, b.bits += 9, b.sign -= 3;
    return b;
}

APART int choose(int n) {
    switch (n) {
    case 0: return fib(5);
    case 1: return n + 40;
    case 2: return squares(3);
    case 3: return -7;
    case 4: return ackermann(1, 1);
    case 6: return 100000;
    }
    return 0;
}

static unsigned bits(float f) { union { float f; unsigned u; } x = {f}; return x.u; }
static unsigned long long bits64(double d) { union { double d; unsigned long long u; } x = {d}; return x.u; }
#define COMPARE(a, b) ((a < b) | (a <= b) << 1 | (a == b) << 2 | (a > b) << 3 | (a >= b) << 4)

int main(void) {
    show("fib", fib(17));
    show("ackermann", ackermann(2, 5));
    show("variadic", (long long)(total("idlidl", 1, 2.5, 1LL << 40, -4, 0.25f, -6LL) * 4));
    show("alloca", squares(100));
    struct pair p = swap((struct pair){-100, -3});
    show("pair", p.a * 1000 + p.b);
    struct big b = {{1, 2, 3}, 5, 30, -2}, c = grow(7, 1LL << 33, b, 2, 9);
    show("big", c.n[8] + c.n[1] + c.w + c.bits + c.sign + b.n[8]);
    for (int i = -1; i < 8; i++) mix(choose(i));
    flush("switch");

    for (int i = 0; i < 400; i++) {
        int x = any() / 2, y = any();
        unsigned u = any(), v = any();
        mix(u * v), mix(COMPARE(x, y)), mix(COMPARE(u, v)), mix(u << (v & 31)), mix(__builtin_popcount(u));
        if (y) mix(x / y), mix(x % y);
        if (v) mix(u / v), mix(u % v), mix(__builtin_clz(v));
    }
    flush("int");
    for (int i = 0; i < 200; i++) {
        long long x = (long long)next64() / 2, y = next64();
        y >>= next() & 63;
        mix((unsigned long long)x * y), mix(x >> (y & 63)), mix(COMPARE(x, y)), mix((unsigned long long)x - y);
        if (y) mix(x / y), mix(x % y), mix((unsigned long long)x / y);
    }
    flush("long long");
    for (int i = 0; i < 400; i++) {
        float x = any() * 0.125f, y = (float)any();
        mix(bits(x + y)), mix(bits(x - y)), mix(bits(x * y)), mix((int)x), mix(COMPARE(x, y)), mix(bits(__builtin_fabsf(x)));
        mix(bits(__builtin_fmaf(x, y, x))), mix(bits(__builtin_fmaf(-x, y, y)));
        if (y != 0) mix(bits(x / y));
    }
    flush("float");
    for (int i = 0; i < 200; i++) {
        double x = any() / 7.0, y = (double)(long long)next64();
        mix(bits64(x + y)), mix(bits64(x * y)), mix(bits64(x / y)), mix((long long)x), mix(bits((float)x)), mix(COMPARE(x, y));
    }
    flush("double");
    return 0;
}
