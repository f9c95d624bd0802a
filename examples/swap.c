/* The classic i386 frame: two arguments, the frame link and one saved register.
   callframe trace examples/swap.c -t i686-linux-gnu --cflags '-O1 -fno-omit-frame-pointer' */
#include <stdio.h>

__attribute__((noinline)) void swap(int *xp, int *yp)
{
    int t0 = *xp;
    int t1 = *yp;
    *xp = t1;
    *yp = t0;
}

int main(void)
{
    int x = 15213, y = 91125;
    swap(&x, &y);
    printf("%d %d\n", x, y);
    return 0;
}
