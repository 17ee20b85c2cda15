// Counts the calls that instrumented code makes, and prints the count at the end.
#include <stdint.h>
#include <stdio.h>

static unsigned long events;

void __cyg_profile_func_enter(void* function, void* site) { (void)function, (void)site, ++events; }
void __cyg_profile_func_exit(void* function, void* site) { (void)function, (void)site, ++events; }
void __sanitizer_cov_trace_pc(void) { ++events; }
void mcount(void) { __asm__ volatile("incq %0" : "+m"(events)); }

__attribute__((destructor)) static void report(void) { printf("%lu events\n", events); }
