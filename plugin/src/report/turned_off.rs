//! Lists the optimisations that the way in which the program was built rules out.

use crate::snapshot::images::Program;
use crate::snapshot::usage;
use tweto_bridge::Elaboration;
use tweto_protocol::report::TurnedOff;
use tweto_protocol::snapshot::Role;

pub(crate) fn list(elaboration: &Elaboration, program: &Program) -> Vec<TurnedOff> {
    let lacks = |role| elaboration.design.helpers.iter().all(|helper| helper.role != role);
    let is_instrumented = lacks(Role::Equivalent);
    let causes = [
        (
            is_instrumented,
            "inlining of sc_time and payloads",
            "a sanitizer or coverage instruments the code",
        ),
        (
            !is_instrumented && lacks(Role::DeferredConstructor),
            "payloads without allocation",
            "the program replaces operator new or malloc, which would see the difference",
        ),
        (
            usage::of_malloc().heap_bytes == 0,
            "telling the heap's blocks apart",
            "the allocator is not glibc's",
        ),
        (
            !elaboration.sees_all_protection(),
            "direct checks of watched words",
            "mmap, munmap or mprotect is defined before Tweto's",
        ),
    ];
    let item = |optimization, reason: &str| TurnedOff { optimization, reason: reason.into() };
    let general = causes.into_iter().filter(|&(applies, ..)| applies);
    let general = general.map(|(_, optimization, reason)| item(optimization.into(), reason));
    let files = program.files_from_gcc.iter().map(|file| {
        item(
            format!("specialising {file}"),
            "clang could not compile it, so it is GCC's native code",
        )
    });
    general.chain(files).collect()
}
