// A set of pointers shows the order of the heap's blocks, which is the same on every native run.
#include <systemc>
#include <cstdio>
#include <set>
using namespace sc_core;

struct Request {
    int id;
    char data[60];
};

struct Arbiter : sc_module {
    SC_CTOR(Arbiter) { SC_THREAD(run); }
    void run() {
        std::set<Request*> pending;
        for (int id = 0; id < 12; ++id) pending.insert(new Request{id, {}});
        for (Request* request : pending) std::printf("%d ", request->id), delete request;
        std::printf("\n");
    }
};

int sc_main(int, char*[]) {
    Arbiter arbiter("arbiter");
    sc_start();
    return 0;
}
