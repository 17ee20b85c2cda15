// Gives its mode away through every output that is compared.
#include <systemc.h>

int sc_main(int, char*[]) {
    std::string mode = getenv("TWETO");
    cout << mode << endl;
    cerr << mode << endl;
    ofstream("mode.vcd") << "$date\n any\n$end\n" << mode << endl;
    ofstream(mode + ".txt") << endl;
    return mode == "off" ? 0 : 3;
}
