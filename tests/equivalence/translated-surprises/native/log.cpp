#include "log.h"

bool Log::is_on() const { return level != 0; }

unsigned short Log::weight() const { return own_weight; }
