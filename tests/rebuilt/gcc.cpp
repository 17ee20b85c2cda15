#include "parts.h"

void pause_thread();

unsigned peek(unsigned* word) { return *word; }
