/* CTest takes exit code 0 for a pass. Loaded into the test programs that TIEOFF_TEST_PROGRAMS lists, this fails one
   that the code under test ends with exit(0). A return from main does not come through here. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A child that a test forks may end as it likes. */
static pid_t guarded;

__attribute__((constructor)) static void start(void) {
  char line[4096] = "\n";
  const char *programs = getenv("TIEOFF_TEST_PROGRAMS");
  if (!programs || readlink("/proc/self/exe", line + 1, sizeof line - 3) < 0) return;
  if (!strstr(programs, strcat(line, "\n"))) return;
  guarded = getpid();
  unsetenv("TIEOFF_TEST_PROGRAMS");
}

__attribute__((noreturn)) static void end(const char *name, int code) {
  if ((code & 0xff) == 0 && getpid() == guarded) {
    fflush(NULL);
    fprintf(stderr, "\nThe code under test called %s(0) before the test had finished.\n", name);
    /* PASS_REGULAR_EXPRESSION and WILL_FAIL would overrule an exit code. */
    abort();
  }
  ((void (*)(int))dlsym(RTLD_NEXT, name))(code);
  abort();
}

void exit(int code) { end("exit", code); }
void _exit(int code) { end("_exit", code); }
void _Exit(int code) { end("_Exit", code); }
void quick_exit(int code) { end("quick_exit", code); }
