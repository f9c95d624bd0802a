/* Eight arguments of mixed size: six travel in registers, and two on the stack.
   callframe trace examples/eight.c examples/eight.s --at proc */
#include <stdio.h>

long call_proc(void); /* in eight.s */

void proc(long a1, long *p1, int a2, int *p2, short a3, short *p3, signed char a4, signed char *p4)
{
    *p1 += a1;
    *p2 += a2;
    *p3 += a3;
    *p4 += a4;
}

int main(void)
{
    printf("%ld\n", call_proc());
    return 0;
}
