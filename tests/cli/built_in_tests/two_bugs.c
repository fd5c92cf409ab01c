// two_bugs MODE FILE
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define ON(word) if (!strcmp(words[1], word))
#define SAY(...) fprintf(stderr, __VA_ARGS__)

static int *volatile nowhere;
static sigjmp_buf way_out;

static void die(void) { abort(); }
static void jump_out(int number) { siglongjmp(way_out, number); }
static int with_hay(int depth) { return with_hay(depth + 1) + 1; }
static int without_hay(int depth) { return without_hay(depth + 1) + 2; }
static void dump(int size) { for (int i = 0; i < 2000; i++) SAY("%%%d = load %%error, %d\n", i, size); }

int main(int count, char **words) {
    static char module[4096];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int size = fread(module, 1, sizeof module, fopen(words[count - 1], "rb"));
    if (!strncmp(words[1], "noise", 5)) SAY("error: no display for %s\n", words[2]);
    if (!memmem(module, size, "needle", 6)) return 0;
    int hay = memmem(module, size, "hay", 3) != 0;
    const char *why = hay ? "too much hay" : "a bare needle";

    ON("noise") SAY("error: %s\n", why);
    ON("closing") SAY("%s\nCompilation failed.\n", why);
    ON("dumps") dump(size), SAY("error: %s\n", why), dump(size);
    ON("invented") SAY("error: %s in t%d and _e%d\n", why, size, size);
    ON("assert") SAY("Error: assert(%s)\n", why), __builtin_trap();
    ON("noise-abort") { if (hay) abort(); abort(); }
    ON("die") { if (hay) die(); die(); }
    ON("overflow") return hay ? with_hay(0) : without_hay(0);
    ON("handler") {
        signal(SIGSEGV, jump_out);
        if (sigsetjmp(way_out, 1)) SAY("error: caught a signal\n"), abort();
        if (hay) *nowhere = 1;
        *nowhere = 2;
    }
    return 1;
}
