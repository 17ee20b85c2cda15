// routed-traffic, with its two clusters exchanged after the first 1% of the work.
#include "../routed-traffic/platform.h"

int sc_main(int argc, char* argv[]) {
    double scale = argc > 1 ? std::atof(argv[1]) : 1;
    Platform platform(scale);
    sc_start(1075 * scale, SC_US);
    platform.top.swap_windows(0, 1);
    sc_start();
    platform.print();
    return 0;
}
