#include "uart16550.h"
#include <cerrno>
#include <tweto/model.h>

namespace tweto::models {
using namespace sc_core;

Uart16550::Uart16550(sc_module_name name, const Config& config)
    : Peripheral(name, 1, config.latency), stride(config.stride),
      console(this->name(), config.output, config.input) {
    if (!console.can_write())
        SC_REPORT_ERROR(this->name(),
                        ("cannot write " + config.output + ": " + std::strerror(errno)).c_str());
    SC_THREAD(listen);
    SC_METHOD(drive_irq);
    sensitive << changed;
}

uint32_t Uart16550::read(uint64_t offset) {
    if (offset % stride != 0) return 0;
    unsigned index = offset / stride % 8;
    if (index == LSR && received.empty() && sc_time_stamp() >= next_poll) poll_console(0);
    uint8_t value = register_value(index);
    if (index == DATA && !is_divisor_shown() && !received.empty()) received.pop();
    if (index == IIR && pending_interrupt() == EMPTY) is_empty_pending = false;
    if (index == LSR) is_overrun = false;
    if (index == MSR) modem_changes = 0;
    changed.notify();
    return value;
}

std::optional<uint32_t> Uart16550::read_for_debugger(uint64_t offset) {
    return offset % stride == 0 ? register_value(offset / stride % 8) : 0;
}

uint8_t Uart16550::register_value(unsigned index) const {
    if (index <= IER && is_divisor_shown()) return divisor[index];
    switch (index) {
    case DATA:
        return received.empty() ? 0 : received.front();
    case IER:
        return ier;
    case IIR:
        return pending_interrupt() | (has_fifo() ? 0xc0 : 0);
    case LCR:
        return lcr;
    case MCR:
        return mcr;
    case LSR:
        return 0x60 | is_overrun << 1 | (received.empty() ? 0 : 1);
    case MSR:
        return modem_lines() | modem_changes;
    default:
        return scr;
    }
}

void Uart16550::write(uint64_t offset, uint32_t value) {
    if (offset % stride != 0) return;
    unsigned index = offset / stride % 8;
    if (index <= IER && is_divisor_shown()) {
        divisor[index] = value;
    } else if (index == DATA) {
        transmit(value);
    } else if (index == IER) {
        if (value & ~ier & ON_EMPTY) is_empty_pending = true;
        ier = value & 0x0f;
    } else if (index == FCR) {
        control_fifo(value);
    } else if (index == LCR) {
        lcr = value;
    } else if (index == MCR) {
        control_modem(value);
    } else if (index == SCR) {
        scr = value;
    }
    changed.notify();
}

void Uart16550::transmit(uint8_t byte) {
    is_empty_pending = true;
    if (!is_looped()) return console.write(byte);
    is_overrun |= received.size() == capacity();
    // Without a FIFO the new byte replaces the old, and with a full one it is lost.
    if (!has_fifo()) received.clear();
    if (received.size() < capacity()) received.push(byte);
}

void Uart16550::control_fifo(uint8_t value) {
    bool is_switched = (value ^ fcr) & 1;
    if (is_switched || (value & 2)) received.clear();
    if (is_switched || (value & 4)) is_empty_pending = true;
    fcr = value & 0xc1;
}

// Outside loopback the other end is always ready.
uint8_t Uart16550::modem_lines() const {
    return is_looped() ? (mcr & 0x0c) << 4 | (mcr & 1) << 5 | (mcr & 2) << 3 : 0xb0;
}

void Uart16550::control_modem(uint8_t value) {
    constexpr uint8_t RING = 0x40;
    uint8_t before = modem_lines();
    mcr = value & 0x1f;
    // Only the end of a ring counts as a change.
    modem_changes |= ((before ^ modem_lines()) & ~(modem_lines() & RING)) >> 4;
}

Uart16550::Interrupt Uart16550::pending_interrupt() const {
    static constexpr size_t TRIGGERS[] = {1, 4, 8, 14};
    if ((ier & ON_LINE) && is_overrun) return LINE;
    if ((ier & ON_DATA) && !received.empty())
        return has_fifo() && received.size() < TRIGGERS[fcr >> 6] ? TIMEOUT : RECEIVED;
    if ((ier & ON_EMPTY) && is_empty_pending) return EMPTY;
    return (ier & ON_MODEM) && modem_changes ? MODEM : NONE;
}

// One byte at a time, so that firmware that clears the FIFO as it starts drops no more than that.
void Uart16550::poll_console(int milliseconds) {
    if (is_looped() || received.size() == capacity()) return;
    if (std::optional<unsigned char> byte = console.read(milliseconds)) {
        received.push(*byte);
        changed.notify();
    } else {
        next_poll = sc_time_stamp() + sc_time(100, SC_US);
    }
}

// Firmware that waits for an interrupt does not poll, so this does.
void Uart16550::listen() {
    while (console.can_read()) {
        if (!(ier & ON_DATA) || is_looped() || !received.empty()) {
            wait(changed);
            continue;
        }
        poll_console(Console::patience());
        if (received.empty() && console.can_read()) console.await_input();
    }
}

void Uart16550::drive_irq() { irq = pending_interrupt() != NONE; }

TWETO_MODEL(uart16550, Uart16550) {
    using Config = Uart16550::Config;
    model.summary("A 16550 serial port on the terminal");
    model.parameter("input", &Config::input, "Whether it reads standard input");
    model.parameter("output", &Config::output, "A file to write, in place of standard output")
        .path();
    model.parameter("stride", &Config::stride, "Bytes from one register to the next")
        .at_least(1)
        .at_most(32);
    model.parameter("latency", &Config::latency, "The time that an access takes");
    model.target("in", &Uart16550::in).span(0x100);
    model.output("irq", &Uart16550::irq, "High while an enabled interrupt is pending");
}

} // namespace tweto::models
