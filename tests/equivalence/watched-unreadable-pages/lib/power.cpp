#include <sys/mman.h>

void power_off_in_library(void* page) { mprotect(page, 4096, PROT_NONE); }
