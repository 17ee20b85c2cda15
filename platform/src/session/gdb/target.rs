//! Does what gdb asks of the guest. Each core is one of its threads.

use super::description::{self, AnyCore, Register, Registers};
use crate::session::guest::{Guest, Orders, READ, WRITE, Watchpoint, show_time};
use crate::session::say;
use anyhow::{Result, ensure};
use gdbstub::common::{Signal, Tid};
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::multithread as threads;
use gdbstub::target::ext::base::single_register_access as single;
use gdbstub::target::ext::breakpoints::{self, WatchKind};
use gdbstub::target::ext::target_description_xml_override as xml;
use gdbstub::target::ext::{monitor_cmd, thread_extra_info};
use gdbstub::target::{Target, TargetError, TargetResult};
use std::collections::BTreeMap;
use std::rc::Rc;

pub const WATCH_KINDS: [(WatchKind, u8); 3] =
    [(WatchKind::Read, READ), (WatchKind::Write, WRITE), (WatchKind::ReadWrite, READ | WRITE)];

/// Breakpoints are only addresses that the cores look out for, so they work in ROM, and the guest
/// cannot see them.
#[derive(Clone, Default)]
struct Points {
    software: Vec<u64>,
    hardware: Vec<u64>,
    watched: Vec<Watchpoint>,
}

pub struct Cores {
    pub guest: Rc<Guest>,
    /// Those that gdb sees.
    cores: Vec<usize>,
    description: String,
    register_bytes: usize,
    points: Points,
    /// As they were when all cores last ran. gdb takes one out while a core steps past it.
    common_points: Points,
    /// The cores that gdb named when it resumed, and whether each steps.
    named: BTreeMap<usize, bool>,
    /// Whether it resumed only those.
    is_locked: bool,
    /// After Ctrl-C, until a core has stopped.
    pub is_interrupting: bool,
    /// Whether gdb has done something that could wake a guest that sleeps.
    pub has_intervened: bool,
}

pub fn thread_of(core: usize) -> Tid {
    Tid::MIN.saturating_add(core)
}

fn fatal<T>(result: Result<T>) -> TargetResult<T, Cores> {
    result.map_err(TargetError::Fatal)
}

fn require(condition: bool) -> TargetResult<(), Cores> {
    condition.then_some(()).ok_or(TargetError::NonFatal)
}

fn copy_some(from: &[u8], to: &mut [u8]) -> usize {
    let count = from.len().min(to.len());
    to[..count].copy_from_slice(&from[..count]);
    count
}

fn remove_one<T: PartialEq>(points: &mut Vec<T>, point: T) -> bool {
    points.iter().position(|other| *other == point).map(|index| points.remove(index)).is_some()
}

fn watchpoint(address: u64, length: u64, kind: WatchKind) -> Watchpoint {
    let kinds = WATCH_KINDS.iter().find(|(own, _)| *own == kind).map_or(0, |(_, kinds)| *kinds);
    Watchpoint { address, length, kinds }
}

impl Cores {
    pub fn new(guest: Rc<Guest>) -> Result<Cores> {
        ensure!(!guest.cores.is_empty(), "--gdb: the platform has no core that gdb can debug");
        let (first, mut cores) = (guest.layout(0)?, Vec::new());
        for (index, core) in guest.cores.iter().enumerate() {
            if guest.layout(index)? == first {
                cores.push(index);
            } else {
                let (name, first) = (&core.name, &guest.cores[0].name);
                say(&format!(
                    "tweto: gdb does not see {name}, whose registers are not those of {first}\n"
                ));
            }
        }
        Ok(Cores {
            cores,
            description: description::xml(first),
            register_bytes: first.bits / 8,
            guest,
            points: Points::default(),
            common_points: Points::default(),
            named: BTreeMap::new(),
            is_locked: false,
            is_interrupting: false,
            has_intervened: true,
        })
    }

    fn core(&self, thread: Tid) -> TargetResult<usize, Self> {
        Some(thread.get() - 1).filter(|core| self.cores.contains(core)).ok_or(TargetError::NonFatal)
    }

    /// `preferred` if gdb takes it to be running, or else a core that it does.
    pub fn running_core(&self, preferred: usize) -> usize {
        let is_running = |core: &usize| !self.is_locked || self.named.contains_key(core);
        let mut running = self.cores.iter().copied().filter(is_running);
        running.clone().find(|&core| core == preferred).or(running.next()).unwrap_or(0)
    }

    pub fn is_software_breakpoint(&self, core: usize) -> Result<bool> {
        let pc = self.guest.layout(core)?.value_of("pc", &self.guest.registers(core)?);
        Ok(!pc.is_some_and(|pc| self.points.hardware.contains(&pc)))
    }

    /// Tells each core when to stop.
    ///
    /// gdb steps one core past a breakpoint while it takes the others to stand still. To hold them
    /// would change the course of the simulation, so they run on, and only wait where they would stop.
    pub fn arm(&self) {
        let is_step = self.named.values().any(|&is_step| is_step);
        for &core in &self.cores {
            let is_muted = self.is_locked && !self.named.contains_key(&core);
            let sets = [Some(&self.points), is_muted.then_some(&self.common_points)];
            let sets = sets.iter().flatten();
            let orders = Orders {
                is_stepping: self.named.get(&core) == Some(&true)
                    || self.is_interrupting && !is_muted,
                is_held: is_muted && !is_step,
                is_muted,
                breakpoints: sets
                    .clone()
                    .flat_map(|it| it.software.iter().chain(&it.hardware))
                    .copied()
                    .collect(),
                watchpoints: sets.flat_map(|it| &it.watched).copied().collect(),
            };
            self.guest.arm(core, &orders);
        }
    }

    /// Lets the cores run as if there had been no gdb.
    pub fn release(&mut self) {
        (self.points, self.common_points) = Default::default();
        (self.named, self.is_locked, self.is_interrupting) = Default::default();
        self.arm();
    }

    fn set_register(&mut self, core: usize, number: usize, bytes: &[u8]) -> TargetResult<(), Self> {
        let mut value = [0; 8];
        copy_some(bytes, &mut value);
        self.has_intervened = true;
        require(fatal(self.guest.set_register(core, number, u64::from_le_bytes(value)))?)
    }
}

impl Target for Cores {
    type Arch = AnyCore;
    type Error = anyhow::Error;

    fn base_ops(&mut self) -> BaseOps<'_, AnyCore, anyhow::Error> {
        BaseOps::MultiThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<breakpoints::BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<monitor_cmd::MonitorCmdOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<xml::TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }
}

impl threads::MultiThreadBase for Cores {
    fn read_registers(&mut self, registers: &mut Registers, thread: Tid) -> TargetResult<(), Self> {
        let core = self.core(thread)?;
        let values = fatal(self.guest.registers(core))?;
        registers.pc = fatal(self.guest.layout(core))?.value_of("pc", &values).unwrap_or(0);
        let bytes = |value: &u64| value.to_le_bytes().into_iter().take(self.register_bytes);
        registers.bytes = values.iter().flat_map(bytes).collect();
        Ok(())
    }

    /// Only those that differ, since some cannot be written.
    fn write_registers(&mut self, registers: &Registers, thread: Tid) -> TargetResult<(), Self> {
        let mut old = Registers::default();
        self.read_registers(&mut old, thread)?;
        let pairs =
            registers.bytes.chunks(self.register_bytes).zip(old.bytes.chunks(self.register_bytes));
        for (number, (new, _)) in pairs.enumerate().filter(|(_, (new, old))| new != old) {
            self.set_register(self.core(thread)?, number, new)?;
        }
        Ok(())
    }

    fn read_addrs(
        &mut self,
        address: u64,
        data: &mut [u8],
        thread: Tid,
    ) -> TargetResult<usize, Self> {
        let bytes = fatal(self.guest.read(self.core(thread)?, address, data.len()))?;
        require(!bytes.is_empty())?;
        Ok(copy_some(&bytes, data))
    }

    fn write_addrs(&mut self, address: u64, data: &[u8], thread: Tid) -> TargetResult<(), Self> {
        require(fatal(self.guest.write(self.core(thread)?, address, data))?)
    }

    fn list_active_threads(&mut self, add: &mut dyn FnMut(Tid)) -> Result<()> {
        self.cores.iter().copied().map(thread_of).for_each(add);
        Ok(())
    }

    fn support_single_register_access(
        &mut self,
    ) -> Option<single::SingleRegisterAccessOps<'_, Tid, Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<threads::MultiThreadResumeOps<'_, Self>> {
        Some(self)
    }

    fn support_thread_extra_info(
        &mut self,
    ) -> Option<thread_extra_info::ThreadExtraInfoOps<'_, Self>> {
        Some(self)
    }
}

impl single::SingleRegisterAccess<Tid> for Cores {
    fn read_register(
        &mut self,
        thread: Tid,
        Register(number): Register,
        bytes: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let values = fatal(self.guest.registers(self.core(thread)?))?;
        let value = values.get(number).ok_or(TargetError::NonFatal)?;
        Ok(copy_some(&value.to_le_bytes()[..self.register_bytes], bytes))
    }

    fn write_register(
        &mut self,
        thread: Tid,
        Register(number): Register,
        bytes: &[u8],
    ) -> TargetResult<(), Self> {
        let core = self.core(thread)?;
        require(number < fatal(self.guest.layout(core))?.names().count())?;
        self.set_register(core, number, bytes)
    }
}

// A guest has no signals, so one that gdb passes on is dropped.
impl threads::MultiThreadResume for Cores {
    fn resume(&mut self) -> Result<()> {
        if !self.is_locked {
            self.common_points = self.points.clone();
        }
        self.arm();
        Ok(())
    }

    fn clear_resume_actions(&mut self) -> Result<()> {
        self.has_intervened |= self.is_locked;
        (self.named, self.is_locked) = Default::default();
        Ok(())
    }

    fn set_resume_action_continue(&mut self, thread: Tid, _: Option<Signal>) -> Result<()> {
        self.named.entry(thread.get() - 1).or_insert(false);
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<threads::MultiThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_scheduler_locking(
        &mut self,
    ) -> Option<threads::MultiThreadSchedulerLockingOps<'_, Self>> {
        Some(self)
    }
}

impl threads::MultiThreadSingleStep for Cores {
    fn set_resume_action_step(&mut self, thread: Tid, _: Option<Signal>) -> Result<()> {
        self.named.insert(thread.get() - 1, true);
        Ok(())
    }
}

impl threads::MultiThreadSchedulerLocking for Cores {
    fn set_resume_action_scheduler_lock(&mut self) -> Result<()> {
        self.is_locked = true;
        Ok(())
    }
}

impl breakpoints::Breakpoints for Cores {
    fn support_sw_breakpoint(&mut self) -> Option<breakpoints::SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<breakpoints::HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<breakpoints::HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl breakpoints::SwBreakpoint for Cores {
    fn add_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.points.software.push(address);
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(remove_one(&mut self.points.software, address))
    }
}

impl breakpoints::HwBreakpoint for Cores {
    fn add_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        self.points.hardware.push(address);
        Ok(true)
    }

    fn remove_hw_breakpoint(&mut self, address: u64, _: usize) -> TargetResult<bool, Self> {
        Ok(remove_one(&mut self.points.hardware, address))
    }
}

impl breakpoints::HwWatchpoint for Cores {
    fn add_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.points.watched.push(watchpoint(address, length, kind));
        Ok(true)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u64,
        length: u64,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        Ok(remove_one(&mut self.points.watched, watchpoint(address, length, kind)))
    }
}

impl thread_extra_info::ThreadExtraInfo for Cores {
    fn thread_extra_info(&self, thread: Tid, text: &mut [u8]) -> Result<usize> {
        let core = self.guest.cores.get(thread.get() - 1);
        Ok(core.map_or(0, |core| copy_some(core.name.as_bytes(), text)))
    }
}

impl xml::TargetDescriptionXmlOverride for Cores {
    fn target_description_xml(
        &self,
        _: &[u8],
        offset: u64,
        length: usize,
        text: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let rest = self.description.as_bytes().get(offset as usize..).unwrap_or_default();
        Ok(copy_some(&rest[..length.min(rest.len())], text))
    }
}

impl monitor_cmd::MonitorCmd for Cores {
    fn handle_monitor_cmd(
        &mut self,
        command: &[u8],
        mut output: monitor_cmd::ConsoleOutput,
    ) -> Result<()> {
        if command.trim_ascii() != b"time" {
            output.write_raw(
                b"The only command is `monitor time`, for each core's simulated time.\n",
            );
            return Ok(());
        }
        for &core in &self.cores {
            let (name, time) = (&self.guest.cores[core].name, show_time(self.guest.time(core)?));
            output.write_raw(format!("{name} is at {time}\n").as_bytes());
        }
        Ok(())
    }
}
