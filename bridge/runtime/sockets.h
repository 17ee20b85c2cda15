// The fields of ports, exports, sockets, channels and their vectors that elaboration settles.
//
// The template arguments of these classes only choose what their pointers point to, so the layout
// of one instance is the layout of all.
#pragma once
#include "kernel.h"
#include <iterator>
#include <systemc>
#include <tlm>
#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

namespace tweto {
namespace {

struct AnyModule {};
using Types = tlm::tlm_base_protocol_types;

#pragma clang diagnostic push
// These classes are not standard-layout, but no field below lies in a virtual base.
#pragma clang diagnostic ignored "-Winvalid-offsetof"
#define TWETO_FIELD(Class, member, shape)                                                          \
    Field { Class##_prefix, offsetof(Class, member), Shape::shape }
#define TWETO_TARGET_CALLBACKS(Class, process, owner)                                              \
    TWETO_FIELD(Class, process, Member), TWETO_FIELD(Class, process.m_b_transport_ptr, Callback),  \
        TWETO_FIELD(Class, process.m_nb_transport_ptr, Callback),                                  \
        TWETO_FIELD(Class, process.m_transport_dbg_ptr, Callback),                                 \
        TWETO_FIELD(Class, process.m_get_direct_mem_ptr, Callback),                                \
        TWETO_FIELD(Class, process.m_mod, owner)
#define TWETO_INITIATOR_CALLBACKS(Class)                                                           \
    TWETO_FIELD(Class, m_process, Member),                                                         \
        TWETO_FIELD(Class, m_process.m_transport_ptr, Callback),                                   \
        TWETO_FIELD(Class, m_process.m_invalidate_direct_mem_ptr, Callback),                       \
        TWETO_FIELD(Class, m_process.m_mod, UncheckedOwner)

using Port = sc_core::sc_port_b<tlm::tlm_fw_transport_if<>>;
using Export = sc_core::sc_export<tlm::tlm_fw_transport_if<>>;
using Target = tlm_utils::simple_target_socket_b<AnyModule, 32, Types>;
using TaggedTarget = tlm_utils::simple_target_socket_tagged_b<AnyModule, 32, Types>;
using Passthrough = tlm_utils::passthrough_target_socket_b<AnyModule, 32, Types>;
using TaggedPassthrough = tlm_utils::passthrough_target_socket_tagged_b<AnyModule, 32, Types>;
using Initiator = tlm_utils::simple_initiator_socket_b<AnyModule, 32, Types>;
using TaggedInitiator = tlm_utils::simple_initiator_socket_tagged_b<AnyModule, 32, Types>;
using MultiTarget = tlm_utils::multi_passthrough_target_socket<AnyModule>;
using MultiInitiator = tlm_utils::multi_passthrough_initiator_socket<AnyModule>;
using Channel = sc_core::sc_prim_channel;
using Fifo = sc_core::sc_fifo<int>;
using Peq = tlm_utils::peq_with_cb_and_phase<AnyModule>;
using Objects = sc_core::sc_vector_base;
using WriterCheck = sc_core::sc_writer_policy_check_write;

constexpr char Channel_prefix[] = "N7sc_core15sc_prim_channelE";
constexpr char Fifo_prefix[] = "N7sc_core7sc_fifoI";
constexpr char Peq_prefix[] = "N9tlm_utils21peq_with_cb_and_phaseI";
constexpr char Objects_prefix[] = "N7sc_core14sc_vector_baseE";
constexpr char WriterCheck_prefix[] = "N7sc_core28sc_writer_policy_check_writeE";
constexpr char Port_prefix[] = "N7sc_core9sc_port_bI";
constexpr char Export_prefix[] = "N7sc_core9sc_exportI";
constexpr char Target_prefix[] = "N9tlm_utils22simple_target_socket_bI";
constexpr char TaggedTarget_prefix[] = "N9tlm_utils29simple_target_socket_tagged_bI";
constexpr char Passthrough_prefix[] = "N9tlm_utils27passthrough_target_socket_bI";
constexpr char TaggedPassthrough_prefix[] = "N9tlm_utils34passthrough_target_socket_tagged_bI";
constexpr char Initiator_prefix[] = "N9tlm_utils25simple_initiator_socket_bI";
constexpr char TaggedInitiator_prefix[] = "N9tlm_utils32simple_initiator_socket_tagged_bI";
constexpr char MultiTarget_prefix[] = "N9tlm_utils31multi_passthrough_target_socketI";
constexpr char MultiInitiator_prefix[] = "N9tlm_utils34multi_passthrough_initiator_socketI";

// Tags are absent because registering again changes them, and a binder's functor pointers because
// set_callbacks is public.
constexpr Field socket_fields[] = {
    TWETO_FIELD(Channel, m_registry, Pointer),
    TWETO_FIELD(WriterCheck, m_delta_only, Flag),
    TWETO_FIELD(Fifo, m_size, Capacity),
    TWETO_FIELD(Fifo, m_buf, BoundPointer),
    TWETO_FIELD(Peq, m_owner, Pointer),
    TWETO_FIELD(Peq, m_cb, Callback),
    TWETO_FIELD(Objects, vec_, Elements),
    TWETO_FIELD(Port, m_interface, Pointer),
    TWETO_FIELD(Port, m_interface_vec, Interfaces),
    TWETO_FIELD(Export, m_interface_p, BoundPointer),
    TWETO_TARGET_CALLBACKS(Target, m_fw_process, Owner),
    TWETO_FIELD(Target, m_fw_process.m_owner, Pointer),
    TWETO_FIELD(Target, m_bw_process, Member),
    TWETO_FIELD(Target, m_bw_process.m_owner, Pointer),
    TWETO_TARGET_CALLBACKS(TaggedTarget, m_fw_process, Owner),
    TWETO_FIELD(TaggedTarget, m_fw_process.m_owner, Pointer),
    TWETO_FIELD(TaggedTarget, m_bw_process, Member),
    TWETO_FIELD(TaggedTarget, m_bw_process.m_owner, Pointer),
    TWETO_TARGET_CALLBACKS(Passthrough, m_process, UncheckedOwner),
    TWETO_TARGET_CALLBACKS(TaggedPassthrough, m_process, UncheckedOwner),
    TWETO_INITIATOR_CALLBACKS(Initiator),
    TWETO_INITIATOR_CALLBACKS(TaggedInitiator),
    TWETO_FIELD(MultiTarget, m_sockets, Table),
    TWETO_FIELD(MultiTarget, m_binders, Binders),
    TWETO_FIELD(MultiTarget, m_b_f, Functor),
    TWETO_FIELD(MultiTarget, m_nb_f, Functor),
    TWETO_FIELD(MultiTarget, m_dbg_f, Functor),
    TWETO_FIELD(MultiTarget, m_dmi_f, Functor),
    TWETO_FIELD(MultiInitiator, m_used_sockets, Table),
    TWETO_FIELD(MultiInitiator, m_binders, Binders),
    TWETO_FIELD(MultiInitiator, m_nb_f, Functor),
    TWETO_FIELD(MultiInitiator, m_dmi_f, Functor),
};

// `src/constants.rs` reads a functor as these four words.
using Functor = tlm_utils::b_transport_functor<Types>;
static_assert(sizeof(Functor) == 32 && offsetof(Functor, m_fn) == 0 &&
              offsetof(Functor, m_mod) == 16 && offsetof(Functor, m_mem_fn) == 24);
#pragma clang diagnostic pop

Field socket_field(std::size_t index) {
    return index < std::size(socket_fields) ? socket_fields[index] : Field{};
}

} // namespace
} // namespace tweto
