/* Every way for control to pass between the program and its library. */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

static jmp_buf back;

int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

void dive(int n)
{
    if (n == 0)
        longjmp(back, 1);
    dive(n - 1);
}

void handler(int signal) { (void)signal; }

int crash(volatile int *p) { return *p; }

int main(void)
{
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof pair[0], compare);
    if (!_setjmp(back))
        dive(1);
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    raise(SIGCHLD);
    return crash(0);
}
