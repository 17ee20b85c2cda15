// An 8x8 mesh of clocked routers with struct flits, toggling request and acknowledge wires,
// std::queue buffers and rand() traffic, as in a network-on-chip simulator.
#include <systemc>
#include <cstdio>
#include <queue>
using namespace sc_core;
constexpr int N = 8;
struct Flit {
    int to = 0, hops = 0;
    double born = 0;
    bool operator==(const Flit& o) const { return to == o.to && hops == o.hops && born == o.born; }
};
std::ostream& operator<<(std::ostream& s, const Flit&) { return s; }
void sc_trace(sc_trace_file*, const Flit&, const std::string&) {}
uint32_t sum;
struct Router : sc_module {
    sc_in<bool> clock, request_in[4], ack_in[4];
    sc_out<bool> request_out[4], ack_out[4];
    sc_in<Flit> in[4];
    sc_out<Flit> out[4];
    std::queue<Flit> buffers[5];
    bool received[4] = {}, sent[4] = {};
    int id = 0;
    SC_CTOR(Router) {
        SC_METHOD(tick);
        sensitive << clock.pos();
        dont_initialize();
    }
    void tick() {
        double now = sc_time_stamp().to_double() / 1000;
        if (rand() % 100 < 5 && buffers[4].size() < 4) buffers[4].push({rand() % (N * N), 0, now});
        for (int d = 0; d < 4; d++) {
            if (request_in[d].read() != received[d] && buffers[d].size() < 4) {
                buffers[d].push(in[d].read());
                received[d] = !received[d];
            }
            ack_out[d].write(received[d]);
        }
        for (auto& buffer : buffers) {
            if (buffer.empty()) continue;
            Flit f = buffer.front();
            if (f.to == id) {
                sum = sum * 31 + f.hops + uint32_t(now - f.born);
                buffer.pop();
                continue;
            }
            int d = f.to % N > id % N ? 0 : f.to % N < id % N ? 2 : f.to > id ? 1 : 3;
            if (ack_in[d].read() != sent[d]) continue;
            f.hops++;
            out[d].write(f);
            request_out[d].write(sent[d] = !sent[d]);
            buffer.pop();
        }
    }
};
int sc_main(int argc, char** argv) {
    sc_clock clock("clock", 1, SC_NS);
    sc_vector<Router> routers("router", N * N);
    sc_vector<sc_signal<bool>> requests("request", 4 * N * N), acks("ack", 4 * N * N);
    sc_vector<sc_signal<Flit>> flits("flit", 4 * N * N);
    const int dx[] = {1, 0, N - 1, 0}, dy[] = {0, 1, 0, N - 1};
    for (int i = 0; i < N * N; i++) {
        Router& r = routers[i];
        r.id = i;
        r.clock(clock);
        for (int d = 0; d < 4; d++) {
            Router& peer = routers[(i / N + dy[d]) % N * N + (i + dx[d]) % N];
            int link = 4 * i + d, back = d ^ 2;
            r.out[d](flits[link]);
            r.request_out[d](requests[link]);
            r.ack_in[d](acks[link]);
            peer.in[back](flits[link]);
            peer.request_in[back](requests[link]);
            peer.ack_out[back](acks[link]);
        }
    }
    sc_start(int(6e4 * (argc > 1 ? atof(argv[1]) : 1)), SC_NS);
    std::printf("checksum %08x end %s\n", sum, sc_time_stamp().to_string().c_str());
    return 0;
}
