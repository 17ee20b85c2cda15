// A 16550 serial port on the terminal. A byte is sent at once, whatever the divisor, and input is
// taken only when there is room for it, so none is lost.
//
//   0  RBR, THR  Received and transmitted data; DLL while LCR bit 7 is set
//   1  IER       Interrupts: 0 data, 1 transmitter empty, 2 line status, 3 modem status; or DLM
//   2  IIR, FCR  The pending interrupt; FIFO control
//   3  LCR       Line control
//   4  MCR       Modem control; bit 4 loops the output back
//   5  LSR       0 data ready, 1 overrun, 5 and 6 transmitter empty
//   6  MSR       Modem status
//   7  SCR       Scratch
#pragma once
#include <array>
#include <tweto/console.h>
#include <tweto/peripheral.h>

namespace tweto::models {

class Uart16550 : public Peripheral {
public:
    struct Config {
        bool input = true;
        std::string output;
        uint32_t stride = 1;
        sc_core::sc_time latency{10, sc_core::SC_NS};
    };

    sc_core::sc_out<bool> irq{"irq"};

    Uart16550(sc_core::sc_module_name name, const Config& config);

private:
    using SC_CURRENT_USER_MODULE = Uart16550;
    enum Register { DATA, IER, IIR, LCR, MCR, LSR, MSR, SCR, FCR = IIR };
    enum Enable { ON_DATA = 1, ON_EMPTY = 2, ON_LINE = 4, ON_MODEM = 8 };
    enum Interrupt { MODEM = 0, NONE = 1, EMPTY = 2, RECEIVED = 4, LINE = 6, TIMEOUT = 12 };

    class Fifo {
    public:
        static constexpr size_t DEPTH = 16;
        size_t size() const { return count; }
        bool empty() const { return count == 0; }
        void clear() { count = 0; }
        void push(uint8_t byte) { bytes[(first + count++) % DEPTH] = byte; }
        uint8_t front() const { return bytes[first % DEPTH]; }
        uint8_t pop() {
            --count;
            return bytes[first++ % DEPTH];
        }

    private:
        std::array<uint8_t, DEPTH> bytes{};
        size_t first = 0, count = 0;
    };

    uint32_t read(uint64_t offset) override;
    void write(uint64_t offset, uint32_t value) override;
    std::optional<uint32_t> read_for_debugger(uint64_t offset) override;
    uint8_t register_value(unsigned index) const;
    void transmit(uint8_t byte);
    void control_fifo(uint8_t value);
    void control_modem(uint8_t value);
    uint8_t modem_lines() const;
    Interrupt pending_interrupt() const;
    bool is_divisor_shown() const { return lcr & 0x80; }
    bool is_looped() const { return mcr & 0x10; }
    bool has_fifo() const { return fcr & 1; }
    size_t capacity() const { return has_fifo() ? Fifo::DEPTH : 1; }
    void poll_console(int milliseconds);
    void listen();
    void drive_irq();

    const unsigned stride;
    Console console;
    Fifo received;
    uint8_t ier = 0, fcr = 0, lcr = 0, mcr = 0x08, scr = 0, modem_changes = 0;
    uint8_t divisor[2] = {12, 0};
    bool is_overrun = false, is_empty_pending = false;
    sc_core::sc_time next_poll;
    sc_core::sc_event changed;
};

} // namespace tweto::models
