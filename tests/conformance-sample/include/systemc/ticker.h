// A module with one process, for Tweto to optimise.
#pragma once

#include <systemc.h>

SC_MODULE(Ticker){SC_CTOR(Ticker){SC_THREAD(run);
}

void run() {
    wait(1, SC_NS);
    cout << "tick at " << sc_time_stamp() << endl;
}
}
;
