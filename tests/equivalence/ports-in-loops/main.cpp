// Loops over arrays and sc_vectors of ports, of which only the last has another class behind it,
// and sc_vectors that do change while simulation runs.
#include <systemc>
#include <iostream>
#include <optional>
using namespace sc_core;

constexpr int PORTS = 7;

struct SourceIf : virtual sc_interface {
    virtual unsigned next(unsigned x) = 0;
};
struct Adder : sc_module, SourceIf {
    unsigned total = 0;
    SC_CTOR(Adder) {}
    unsigned next(unsigned x) override { return total += x; }
};
struct Inverter : sc_module, SourceIf {
    SC_CTOR(Inverter) {}
    unsigned next(unsigned x) override { return ~x; }
};

struct Cell {
    unsigned value;
    explicit Cell(const char* name) : value(unsigned(std::strlen(name))) {}
};

struct Emptied : sc_vector<Adder> {
    using sc_vector::sc_vector;
    void forget() { sc_vector_base::clear(); }
};

struct Reader : sc_module {
    sc_port<SourceIf> array[PORTS];
    sc_vector<sc_port<SourceIf>> vector{"vector", PORTS};
    Emptied emptied{"emptied", 2};
    std::optional<sc_vector<Cell>> rebuilt;
    sc_vector<Cell> late{"late"};
    unsigned hash = 1, runs = 0;

    SC_CTOR(Reader) {
        rebuilt.emplace("rebuilt", 3);
        SC_METHOD(run);
    }

    void mix(unsigned x) { hash = hash * 31 + x; }

    template <class Ports> void visit(Ports& ports) {
#pragma clang loop unroll(disable)
        for (int i = 0; i < PORTS - 1; ++i) mix(ports[i]->next(hash));
#pragma clang loop unroll(disable)
        for (int i = 0; i < PORTS; ++i) mix(ports[i]->next(hash));
#pragma clang loop unroll(disable)
        for (int i = PORTS - 2; i >= 0; --i) mix(ports[i + 1]->next(hash));
#pragma clang loop unroll(disable)
        for (unsigned char i = 250; i != 6; i += 2) mix(ports[i % PORTS]->next(hash));
#pragma clang loop unroll(disable)
        for (unsigned i = 0; i < PORTS && (i < 2 || hash % 5 != 0); ++i) mix(ports[i]->next(hash));
#pragma clang loop unroll(disable)
        for (unsigned i = 0; i <= runs % PORTS; ++i) mix(ports[i]->next(hash));
    }

    void run() {
        visit(array);
        visit(vector);
        const auto first = vector.begin() + runs % (PORTS + 1);
        mix(first == vector.end() ? 1 : (*first)->next(hash));
        mix(unsigned(emptied.size()));
        for (Cell& cell : *rebuilt) mix(cell.value);
        for (Cell& cell : late) mix(cell.value);
        ++runs;
        next_trigger(1, SC_NS);
    }
};

int sc_main(int, char*[]) {
    sc_vector<Adder> adders("adder", PORTS - 1);
    Inverter inverter("inverter");
    sc_vector<Reader> readers("reader", 12);
    Reader alone("alone");
    auto bind = [&](Reader& reader) {
        for (int i = 0; i < PORTS; ++i) {
            SourceIf& source = i < PORTS - 1 ? static_cast<SourceIf&>(adders[i]) : inverter;
            reader.array[i](source);
            reader.vector[i](source);
        }
    };
    auto change = [](Reader& reader) {
        reader.emptied.forget();
        reader.rebuilt.emplace("made_again", 5);
#if SC_VERSION_MAJOR == 2
        reader.late.init(2);
#endif
    };
    for (Reader& reader : readers) bind(reader);
    bind(alone);
    sc_start(3, SC_US);
    for (Reader& reader : readers) change(reader);
    change(alone);
    sc_start(3, SC_US);
    for (Reader& reader : readers) std::cout << reader.hash << ' ';
    std::cout << alone.hash << '\n';
    return 0;
}
