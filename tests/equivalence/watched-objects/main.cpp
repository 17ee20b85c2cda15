// What a hot loop decodes with is replaced late in the run: tables go back to the system, objects
// change class, and containers gain and lose nodes.
#include <systemc>
#include <cstdlib>
#include <iostream>
#include <list>
#include <malloc.h>
#include <map>
#include <set>
using namespace sc_core;

// The same value, but known only at run time.
template <class T> T hide(T value) {
    volatile T copy = value;
    return copy;
}

// The pointer keeps its value, and only a local says that it is stale. So a check
// meets memory that has gone before it meets any word that has changed.
template <size_t words> struct FreedTable {
    unsigned* table = nullptr;
    void allocate() {
        table = static_cast<unsigned*>(std::malloc(words * 4));
        table[words - 2] = 1000;
        table[words - 1] = 3000;
    }
    unsigned route(unsigned address, unsigned changes) const {
        if (changes > 0) return address;
        if (address < table[words - 2]) return address * 3;
        return address < table[words - 1] ? address ^ 0x55 : 1;
    }
    void change(unsigned changes) {
        if (changes > 0) return;
        std::free(table);
        malloc_trim(0);
    }
};

struct MappedTable : FreedTable<4 << 20> {
    MappedTable() { allocate(); }
};

// Later allocations fit in the hole below it, so it stays at the top of the heap.
struct TopOfHeap : FreedTable<200000> {
    TopOfHeap() {
        void* hole[64];
        for (void*& block : hole) block = hide(std::malloc(800000));
        allocate();
        for (void* block : hole) std::free(block);
    }
};

struct Device {
    virtual ~Device() = default;
};
struct Port {
    virtual ~Port() = default;
    unsigned limit = 2000;
};
struct LeftPort : Port {};
struct RightPort : Port {};
struct SharedLeft : virtual Port {};
struct SharedRight : virtual Port {};
struct Public : Device, Port {};
struct Private : Device, private Port {};
struct Ambiguous : Device, LeftPort, RightPort {};
struct Virtual : Device, SharedLeft, SharedRight {};

// Each slot starts with another class, and keeps its address as it takes on the next.
struct Casts {
    struct Slot {
        alignas(16) unsigned char bytes[64];
        Device* device;
    } slots[4];
    Casts() {
        for (unsigned i = 0; i < 4; ++i) create(slots[i], i);
    }
    static void create(Slot& slot, unsigned kind) {
        if (kind == 0) slot.device = new (slot.bytes) Public;
        if (kind == 1) slot.device = new (slot.bytes) Private;
        if (kind == 2) slot.device = new (slot.bytes) Ambiguous;
        if (kind == 3) slot.device = new (slot.bytes) Virtual;
    }
    static unsigned probe(const Device* device, unsigned address) {
        if (const Port* port = dynamic_cast<const Port*>(device))
            return address < port->limit ? 1 : 2 + !dynamic_cast<const SharedRight*>(port);
        return dynamic_cast<const RightPort*>(device) ? 4 : 5;
    }
    unsigned route(unsigned address, unsigned) const {
        return probe(slots[0].device, address) + 6 * probe(slots[1].device, address) +
               36 * probe(slots[2].device, address) + 216 * probe(slots[3].device, address);
    }
    void change(unsigned changes) {
        for (unsigned i = 0; i < 4; ++i) {
            slots[i].device->~Device();
            create(slots[i], (i + changes + 1) % 4);
        }
    }
};

// Gains a node, loses it again, and then loses the nodes that it started with.
template <class Container>
void edit(Container& nodes, typename Container::value_type node, unsigned changes) {
    if (changes == 0)
        nodes.insert(nodes.end(), node);
    else
        nodes.erase(changes == 1 ? std::prev(nodes.end()) : nodes.begin());
}

struct MapDecoder {
    std::map<unsigned, unsigned> ends{{500, 3}, {1500, 5}, {2500, 7}};
    unsigned route(unsigned address, unsigned) const {
        const auto found = ends.upper_bound(address);
        return found == ends.end() ? 1 : address * found->second;
    }
    void change(unsigned changes) { edit(ends, {3500, 11}, changes); }
};

struct SetDecoder {
    std::set<unsigned> pages{1, 4, 9};
    unsigned route(unsigned address, unsigned) const {
        return pages.count(address / 256) ? address * 3 : 1;
    }
    void change(unsigned changes) { edit(pages, 12, changes); }
};

struct ListDecoder {
    std::list<unsigned> ends{500, 1500, 2500};
    unsigned route(unsigned address, unsigned) const {
        for (unsigned end : ends)
            if (address < end) return end - address;
        return 1;
    }
    void change(unsigned changes) { edit(ends, 3500, changes); }
};

template <class Decoder> struct Cpu : sc_module {
    Decoder decoder;
    SC_CTOR(Cpu) { SC_THREAD(run); }
    void run() {
        unsigned hash = 0;
        for (unsigned i = 1, changes = 0; i <= 200000; ++i) {
            if (i > 120000 && i % 20000 == 123) hide(&decoder)->change(changes++);
            hash = hash * 31 + decoder.route(i * 617 % 4000, changes);
            if (i % 1000 == 0) wait(1, SC_US);
        }
        std::cout << name() << ' ' << hash << '\n';
    }
};

int sc_main(int, char*[]) {
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    Cpu<MappedTable> mapped("mapped");
    Cpu<Casts> casts("casts");
    Cpu<MapDecoder> map("map");
    Cpu<SetDecoder> set("set");
    Cpu<ListDecoder> list("list");
    Cpu<TopOfHeap> top("top");
    sc_start();
    return 0;
}
