// `nb_transport` through the router, to each kind of target.
#include "bench.h"
#include <deque>
#include <devices/clint.h>
#include <devices/stub.h>
#include <fabric/ram.h>
#include <fabric/router.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <utility>
#include <word/word_bus.h>
#include <word/word_memory.h>

namespace {

// An initiator that takes 3 ns to end each response, and checks that responses do not overlap.
struct Caller : sc_module {
    struct Call {
        tlm_generic_payload payload;
        uint32_t data;
        std::optional<sc_time> answered;
    };
    using SC_CURRENT_USER_MODULE = Caller;

    tlm_utils::simple_initiator_socket<Caller> out{"out"};
    std::deque<Call> calls;
    tlm_generic_payload* responding = nullptr;
    sc_event accept;

    explicit Caller(sc_module_name name) : sc_module(name) {
        out.register_nb_transport_bw(this, &Caller::respond);
        SC_METHOD(end_response);
        sensitive << accept;
        dont_initialize();
    }

    Call& call(tlm_command command, uint64_t address, uint32_t data = 0, sc_time delay = ns(0)) {
        Call& call = calls.emplace_back();
        call.data = data;
        tweto::prepare(call.payload, command, address, &call.data, 4);
        tlm_phase phase = BEGIN_REQ;
        if (out->nb_transport_fw(call.payload, phase, delay) == TLM_COMPLETED) {
            CHECK(!responding);
            call.answered = sc_time_stamp() + delay;
        }
        return call;
    }

    tlm_sync_enum respond(tlm_generic_payload& payload, tlm_phase& phase, sc_time& delay) {
        CHECK(phase == BEGIN_RESP && !responding && &payload == &calls.back().payload);
        responding = &payload;
        calls.back().answered = sc_time_stamp() + delay;
        accept.notify(ns(3));
        return TLM_ACCEPTED;
    }

    void end_response() {
        tlm_phase phase = END_RESP;
        sc_time delay;
        CHECK(out->nb_transport_fw(*std::exchange(responding, nullptr), phase, delay) ==
              TLM_COMPLETED);
    }
};

// A target that responds after 20 ns, with the address, and takes one request at a time.
struct Slow : sc_module {
    using SC_CURRENT_USER_MODULE = Slow;

    tlm_utils::passthrough_target_socket<Slow> in{"in"};
    tlm_generic_payload* request = nullptr;
    sc_event done;

    explicit Slow(sc_module_name name) : sc_module(name) {
        in.register_nb_transport_fw(this, &Slow::take);
        SC_METHOD(respond);
        sensitive << done;
        dont_initialize();
    }

    tlm_sync_enum take(tlm_generic_payload& payload, tlm_phase& phase, sc_time& delay) {
        CHECK(phase == BEGIN_REQ && !request);
        request = &payload;
        done.notify(delay + ns(20));
        return TLM_ACCEPTED;
    }

    void respond() {
        *request->get_data_ptr() = request->get_address();
        request->set_response_status(TLM_OK_RESPONSE);
        tlm_phase phase = BEGIN_RESP;
        sc_time delay;
        CHECK(in->nb_transport_bw(*std::exchange(request, nullptr), phase, delay) == TLM_COMPLETED);
    }
};

} // namespace

TEST(nonblocking) {
    Probe probe;
    Caller first("first"), second("second");
    Router bus("bus", {});
    Ram ram("ram", {0x100, ns(5), true});
    Stub stub("stub", {0x100, 77, false, false});
    Clint clint("clint", {1, {1e9}, ns(10)});
    WordBus words("words", {ns(1)});
    WordMemory memory("memory", {0x100, ns(2)});
    Slow slow("slow");
    sc_signal<bool> software("software"), timer("timer");
    clint.software[0](software);
    clint.timer[0](timer);
    for (Caller* caller : {&first, &second}) caller->out.bind(bus.in);
    probe.out.bind(bus.in);
    std::initializer_list<tweto::TargetSocket*> targets = {
        &ram.in, &stub.in, &clint.in, &words.in, &memory.in, &slow.in, &bus.control};
    enum : uint64_t {
        RAM = 0x10000,
        STUB = 0x20000,
        CLINT = 0x30000,
        WORDS = 0x40000,
        MEMORY = 0x50000,
        SLOW = 0x60000,
        CONTROL = 0x70000
    };
    unsigned port = 0;
    for (tweto::TargetSocket* target : targets) {
        bus.out.bind(*target);
        bus.add_window({RAM * (port + 1), 0x10000, 0, port});
        ++port;
    }
    words.out.bind(clint.in);
    words.out.bind(memory.in);
    words.add_window({0, 0x10, 0, 0});
    words.add_window({0x100, 0x100, 0, 1});

    probe.run([&] {
        const auto READ = TLM_READ_COMMAND, WRITE = TLM_WRITE_COMMAND;
        CHECK(first.call(WRITE, RAM + 8, 42).answered == ns(5) && probe.read(RAM + 8) == 42);
        CHECK(first.call(READ, STUB).data == 77 && first.call(READ, CONTROL).data == RAM);
        CHECK(first.call(WRITE, MEMORY, 9).answered == ns(2) && first.call(READ, MEMORY).data == 9);
        CHECK(first.call(WRITE, CLINT + 0x4000, 5).answered == ns(10) && reports.empty());
        CHECK(first.call(READ, 0).payload.get_response_status() == TLM_ADDRESS_ERROR_RESPONSE);
        CHECK(reports.size() == 1);

        // A device sees the time that the request names.
        Caller::Call& time = first.call(READ, CLINT + 0xbff8, 0, ns(30));
        wait(ns(41));
        CHECK(time.data == 30 && time.answered == ns(40) && time.payload.is_response_ok());
        // This one could complete at once, but for the response that is still open.
        Caller::Call& queued = first.call(READ, RAM + 8);
        wait(ns(59));
        CHECK(queued.data == 42 && queued.answered == ns(48));

        Caller::Call &early = first.call(READ, SLOW + 4), &late = second.call(READ, SLOW + 8);
        wait(ns(100));
        CHECK(early.answered == ns(120) && early.data == 4 && late.answered == ns(140) &&
              late.data == 8);
        CHECK(late.payload.get_address() == SLOW + 8);

        Caller::Call& through = first.call(WRITE, WORDS, 1);
        wait(ns(100));
        CHECK(through.answered == ns(211) && software);
        uint64_t shown = 0;
        CHECK(probe.debug(READ, WORDS + 0x100, shown, 4) == 4 && shown == 9);
        CHECK(probe.debug(READ, STUB, shown, 4) == 4 && shown == 77);
    });
}
