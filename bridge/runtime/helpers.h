// Bodies for the hot functions that live out of line in libsystemc and libstdc++. They reach the
// optimiser as this object's bitcode. `tests/helpers/` compares each with the real function.
#pragma once
#include "helpers/allocation.h"
#include "helpers/big_arithmetic.h"
#include "helpers/big_integers.h"
#include "helpers/casts.h"
#include "helpers/messages.h"
#include "helpers/payload.h"
#include "helpers/random.h"
#include "helpers/reports.h"
#include "helpers/time.h"
#include "helpers/tree.h"
#include "helpers/vectors.h"

namespace tweto {
namespace {

Helper library_helper(std::size_t index) {
    using Get = Extension* (Payload::*)(unsigned) const;
    using Set = Extension* (Payload::*)(unsigned, Extension*);
    using Clear = void (Payload::*)(unsigned);
    using Step = TreeNode* (*)(TreeNode*);
    using ConstStep = const TreeNode* (*)(const TreeNode*);
    using Report = void (*)(sc_severity, const char*, const char*, const char*, int);
    using ReportAt = void (*)(sc_severity, const char*, const char*, int, const char*, int);
    const Get get = &Payload::get_extension;
    const Set set = &Payload::set_extension;
    const Clear clear = &Payload::clear_extension;
    const Helper helpers[] = {
        helper(&real::construct_time, &construct_time),
        helper(&real::construct_time_in, &construct_time_in),
        helper(&sc_time::from_value, &time_from_value),
        helper(&sc_time::to_seconds, &to_seconds),
        helper(&sc_time_stamp, &time_stamp),
        helper(&tlm::tlm_global_quantum::instance, &global_quantum),
        helper(&tlm::tlm_global_quantum::compute_local_quantum, &local_quantum),
        helper(static_cast<Step>(&std::_Rb_tree_increment), &next_node),
        helper(static_cast<ConstStep>(&std::_Rb_tree_increment), &next_node),
        helper(static_cast<Step>(&std::_Rb_tree_decrement), &previous_node),
        helper(static_cast<ConstStep>(&std::_Rb_tree_decrement), &previous_node),
        helper(&real::write_text, &write_text, Role::WhereHot),
        helper(&real::write_int, &write_number<int, real::write_int>, Role::WhereHot),
        helper(&real::write_long, &write_number<long, real::write_long>, Role::WhereHot),
        helper(&real::write_unsigned, &write_number<unsigned long, real::write_unsigned>,
               Role::WhereHot),
        helper(&real::write_char, &write_char, Role::WhereHot),
        helper(&put_text, &put_text, Role::WhereHot),
        helper(&put_number, &put_number, Role::WhereHot),
        helper(&put_char, &put_char, Role::WhereHot),
        helper(&send_text, &send_text, Role::Native),
        helper(&send_character, &send_character, Role::Native),
        helper(static_cast<Report>(&Reports::report), &report_plainly, Role::LastResort),
        helper(static_cast<ReportAt>(&Reports::report), &report_at, Role::LastResort),
        helper(&Stream::init, &set_up_stream, Role::WhereHot),
        helper(&real::construct_output_text, &construct_stream<std::ostringstream>, Role::WhereHot),
        helper(&real::construct_text, &construct_stream<std::stringstream>, Role::WhereHot),
        helper(&sc_time_tuple::to_string, &text_of_time, Role::WhereHot),
        helper(&sc_time::print, &print_time, Role::WhereHot),
        helper(&real::cast, &cast_from_memory, Role::LastResort),
        helper(generator ? &rand : nullptr, &next_random<int>),
        helper(generator ? &random : nullptr, &next_random<long>),
        helper(get, &get_extension),
        helper(set, &set_extension),
        helper(clear, &clear_extension),
        helper(&real::allocate, &allocate, Role::LastResort),
        helper(&real::allocate_array, &allocate, Role::LastResort),
        helper(&real::construct, &deferred_construct, Role::DeferredConstructor),
        helper(&real::construct_base, &deferred_construct, Role::DeferredConstructor),
        helper(&real::construct_managed, &deferred_construct_managed, Role::DeferredConstructor),
        helper(&real::destroy, &deferred_destroy, Role::DeferredDestructor),
        helper(&real::destroy_base, &deferred_destroy, Role::DeferredDestructor),
        helper(get, &deferred_get, Role::DeferredAccessor),
        helper(set, &deferred_set, Role::DeferredAccessor),
        helper(clear, &deferred_clear, Role::DeferredAccessor),
    };
    const Helper chosen = listed(helpers, index);
    bool is_deferred =
        chosen.role >= Role::DeferredConstructor && chosen.role <= Role::DeferredAccessor;
    bool allocates = is_deferred || chosen.body == address_of(&allocate);
    return !allocates || allocations_are_private() ? chosen : Helper{};
}

} // namespace
} // namespace tweto
