#include "bench.h"
#include <fabric/ram.h>
#include <fabric/router.h>

TEST(router) {
    Probe probe;
    Router top("top", {ns(1), Router::Unmapped::warn}), inner("inner", {ns(2), {}});
    Ram near("near", {0x100, ns(0), true}), far("far", {0x100, ns(4), true});
    probe.out.bind(top.in);
    top.out.bind(near.in);
    top.out.bind(inner.in);
    top.out.bind(top.control);
    inner.out.bind(far.in);
    top.add_window({0x1000, 0x10, 0, 0});
    top.add_window({0x2000, 0x1000, 0, 1});
    top.add_window({0x8000, 0x30, 0, 2});
    inner.add_window({0x100, 0x80, 0x40, 0});
    const unsigned char mark[] = {7};
    far.load(0x44, mark, 1);
    probe.run([&] {
        CHECK(probe.read(0x2104) == 7 && probe.delay == ns(7));
        uint64_t data = 0;
        CHECK(probe.debug(TLM_READ_COMMAND, 0x100e, data, 4) == 2);
        tlm_dmi dmi;
        CHECK(probe.request(TLM_READ_COMMAND, 0x2110, dmi) && dmi.get_dmi_ptr()[4] == 7);
        CHECK(dmi.get_start_address() == 0x2100 && dmi.get_end_address() == 0x217f);
        CHECK(dmi.get_read_latency() == ns(7) && !probe.request(TLM_READ_COMMAND, 0, dmi));

        // One warning, with the initiator's own address, however deep the access failed.
        CHECK(probe.attempt(TLM_WRITE_COMMAND, 0x2004) == TLM_ADDRESS_ERROR_RESPONSE);
        CHECK(reports == std::vector<std::string>{
                             "top: unmapped access: probe wrote 4 bytes at 0x00002004 at 1 ns"});
        CHECK(probe.attempt(TLM_READ_COMMAND, 0x100e) == TLM_ADDRESS_ERROR_RESPONSE);

        // Firmware moves the first window on top of part of the second.
        probe.write(0x1000, 9);
        probe.write(0x8000, 0x2120);
        CHECK(probe.read(0x2120) == 9 && probe.read(0x800c) == 0x10);
        CHECK(probe.invalidated.size() == 1 && probe.request(TLM_READ_COMMAND, 0x2140, dmi));
        CHECK(dmi.get_start_address() == 0x2130 && dmi.get_end_address() == 0x217f);
        probe.write(0x8008, 0);
        CHECK(probe.read(0x2120) == 0);

        inner.remap(0, 0x200, true);
        CHECK(probe.read(0x2204) == 7);
        CHECK(probe.invalidated.back() == std::pair<uint64_t, uint64_t>(0x2000, 0x2fff));
        for (int i = 0; i < 20; ++i) probe.attempt(TLM_READ_COMMAND, 0);
        CHECK(reports.size() == 10);
    });
}
