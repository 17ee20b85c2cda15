//! What becomes of each option that GCC has and clang lacks, ignores or spells in another way.
//!
//! An option that is in no table goes to clang. If clang then fails, GCC gets the file.

use crate::arguments::is_among;

#[derive(Debug, PartialEq)]
pub(super) enum Treatment {
    Keep,
    Drop,
    Replace(Vec<String>),
    /// With what the option does that clang cannot.
    NeedsGcc(&'static str),
}

/// clang honours these, although a pattern below matches them.
const KEPT: &str = "-ftree-vectorize -fno-tree-vectorize -ftree-slp-vectorize \
    -fno-tree-slp-vectorize -ffixed-point -fno-fixed-point -flto=thin -flto=full";

/// These ask for what clang does anyway, although a pattern of `GCC_ONLY` matches them.
const USUAL: &str = "-fabi-version=0 -fabi-compat-version=0 -fvtable-verify=none \
    -fexec-charset=UTF-8 -fexec-charset=utf-8 -finput-charset=UTF-8 -finput-charset=utf-8 \
    -fwide-exec-charset=UTF-32LE";

/// These change what a program means or what its object holds.
const GCC_ONLY: [(&str, &str); 11] = [
    ("-fsingle-precision-constant", "changes the type of floating-point constants"),
    ("-fsignaling-nans", "keeps the traps of signalling NaNs"),
    ("-fnon-call-exceptions", "lets a faulting instruction throw"),
    ("-funsigned-bitfields -fno-signed-bitfields", "makes plain bit-fields unsigned"),
    ("-fexec-charset=* -finput-charset=* -fwide-exec-charset=*", "converts between character sets"),
    (
        "-fabi-version=* -fabi-compat-version=* -fpcc-struct-return -fno-reg-struct-return \
         -fleading-underscore -fno-weak -fcall-saved-* -fcall-used-* -ffixed-*",
        "changes the ABI",
    ),
    (
        "-fgnu-tm -fopenacc -fmodules-ts -fmodule-mapper=* -fcond-mismatch -fno-for-scope \
         -fno-new-inheriting-ctors -fno-new-ttp-matching -fno-extended-identifiers",
        "selects a dialect of GCC's own",
    ),
    ("-fpreprocessed", "leaves macros unexpanded"),
    ("-fkeep-inline-functions", "defines inline functions that the file does not use"),
    (
        "-fharden-* -fstack-limit-* -fstack-protector-explicit -fvtable-verify=* -flive-patching* \
         -fsanitize-sections=* -fasan-shadow-offset=* -finstrument-functions-exclude-* \
         -fprofile-info-section*",
        "instruments code in GCC's own way",
    ),
    ("-fhelp -fhelp=* -ftarget-help -fself-test=*", "asks about GCC itself"),
];

/// A `*` in the replacement stands for what the one in the pattern matched.
const RESPELT: [(&str, &str); 9] = [
    ("-flto=*", "-flto"),
    ("-fmax-errors=*", "-ferror-limit=*"),
    ("-fwrapv-pointer", "-fno-strict-overflow"),
    ("-fstack-check -fstack-check=generic -fstack-check=specific", "-fstack-clash-protection"),
    ("-fno-cf-protection", "-fcf-protection=none"),
    ("-fno-freestanding", "-fhosted"),
    ("-fdiagnostics-plain-output", "-fno-caret-diagnostics -fno-color-diagnostics"),
    ("-fno-diagnostics-show-caret", "-fno-caret-diagnostics"),
    ("-gstabs* -gxcoff* -gcoff* -gvms*", "-g"),
];

/// The next four lists leave out `-f` and `-fno-`. Neither form can change a correct program.
const OPTIMISATIONS: &str = "aggressive-loop-optimizations align-jumps* align-labels* align-loops \
    allocation-dce allow-store-data-races auto-inc-dec auto-profile bit-tests branch-* caller-saves \
    code-hoisting combine-stack-adjustments compare-elim conserve-stack cprop-registers \
    crossjumping cse-* dce declone-ctor-dtor defer-pop delayed-branch delete-dead-exceptions \
    devirtualize* dse early-inlining expensive-optimizations float-store fold-simple-inlines \
    forward-propagate fp-int-builtin-inexact function-cse gcse* graphite* guess-branch-probability \
    hoist-adjacent-loads if-conversion* indirect-inlining inline-atomics \
    inline-functions-called-once inline-limit* inline-small-functions inline-stringops* ipa-* ira-* \
    isolate-erroneous-paths-* ivopts keep-gc-roots-live keep-static-functions lifetime-dse* \
    limit-function-alignment live-range-shrinkage loop-* lra-remat lto-compression-level=* \
    lto-odr-type-merging lto-partition=* merge-constants modulo-sched* move-loop-* nothrow-opt \
    optimize-register-move optimize-strlen partial-inlining peel-loops peephole* \
    predictive-commoning prefetch-loop-arrays printf-return-value profile-correction \
    profile-partial-training profile-reorder-functions profile-reproducible=* profile-values ree \
    regmove rename-registers reorder-* rerun-* reschedule-modulo-scheduled-loops sched-* sched2-* \
    schedule-* section-anchors sel-sched-* selective-scheduling* shrink-wrap* simd-cost-model=* \
    split-ivs-in-unroller split-loops split-paths split-wide-types* ssa-* stack-reuse=* stdarg-opt \
    store-merging strict-volatile-bitfields sync-libcalls thread-jumps toplevel-reorder tracer \
    trampolines tree-* unconstrained-commons unit-at-a-time unroll-all-loops \
    unroll-completely-grow-size unsafe-loop-optimizations unswitch-loops use-linker-plugin \
    variable-expansion-in-unroller vect-cost-model* version-loops-for-strides vpt web whole-program";

const MESSAGES_AND_DUMPS: &str = "ada-spec-parent=* analyzer* callgraph-info* \
    canonical-system-headers checking* compare-debug* concepts-diagnostics-depth=* dbg-cnt* \
    debug-cpp diagnostics-column-* diagnostics-escape-format=* diagnostics-format=text \
    diagnostics-format=json diagnostics-generate-patch diagnostics-minimum-margin-width=* \
    diagnostics-path-format=* diagnostics-show-caret diagnostics-show-cwe diagnostics-show-labels \
    diagnostics-show-path-depths diagnostics-urls=* disable-ipa-* disable-rtl-* disable-tree-* \
    dump-* emit-class-debug-always emit-struct-debug-* enable-ipa-* enable-rtl-* enable-tree-* \
    gnat-encodings=* inhibit-size-directive lang-info-* large-source-files lto-report* mem-report* \
    merge-debug-strings opt-info* pch-deps post-ipa-mem-report pre-ipa-mem-report pretty-templates \
    profile-abs-path profile-note=* profile-prefix-* profile-report random-seed report-bug stats \
    time-report-details track-macro-expansion* var-tracking* version vtv-* working-directory";

/// Each accepts more programs, or promises something. A file that needs one fails under clang.
const PERMISSIONS: &str = "building-libgcc concepts concepts-ts constexpr-cache-depth=* \
    constexpr-fp-except constexpr-loop-limit=* constexpr-ops-limit=* coroutines enforce-eh-specs \
    ext-numeric-literals extern-tls-init gnu-unique implicit-constexpr implicit-inline-templates \
    implicit-templates implement-inlines max-include-depth=* module-implicit-inline module-lazy \
    module-only module-version-ignore nonansi-builtins offload-abi=* offload-options=* openacc-dim=* \
    permitted-flt-eval-methods=* strong-eval-order* use-cxa-get-exception-ptr";

/// GCC itself ignores these.
const OBSOLETE: &str = "all-virtual alt-external-templates argument-alias argument-noalias* \
    btr-bb-exclusive check-data-deps check-pointer-bounds chkp-* cilkplus conserve-space \
    deduce-init-list default-inline eliminate-dwarf2-dups enum-int-equiv external-templates \
    force-addr friend-injection guiding-decls handle-exceptions honor-std huge-objects labels-ok \
    mudflap* name-mangling-version-* new-abi nonnull-objects optional-diags repo \
    require-return-statement see squangle strength-reduce strict-prototype this-is-variable \
    vtable-gc vtable-thunks xref zee";

/// Whole options. Most of the `-f` ones only take back their opposite.
const OTHERS: &str = "-fcf-protection=check -felide-type -fno-diagnostics-parseable-fixits \
    -fno-diagnostics-show-option -fno-diagnostics-show-template-tree \
    -fno-instrument-functions -fno-pch-preprocess \
    -fno-stack-limit -fstack-limit -fstack-check=no -fno-stack-protector-* -fno-stack-usage \
    -fno-syntax-only -fno-time-report -fno-trapv -fno-visibility-ms-compat -fno-wrapv-pointer \
    --param --param=* -aux-info -aux-info=* -dumpbase -dumpbase-ext -pass-exit-codes \
    -static-libasan -static-liblsan -static-libtsan -static-libubsan \
    -gas-loc* -gno-as-loc* -gbtf -gctf* -gdescribe-dies -ginline-points -gno-inline-points \
    -ginternal-reset-location-views -gno-internal-reset-location-views -gstatement-frontiers \
    -gno-statement-frontiers -gtoggle -gvariable-location-views* -gno-variable-location-views \
    -m8bit-idiv -maccumulate-outgoing-args -mno-accumulate-outgoing-args -malign-data=* \
    -malign-stringops -mno-align-stringops -mavx256-split-unaligned-* -mno-avx256-split-unaligned-* \
    -mbranch-cost=* -mcld -mfancy-math-387 -mieee-fp -minline-all-stringops \
    -minline-stringops-dynamically -mmemcpy-strategy=* -mmemset-strategy=* -mmove-max=* \
    -mprefer-avx128 -mpush-args -mno-push-args -mstore-max=* -mstringop-strategy=* -mstv -mno-stv \
    -mtune-ctrl=*";

/// How the options of `-Wa,` start that clang's own assembler takes.
const FOR_ANY_ASSEMBLER: &str = "--noexecstack --fatal-warnings --no-warn -W --version -I* -g* \
    --gdwarf* --defsym -defsym --compress-debug-sections* --nocompress-debug-sections \
    -mrelax-relocations=* -msse2avx -mbig-obj --crel --no-crel --allow-experimental-crel";

pub(super) fn treatment(option: &str) -> Treatment {
    let replace = |words: &str| Treatment::Replace(words.split(' ').map(Into::into).collect());
    if is_among(KEPT, option) {
        return Treatment::Keep;
    }
    if let Some(effect) = gcc_only(option) {
        return Treatment::NeedsGcc(effect);
    }
    if let Some((_, words)) = RESPELT.iter().find(|(patterns, _)| is_among(patterns, option)) {
        return replace(&words.replace('*', option.split_once('=').unwrap_or_default().1));
    }
    if needs_gnu_as(option) {
        return Treatment::Replace(vec!["-fno-integrated-as".into(), option.into()]);
    }
    let name = option.strip_prefix("-fno-").or(option.strip_prefix("-f")).unwrap_or_default();
    let lists = [OPTIMISATIONS, MESSAGES_AND_DUMPS, PERMISSIONS, OBSOLETE];
    let is_harmless = lists.iter().any(|list| is_among(list, name))
        || [USUAL, OTHERS].iter().any(|list| is_among(list, option))
        || opposite(option).is_some_and(|opposite| gcc_only(&opposite).is_some())
        || lacks_clangs_profile(option);
    if is_harmless { Treatment::Drop } else { Treatment::Keep }
}

/// `-fno-x` for `-fx`, and the reverse.
pub(super) fn opposite(option: &str) -> Option<String> {
    let name = option.strip_prefix("-f")?;
    Some(name.strip_prefix("no-").map_or(format!("-fno-{name}"), |name| format!("-f{name}")))
}

fn gcc_only(option: &str) -> Option<&'static str> {
    let found = GCC_ONLY.iter().find(|(patterns, _)| is_among(patterns, option));
    found.filter(|_| !is_among(USUAL, option)).map(|&(_, effect)| effect)
}

/// As for a listing, which only GNU as writes.
fn needs_gnu_as(option: &str) -> bool {
    let mut pieces = option.strip_prefix("-Wa,").unwrap_or_default().split(',');
    pieces.any(|piece| piece.starts_with('-') && !is_among(FOR_ANY_ASSEMBLER, piece))
}

/// GCC's profiles are `.gcda` files, which clang cannot read.
fn lacks_clangs_profile(option: &str) -> bool {
    let place = match option {
        "-fprofile-use" => ".",
        _ => option.strip_prefix("-fprofile-use=").unwrap_or_default(),
    };
    let folder = std::path::Path::new(place);
    place.ends_with(".gcda") || folder.is_dir() && !folder.join("default.profdata").exists()
}
