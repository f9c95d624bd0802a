/* Threads that contend in and around assembly. It exits with 0 if every count is right. */
#include <pthread.h>
#include <signal.h>

#ifndef ROUNDS
#define ROUNDS 10
#endif
enum { THREADS = 4 };

void add(int *counter);          /* atomically */
void await(volatile int *flag);  /* spins */
void through(void (*callee)(void));
void spoil(int really);          /* changes a preserved register */

static int counter, handled, faulty;
static volatile int go, last;
static pthread_barrier_t barrier;

static void meet(void) { pthread_barrier_wait(&barrier); }
static void handler(int signal) { add(&handled); }

static void *work(void *number)
{
    if (number == 0)
        await(&go);
    for (int i = 0; i < ROUNDS; i++) {
        add(&counter);
        if (i % 10 == 0) {
            through(meet);
            raise(SIGUSR1);
        }
    }
    if ((long)number == THREADS - 1) {
        spoil(faulty);
        last = 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    faulty = argc > 1;
    signal(SIGUSR1, handler);
    pthread_barrier_init(&barrier, 0, THREADS);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], 0, work, (void *)i);
    go = 1;
    while (!last) /* at full speed, with no system call */
        ;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], 0);
    return counter != THREADS * ROUNDS || handled != THREADS * ROUNDS / 10;
}
