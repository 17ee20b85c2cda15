// The one object that tweto-cxx adds to a program that links SystemC. It is compiled against the
// user's SystemC headers, with access control off. It takes nothing from the program's heap, and
// has no effect on the kernel until sc_start is called.

// These would register an extension and pin a C++ standard on behalf of the model.
#define __TLM_ENDIAN_CONV_H__
#define SC_DISABLE_API_VERSION_CHECK

#include "kernel.h"

#ifndef TWETO_NO_HEADERS
#include <sysc/kernel/sc_ver.h>
#endif

#define TWETO_IS_RELEASE(major, minor, first, last)                                                \
    (SC_VERSION_MAJOR == major && SC_VERSION_MINOR == minor && SC_VERSION_PATCH >= first &&        \
     SC_VERSION_PATCH <= last)

#if TWETO_IS_RELEASE(2, 3, 3, 4) || TWETO_IS_RELEASE(3, 0, 0, 2)
#include "invoker.h"
#include "kernel_known.h"

namespace tweto {
namespace {

// Leaves the scheduler, and every function that has a helper, to the program's own code.
void replace_nothing(const char* reason) {
    library_helpers = 0;
    if (!stock_scheduler_reason) stock_scheduler_reason = reason;
}

} // namespace
} // namespace tweto
#else
#include "kernel_unknown.h"
#endif

#include "hook.h"
