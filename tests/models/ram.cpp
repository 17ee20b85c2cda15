#include "bench.h"
#include <fabric/ram.h>

TEST(ram) {
    Probe probe;
    Ram ram("ram", {0x100, ns(5), true});
    probe.out.bind(ram.in);
    probe.run([&] {
        probe.write(0xfc, 0x44332211);
        CHECK(probe.read(0xfd, 2) == 0x3322 && probe.delay == ns(5) && probe.read(0) == 0);
        CHECK(probe.attempt(TLM_READ_COMMAND, 0xfd) == TLM_ADDRESS_ERROR_RESPONSE);
        CHECK(probe.attempt(TLM_WRITE_COMMAND, UINT64_MAX) == TLM_ADDRESS_ERROR_RESPONSE);

        uint64_t data = 0xddccbbaa;
        unsigned char enables[] = {TLM_BYTE_DISABLED, TLM_BYTE_ENABLED};
        tlm_generic_payload masked, stream;
        tweto::prepare(masked, TLM_WRITE_COMMAND, 0xfc, &data, 4);
        masked.set_byte_enable_ptr(enables);
        masked.set_byte_enable_length(2);
        CHECK(probe.send(masked) == TLM_OK_RESPONSE && probe.read(0xfc) == 0xdd33bb11);
        tweto::prepare(stream, TLM_READ_COMMAND, 0xfe, &data, 4);
        stream.set_streaming_width(2);
        CHECK(probe.send(stream) == TLM_OK_RESPONSE && data == 0xdd33dd33);

        data = 0;
        CHECK(probe.debug(TLM_READ_COMMAND, 0xff, data, 4) == 1 && data == 0xdd);
        tlm_dmi dmi;
        CHECK(stream.is_dmi_allowed() && probe.request(TLM_WRITE_COMMAND, 8, dmi));
        CHECK(dmi.get_end_address() == 0xff && dmi.get_dmi_ptr()[0xfc] == 0x11);
        CHECK(dmi.is_read_write_allowed() && dmi.get_write_latency() == ns(5));
    });
}
