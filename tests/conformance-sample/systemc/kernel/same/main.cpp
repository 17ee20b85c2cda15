// Uses the suite's conventions: a list of sources, a shared header, a data file and a golden log.
#include <systemc.h>

#include "ticker.h"

int sc_main(int, char*[]) {
    cout << ifstream("same/input.txt").rdbuf();
    Ticker ticker("ticker");
    sc_start();
    return 0;
}
