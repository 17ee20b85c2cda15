// Prints something else in each run.
#include <systemc.h>

#include <unistd.h>

int sc_main(int, char*[]) {
    cout << getpid() << endl;
    return 0;
}
