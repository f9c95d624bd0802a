/* The built-in preprocessor must make of this what the compiler's does. */
#define self self + 1
#define ping pong
#define pong ping
self ping pong
#define id(x) x
#define twice(x) x x
#define call(f, x) f(x)
id(id(1)) twice(id)(2) call(id, call(twice, 3)) id id (4) id
(5) id(self) id(id)(6)
#define left(x) x * right
#define right(x) left(x)
left(1)(2)(3)
#define open id(
open 7)
#define nothing
#define none() done
none() none( ) id() id(nothing) id((a, b)) none nothing ()
#define quote(x) #x
#define quote_all(x) quote(x)
quote(a  +   b) quote("x\n" 'y') quote() quote(self) quote_all(ping) quote( a/**/b )
#define cat(a, b) a ## b
#define cat3(a, b, c) a ## b ## c
#define cat_all(a, b) cat(a, b)
cat(x, y) cat(1, e5) cat(, y) cat(x,) cat(,) cat3(a,,c) cat3(,,) cat(<, <) cat(se, lf) cat(i, d)(8) cat(a b, c d) cat(L, "s")
#define N 5
cat(N, N) cat_all(N, N)
#define glued a ## b
glued
#define list(...) [__VA_ARGS__] #__VA_ARGS__
#define named(first, rest...) first: rest
#define comma(f, ...) g(f, ## __VA_ARGS__)
#define optional(f, ...) h(f __VA_OPT__(, (N) __VA_ARGS__))
list() list(1, (2, 3), N) named(1) named(1, 2, 3) comma(1) comma(1, N) optional(1) optional(1, nothing) optional(1, 2)
#define spaced (x) x
spaced
#define con\
tinued 1 \
 + 2 /* a comment
 of two lines */ + 3 // and another \
 that goes on
continued
id(9
#ifdef N
 10
#else
 11
#endif
)
#if defined N && defined(N) && !defined missing && missing == 0 && N * 2 == 10
a1
#endif
#define has_n defined(N)
#if has_n
a2
#endif
#if -1 > 0u && 0xffffffff + 1 != 0 && (1 << 40) && (2 > 1) << 40 && 'a' == 97 && (0 && 1 / 0) == 0 && ~0 < 0
a3
#endif
#if 0
it's "not C /*
#if garbage (
#else
#endif
#error no
/*
#endif
*/
#elif 1
a4
#elif 1 / 0
#else
#endif
  #  /* here */ ifndef N
# else
a5
#endif
#
#pragma push_macro("N")
#undef N
N
#pragma pop_macro("N")
N
#define HEADER <stddef.h>
#if __has_include(HEADER) && !__has_include("no/such.h") && __has_attribute(packed) && !__has_attribute(no_such)
a6
#endif
__LINE__ __COUNTER__ __COUNTER__
#line 500 "elsewhere.h"
__LINE__ __FILE__
1.e+5 0x1p-3 .5 1..2 a+++b x<<=1 ... $dollar é
