#include "worker.h"

Worker* replace(Worker* old, Worker* (*make)(void*)) {
    old->~Worker();
    return make(old);
}

Worker* same(Worker* worker) { return worker; }
