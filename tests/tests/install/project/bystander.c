#include <stdio.h>

const char* c_compiler(void);

int main(void) { return puts(c_compiler()) < 0; }
