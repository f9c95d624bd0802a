/* Its argument chooses a way to be hard to trace. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int depth(int n) { return n ? 1 + depth(n - 1) : 0; }
void *thread(void *p) { return (void *)(long)depth(3); }
void handler(int signal) { int local = signal; (void)local; }

int main(int argc, char **argv)
{
    static char other[65536];
    pthread_t t;
    int status;
    puts("started");
    switch (argv[1][0]) {
    case 'l':
        for (;;)
            depth(1);
    case 'p':
        pause();
    case 'd':
        return depth(atoi(argv[2])) != atoi(argv[2]);
    case 't':
        pthread_create(&t, 0, thread, 0);
        return pthread_join(t, 0);
    case 'f':
        if (fork() == 0)
            return depth(4);
        wait(&status);
        return WEXITSTATUS(status);
    case 'a':
        sigaltstack(&(stack_t){.ss_sp = other, .ss_size = sizeof other}, 0);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
        raise(SIGUSR1);
        abort();
    }
}
