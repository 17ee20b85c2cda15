// Four engines copy blocks through two levels of routers, at addresses known only at run time.
#include "platform.h"

int sc_main(int argc, char* argv[]) {
    Platform platform(argc > 1 ? std::atof(argv[1]) : 1);
    sc_start();
    platform.print();
    return 0;
}
