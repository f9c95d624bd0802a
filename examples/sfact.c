/* A local whose address is taken must live in memory, where deeper calls can reach it.
   callframe trace examples/sfact.c -t i686-linux-gnu --at accumulate --call 3 */
#include <stdio.h>

void accumulate(int x, int *product)
{
    if (x <= 1)
        return;
    *product *= x;
    accumulate(x - 1, product);
}

int sfact(int x)
{
    int val = 1;
    accumulate(x, &val);
    return val;
}

int main(void)
{
    printf("%d\n", sfact(5));
    return 0;
}
