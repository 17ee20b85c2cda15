#include <systemc>

void notify_natively(sc_core::sc_event& event) { event.notify(2, sc_core::SC_NS); }
bool is_set_natively(const bool& flag) { return flag; }
