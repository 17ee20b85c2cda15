// Random instruction streams on two cores that share their memory. The code is changed by the
// guests and by a DMA engine, interrupts arrive at odd times, and the direct pointer is withdrawn
// and moved. One core fetches by that pointer, through a cache of decoded instructions, and the
// other by the bus. The argument is the seed.
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <random>
#include <systemc>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/tlm_quantumkeeper.h>
#include <utility>
using namespace sc_core;

// clang-format off
enum Op {
    ADD, SUB, XOR, AND, ADDI, MUL, SHL, SAR, ROTATE, MIN, LESS, SWAP, COUNT, ZEROS, CARRY, DIVIDE,
    LOAD_BYTE, LOAD_HALF, LOAD_WORD, STORE_BYTE, STORE_WORD, EXCHANGE, CLOCK, BRANCH_LESS,
    BRANCH_ODD, CALL, RETURN, MASK, PATCH, RESUME, OPS
};
// clang-format on
constexpr uint32_t CODE = 96 * 4, SIZE = 8192, HANDLER = CODE - 16;

struct Memory : sc_module {
    tlm_utils::multi_passthrough_target_socket<Memory> in{"in"};
    std::vector<uint8_t> banks[2];
    uint8_t* bytes;

    explicit Memory(sc_module_name name) : sc_module(name) {
        for (auto& bank : banks) bank.resize(SIZE + 4);
        bytes = banks[0].data();
        in.register_b_transport(this, &Memory::transport);
    }

    void transport(int, tlm::tlm_generic_payload& payload, sc_time& delay) {
        std::memcpy(payload.get_data_ptr(), bytes + payload.get_address(), 4);
        delay += latency;
        ++fetches;
    }

    sc_time latency{3, SC_NS};
    uint64_t fetches = 0;
};

template <bool USES_BUS> struct Core : sc_module {
    struct Decoded {
        uint32_t word = 0;
        uint8_t op = 0, d = 0, s = 0;
        int16_t immediate = 0;
    };

    tlm_utils::simple_initiator_socket<Core> bus{"bus"};
    Memory& memory;
    uint8_t* direct = nullptr;
    std::array<uint32_t, 8> r{};
    uint32_t pc = 0, saved = 0, traps = 0;
    uint64_t retired = 0, history = 0;
    bool is_enabled = true;
    std::atomic<bool> is_requested{false};
    std::array<Decoded, 64> decoded{};
    sc_time cycle{10, SC_NS};
    tlm_utils::tlm_quantumkeeper keeper;

    SC_HAS_PROCESS(Core);
    Core(sc_module_name name, Memory& memory) : sc_module(name), memory(memory) {
        bus.bind(memory.in);
        SC_THREAD(run);
    }

    template <class T> T load(uint32_t address) {
        T value;
        std::memcpy(&value, direct + address, sizeof value);
        return value;
    }

    template <class T> void store(uint32_t address, T value) {
        std::memcpy(direct + address, &value, sizeof value);
    }

    static Decoded decode(uint32_t word) {
        return {word, uint8_t((word & 0xff) % OPS), uint8_t(word >> 8 & 7), uint8_t(word >> 12 & 7),
                int16_t(word >> 16)};
    }

    Decoded fetch() {
        if (!USES_BUS) {
            Decoded& known = decoded[pc / 4 % decoded.size()];
            if (uint32_t word = load<uint32_t>(pc); known.word != word) known = decode(word);
            return known;
        }
        uint32_t word;
        tlm::tlm_generic_payload payload;
        payload.set_address(pc);
        payload.set_data_ptr(reinterpret_cast<uint8_t*>(&word));
        sc_time delay = keeper.get_local_time();
        bus->b_transport(payload, delay);
        keeper.set(delay);
        return decode(word);
    }

    void step() {
        const Decoded it = fetch();
        uint32_t &d = r[it.d], s = r[it.s];
        // Data lies right after the code, and the lowest store reaches its last word.
        const uint32_t place = CODE - 2 + (s + it.immediate) % (SIZE / 2);
        const uint32_t target = (pc + 4 * (it.immediate % 12)) % CODE;
        pc = (pc + 4) % CODE;
        // clang-format off
        switch (it.op) {
        case ADD: d += s; break;
        case SUB: d -= s + 1; break;
        case XOR: d ^= s >> 3; break;
        case AND: d = (d & s) + it.immediate; break;
        case ADDI: d = s + it.immediate; break;
        case MUL: d = int64_t(int32_t(d)) * s >> 7; break;
        case SHL: d += s << d % 32; break;
        case SAR: d ^= int32_t(s) >> it.immediate % 32u; break;
        case ROTATE: d = s << d % 32 | s >> -d % 32; break;
        case MIN: d = std::min<int32_t>(d, s) + 77; break;
        case LESS: d += int16_t(s) < it.immediate; break;
        case SWAP: d = __builtin_bswap32(s) + __builtin_bswap16(d); break;
        case COUNT: d += __builtin_popcount(s); break;
        case ZEROS: d += s ? __builtin_clz(s) * __builtin_ctz(s) : 32; break;
        case CARRY: { int32_t sum; r[0] += __builtin_add_overflow(int32_t(d), int32_t(s), &sum); d = sum; break; }
        case DIVIDE:
            if (s % 16 == 0) throw it.word;
            d = int32_t(d) / int32_t(s % 16) + d % s;
            break;
        case LOAD_BYTE: d += load<int8_t>(place); break;
        case LOAD_HALF: d ^= load<uint16_t>(CODE + it.immediate % 64u); break;
        case LOAD_WORD: d = load<uint32_t>(s % SIZE); break;
        case STORE_BYTE: store<uint8_t>(place, d); break;
        case STORE_WORD: store<uint32_t>(CODE + it.immediate % 64u, d); break;
        case EXCHANGE: store<uint16_t>(place, d); d += load<uint16_t>(CODE + d % (SIZE / 2)); break;
        case CLOCK: d += keeper.get_current_time().value() / 1000 + retired; break;
        case BRANCH_LESS: if (int32_t(d) < int32_t(s)) pc = target; break;
        case BRANCH_ODD: if ((s + retired) & 1) pc = target; break;
        case CALL: saved = pc; pc = (pc + 40) % CODE; break;
        case RETURN: if (s & 4) pc = std::exchange(saved, (pc + 8) % CODE); break;
        case MASK: is_enabled = s & 3; break;
        // Often that is the next instruction.
        case PATCH: if (retired % 512 == 0) store<uint32_t>(it.immediate & 1 ? pc : d % CODE & ~3, s); break;
        case RESUME: is_enabled = true; break;
        }
        // clang-format on
    }

    void run() {
        keeper.reset();
        for (uint64_t hash = 0;; hash = hash * 31 + r[1] + pc) {
            if (!direct) direct = memory.bytes;
            if (is_requested && is_enabled) {
                is_requested = is_enabled = false;
                history = history * 7 + retired + std::exchange(pc, HANDLER);
            }
            try {
                step();
            } catch (uint32_t word) {
                traps += word;
                r[word >> 12 & 7] += retired | 1;
            }
            ++retired;
            keeper.inc(cycle);
            if (keeper.need_sync()) {
                history ^= hash;
                keeper.sync();
            }
        }
    }

    void show() {
        std::printf("%s: %llu steps, pc %x, traps %x, history %llx,", name(),
                    static_cast<unsigned long long>(retired), pc, traps,
                    static_cast<unsigned long long>(history));
        for (uint32_t value : r) std::printf(" %x", value);
        std::printf("\n");
    }
};

SC_MODULE(System) {
    Memory memory{"memory"};
    Core<false> first{"first", memory};
    Core<true> second{"second", memory};
    std::mt19937 random;

    SC_CTOR(System) { SC_THREAD(disturb); }

    void disturb() {
        for (int event = 0; event < 400; ++event) {
            wait(1 + random() % 200'000, SC_NS);
            const uint32_t word = random(), place = random() % CODE & ~3;
            // clang-format off
            switch (random() % 24) {
            case 0: case 1: std::memcpy(memory.bytes + place, &word, 4); break;
            case 2: first.direct = second.direct = nullptr; break;
            case 3:
                memory.bytes = static_cast<uint8_t*>(std::memmove(memory.banks[word & 1].data(), memory.bytes, SIZE + 4));
                first.direct = second.direct = nullptr;
                break;
            case 4: second.cycle = sc_time(5 + word % 10, SC_NS); break;
            case 5: first.pc = place; break;
            default: (word & 1 ? first.is_requested : second.is_requested) = true;
            }
            // clang-format on
            if (event % 20 == 0) first.show(), second.show();
        }
        uint32_t sum = 0;
        for (uint32_t i = 0; i < SIZE; ++i) sum = sum * 31 + memory.bytes[i];
        std::printf("memory %x after %llu fetches\n", sum,
                    static_cast<unsigned long long>(memory.fetches));
        sc_stop();
    }
};

int sc_main(int argc, char* argv[]) {
    System system("system");
    system.random.seed(argc > 1 ? std::atoi(argv[1]) : 0);
    tlm::tlm_global_quantum::instance().set(sc_time(5 + system.random() % 50, SC_US));
    for (uint32_t i = 0; i < SIZE; ++i) system.memory.bytes[i] = system.random();
    for (uint32_t& value : system.first.r) value = system.random();
    sc_start();
    return 0;
}
