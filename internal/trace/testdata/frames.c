/* Frames of every shape: recursion, tail calls, structs, varargs, alloca. */
#include <stdarg.h>

#define APART __attribute__((noinline))

struct point { char tag; int x; short y; double weight; };
struct flags { unsigned ready : 1; int level : 5; };

volatile int sink;

APART int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int odd(int n);
APART int even(int n) { sink = n; return n == 0 ? 1 : odd(n - 1); }
APART int odd(int n) { sink = n; return n == 0 ? 0 : even(n - 1); }

APART struct point moved(struct point p, int by)
{
    struct flags f = {1, -3};
    p.x += by + f.level;
    return p;
}

APART long many(long a, int b, short c, signed char d, long e, long f, long g, int h, short i, signed char j)
{
    long total = a + b + c + d;
    return total + e + f + g + h + i + j;
}

APART int sum(int count, ...)
{
    va_list rest;
    int total = 0;
    va_start(rest, count);
    for (int i = 0; i < count; i++)
        total += va_arg(rest, int);
    va_end(rest);
    return total;
}

APART void fill(char *to, int size)
{
    while (size--)
        *(volatile char *)to++ = 'a';
}

APART int sized(int n)
{
    int squares[n];
    char *block = __builtin_alloca(n);
    fill(block, n);
    for (int i = 0; i < n; i++)
        squares[i] = i + i;
    fill((char *)squares, 1);
    return squares[n - 1] + block[0];
}

APART int aligned(void)
{
    _Alignas(64) char wide[8];
    char large[40000];
    fill(wide, 2);
    fill(large, 2);
    return wide[1] + large[1];
}

static APART double scaled(float x, int unused, double by) { return x * by; }

int main(void)
{
    struct point p = {'p', 1, 2, 0.5};
    int three = sink + 3;
    p = moved(p, 10);
    sink = fib(three) + even(three) + sum(three, 10, 20, 30) + sized(three) + aligned();
    sink = many(1, 2, 3, -4, 5, 6, 7, 8, 9, -10) + scaled(three, 7, p.weight);
    return p.x;
}
