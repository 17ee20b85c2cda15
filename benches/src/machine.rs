//! Describes the machine that the figures come from.

pub(crate) fn cpu_model() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    // Arm kernels print no model name.
    model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).to_owned()
}
