// A bus whose devices have sockets of one class. The argument is the number of accesses. The first
// device takes all of the first four million. The others then get some too, and remap the bus.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <systemc>
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>
#include <utility>
#include <vector>
using namespace sc_core;

constexpr std::uint64_t WINDOW = 0x1000;
constexpr unsigned BURST = 1000, QUIET_BURSTS = 4000;

template <unsigned KIND> struct Device : sc_module {
    tlm_utils::multi_passthrough_target_socket<Device> in{"in"};
    std::uint32_t state = KIND;
    std::vector<std::uint64_t>& bases;

    Device(sc_module_name name, std::vector<std::uint64_t>& bases) : sc_module(name), bases(bases) {
        in.register_b_transport(this, &Device::transport);
    }

    void transport(int, tlm::tlm_generic_payload& payload, sc_time&) {
        state = state * (2 * KIND + 3) + std::uint32_t(payload.get_address());
        std::memcpy(payload.get_data_ptr(), &state, sizeof state);
        if (KIND != 0) {
            std::printf("%s has %08x\n", name(), state);
            std::swap(bases[0], bases[KIND]);
        }
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

struct Bus : sc_module {
    tlm_utils::simple_target_socket<Bus> in{"in"};
    tlm_utils::multi_passthrough_initiator_socket<Bus> out{"out"};
    std::vector<std::uint64_t> bases;

    explicit Bus(sc_module_name name) : sc_module(name) {
        in.register_b_transport(this, &Bus::transport);
    }

    template <unsigned... KINDS> void add() {
        ((bases.push_back(KINDS * WINDOW),
          out.bind((new Device<KINDS>(sc_gen_unique_name("device"), bases))->in)),
         ...);
    }

    void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
        for (std::size_t port = 0; port < bases.size(); ++port)
            if (payload.get_address() - bases[port] < WINDOW)
                return out[port]->b_transport(payload, delay);
    }
};

struct Core : sc_module {
    tlm_utils::simple_initiator_socket<Core> out{"out"};
    long accesses = 0;

    SC_CTOR(Core) { SC_THREAD(run); }

    void run() {
        std::uint32_t sum = 0;
        for (long burst = 0; burst < accesses / BURST; ++burst)
            for (unsigned index = 0; index < BURST; ++index) {
                std::uint32_t word = 0;
                sc_time delay;
                tlm::tlm_generic_payload payload;
                const bool strays = (burst >= QUIET_BURSTS) & (index == BURST / 2);
                payload.set_address(strays * (burst % 7) * WINDOW + sum % WINDOW);
                payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
                out->b_transport(payload, delay);
                sum = sum * 31 + (word >> 5) + index;
            }
        std::printf("sum %08x\n", sum);
    }
};

int sc_main(int, char* argv[]) {
    Core core("core");
    Bus bus("bus");
    core.accesses = std::atol(argv[1]);
    core.out.bind(bus.in);
    bus.add<0, 1, 2, 3, 4, 5, 6>();
    sc_start();
    return 0;
}
