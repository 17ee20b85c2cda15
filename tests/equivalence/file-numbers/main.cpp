// The model's files get the numbers that they would natively, and it can open as many.
#include <cstdio>
#include <fcntl.h>
#include <sys/resource.h>
#include <systemc>
#include <unistd.h>
using namespace sc_core;

struct Disk : sc_module {
    SC_CTOR(Disk) { SC_THREAD(run); }
    void run() {
        wait(1, SC_NS);
        for (int file; (file = open("/dev/null", O_RDONLY)) >= 0;) std::printf("%d ", file);
        rlimit limit{};
        getrlimit(RLIMIT_NOFILE, &limit);
        std::printf("of %lu\n", limit.rlim_cur);
        closefrom(3);
    }
};

int sc_main(int, char*[]) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 32;
    setrlimit(RLIMIT_NOFILE, &limit);
    close(STDIN_FILENO);
    Disk disk("disk");
    sc_start();
    return 0;
}
