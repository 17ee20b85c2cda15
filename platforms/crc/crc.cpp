// A CRC-32 unit.
//
//   0x0  DATA    Writing adds the low byte to the checksum
//   0x4  RESULT  The checksum so far; writing starts a new one
#include <tweto/model.h>
#include <tweto/word.h>

class Crc32 : public tweto::WordTarget {
public:
    struct Config {
        uint32_t polynomial = 0xedb88320;
        sc_core::sc_time byte_time{10, sc_core::SC_NS};
    };

    Crc32(sc_core::sc_module_name name, const Config& config) : WordTarget(name), config(config) {}

private:
    enum Register { DATA = 0x0, RESULT = 0x4 };

    void write(uint64_t address, uint32_t data) override {
        if (address == RESULT) {
            state = ~0u;
        } else {
            state ^= data & 0xff;
            for (int bit = 0; bit < 8; ++bit)
                state = state >> 1 ^ (state & 1 ? config.polynomial : 0);
            spend(config.byte_time);
        }
    }

    uint32_t read(uint64_t address) override { return address == RESULT ? ~state : 0; }

    const Config config;
    uint32_t state = ~0u;
};

TWETO_MODEL(crc32, Crc32) {
    model.summary("Computes a CRC-32 of the bytes written to it");
    model.parameter("polynomial", &Crc32::Config::polynomial, "With its bits reversed").address();
    model.parameter("byte_time", &Crc32::Config::byte_time, "The time that a byte takes");
    model.target("in", &Crc32::in).span(8);
}
