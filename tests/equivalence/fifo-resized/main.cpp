// A FIFO's size and buffer are constant, unless a subclass sets them up again.
#include <iostream>
#include <systemc>
using namespace sc_core;

struct Elastic : sc_fifo<int> {
    using sc_fifo::sc_fifo;
    void resize(int size) {
        delete[] m_buf;
        buf_init(size);
    }
};

struct Producer : sc_module {
    sc_fifo_out<int> out{"out"};
    SC_CTOR(Producer) { SC_THREAD(run); }
    void run() {
        for (int token = 0;; ++token) {
            out.write(token);
            if (token % 20 == 19) wait(1, SC_US);
        }
    }
};

// The step of a ring, with indices and sizes that no FIFO has.
struct Steps : sc_module {
    int sizes[5] = {1, 5, -1, -5, 1 << 30};
    SC_CTOR(Steps) { SC_METHOD(run); }
    void run() {
        for (int size : sizes)
            for (int index = -8; index < 8; ++index)
                std::cout << (index + 1) % size << ' ' << (unsigned(index) + 1) % unsigned(size)
                          << ' ';
    }
};

struct Consumer : sc_module {
    sc_fifo_in<int> in{"in"};
    unsigned digest = 0;
    SC_CTOR(Consumer) { SC_THREAD(run); }
    void run() {
        for (;;) digest = digest * 31 + in.read() + sc_delta_count();
    }
};

int sc_main(int, char*[]) {
    Steps steps("steps");
    Elastic elastic("elastic", 4);
    sc_fifo<int> single("single", 1), odd("odd", 7);
    sc_fifo<int>* fifos[] = {&elastic, &single, &odd};
    sc_vector<Producer> producers("producer", 3);
    sc_vector<Consumer> consumers("consumer", 3);
    for (int i = 0; i < 3; ++i) producers[i].out(*fifos[i]), consumers[i].in(*fifos[i]);
    sc_start(500, SC_NS);
    for (int size : {9, 1, 32, 3}) {
        elastic.resize(size);
        sc_start(3, SC_US);
        for (auto& consumer : consumers) std::cout << consumer.digest << '\n';
    }
    return 0;
}
