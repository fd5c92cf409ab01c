// Does what its arguments name, in order: installs a signal handler, or crashes.
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline, noclone)) void

int *volatile nowhere;
void (*volatile no_function)(void);
volatile size_t length = 100;
volatile int sink;
sigjmp_buf recovery;

FUNCTION store(void) { *nowhere = 1; }
FUNCTION copy(void) { memcpy(nowhere, recovery, length); sink++; }
FUNCTION give_up(void) { abort(); }
FUNCTION call_null(void) { no_function(); sink++; }

FUNCTION recurse(volatile char *above) {
    volatile char frame[200];
    memset((char *)frame, above ? *above : 0, length);
    if (length) recurse(frame);
    sink++;
}

FUNCTION overflow(void) { recurse(0); }

FUNCTION pong(void);
FUNCTION ping(void) { if (length) pong(); sink++; }
FUNCTION pong(void) { if (length) ping(); sink--; }

FUNCTION one_reason(void) { give_up(); }
FUNCTION either_store(void) { if (sink) { store(); sink++; } else { store(); sink--; } }
FUNCTION trap(void) { __builtin_trap(); }
FUNCTION check(void) { trap(); }

FUNCTION generate(void) {
    char *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(code, 0xff, 16); // No instruction, on x86-64 or AArch64.
    ((void (*)(void))code)();
    sink++;
}

void recover(int number) { siglongjmp(recovery, number); }
void raise_again(int number) { signal(number, SIG_DFL); raise(number); sink++; }
void kill_again(int number) { signal(number, SIG_DFL); kill(getpid(), number); pause(); }
void abort_instead(int number) { sink = number; abort(); }

void handle(void (*handler)(int), int flags) {
    static char spare[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(SIGSEGV, &action, 0);
}

void *call(void *function) { ((void (*)(void))function)(); return 0; }

void in_thread(void (*function)(void)) {
    pthread_t thread;
    pthread_create(&thread, 0, call, (void *)function);
    pthread_join(thread, 0);
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
#define ON(word) if (!strcmp(words[i], word))
        ON("store") store();
        ON("copy") copy();
        ON("give_up") give_up();
        ON("call_null") call_null();
        ON("overflow") overflow();
        ON("ping") ping();
        ON("one_reason") one_reason();
        ON("count") sink++;
        ON("either_store") either_store();
        ON("check") check();
        ON("generate") generate();
        ON("thread-store") in_thread(store);
        ON("thread-overflow") in_thread(overflow);
        ON("raise-later") handle(raise_again, 0);
        ON("raise-on-spare-stack") handle(raise_again, SA_ONSTACK);
        ON("raise-now") handle(raise_again, SA_NODEFER);
        ON("kill") handle(kill_again, 0);
        ON("abort") handle(abort_instead, 0);
        ON("survive") {
            handle(recover, 0);
            if (!sigsetjmp(recovery, 1)) store();
            handle(SIG_DFL, 0);
        }
    }
    return 0;
}
