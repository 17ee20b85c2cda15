//! Random instantiations of the class templates in `random-platform/`.

use fastrand::Rng;

const INPUTS: &[&str] = &[
    "SimpleInput",
    "TaggedInput",
    "PassthroughInput",
    "TaggedPassthroughInput",
    "MultiInput",
    "PlainInput",
];
const SINGLE_OUTPUTS: &[&str] = &["SimpleOutput", "TaggedOutput", "PlainOutput"];
const OUTPUTS: &[&str] = &["SimpleOutput", "TaggedOutput", "PlainOutput", "MultiOutput"];
const DECODERS: &[&str] = &["ArrayDecoder", "VectorDecoder", "MapDecoder", "ListDecoder"];
const TARGETS: &[&str] = &["Memory", "RegisterFile", "SlowMemory", "FaultyMemory"];
const THREAD_INITIATORS: &[&str] = &["ThreadInitiator", "SpawningInitiator"];
const PAYLOADS: &[&str] = &["StackPayload", "StackPayload", "MemberPayload", "PooledPayload"];
const EXTENSIONS: &[&str] = &["NoExtension", "NoExtension", "LentExtension", "OwnedExtension"];
const TIMINGS: &[&str] = &["WaitEachTime", "WaitInBatches<64>", "KeepQuantum"];
const REMAP_PERIODS: &[&str] = &["0", "0", "0", "0", "0", "0", "211", "2999"];

pub(super) fn target(rng: &mut Rng) -> String {
    instantiate(rng, TARGETS, &[INPUTS])
}

pub(super) fn router(rng: &mut Rng) -> String {
    instantiate(rng, &["Router"], &[INPUTS, OUTPUTS, DECODERS, REMAP_PERIODS])
}

/// A router that can be bound to a socket of its parent, which a multi-socket cannot.
pub(super) fn cluster_router(rng: &mut Rng) -> String {
    instantiate(rng, &["Router"], &[INPUTS, SINGLE_OUTPUTS, DECODERS, REMAP_PERIODS])
}

pub(super) fn thread_initiator(rng: &mut Rng) -> String {
    instantiate(rng, THREAD_INITIATORS, &[OUTPUTS, PAYLOADS, EXTENSIONS, TIMINGS])
}

/// A router that never changes its own map.
pub(super) fn quiet_router(rng: &mut Rng) -> String {
    instantiate(rng, &["Router"], &[INPUTS, OUTPUTS, DECODERS, &["0"]])
}

/// A target that neither waits nor changes its own settings.
pub(super) fn quiet_target(rng: &mut Rng) -> String {
    instantiate(rng, &["Memory"], &[INPUTS])
}

/// An initiator that allocates nothing and seldom waits.
pub(super) fn quiet_initiator(rng: &mut Rng) -> String {
    let payloads = &["StackPayload", "MemberPayload"];
    let parameters = [OUTPUTS, payloads, &["NoExtension"], &["WaitInBatches<512>"]];
    instantiate(rng, &["ThreadInitiator"], &parameters)
}

pub(super) fn method_initiator(rng: &mut Rng) -> String {
    instantiate(rng, &["MethodInitiator"], &[OUTPUTS, PAYLOADS, EXTENSIONS])
}

pub(super) fn pick<'a, T>(rng: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.usize(..choices.len())]
}

fn instantiate(rng: &mut Rng, templates: &[&str], parameters: &[&[&str]]) -> String {
    let arguments: Vec<&str> = parameters.iter().map(|choices| *pick(rng, choices)).collect();
    format!("{}<{}>", pick(rng, templates), arguments.join(", "))
}
