//! The optimiser's end of the socket that the plugin passes as standard input.

use anyhow::{Result, ensure};
use std::cell::RefCell;
use std::collections::HashMap;
use std::os::fd::AsFd;
use std::process::ExitCode;
use tweto_protocol::manifest::Manifest;
use tweto_protocol::snapshot::Memory;
use tweto_protocol::wire::{Job, Message, Wire};
use tweto_protocol::{Address, Span};

const PAGE: u64 = 4096;
/// Specialisation and some of LLVM's passes recurse.
pub(crate) const STACK: usize = 256 << 20;

/// `adjust` sees each manifest before it is sent. Tests use it to take the checks away.
pub fn serve(adjust: fn(&mut Manifest)) -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().filter_or("TWETO_LOG", "off"));
    let argument = std::env::args().nth(1).unwrap_or_default();
    let Some(version) = argument.strip_prefix("--serve=").map(str::to_owned) else {
        eprintln!("tweto-optimizer is started by simulations; see `tweto --help`");
        return ExitCode::from(2);
    };
    // SAFETY: the call has no pointer. However the simulation ends, this process ends with it.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    let worker =
        std::thread::Builder::new().stack_size(STACK).spawn(move || answer(&version, adjust));
    match worker.map(|worker| worker.join()) {
        Ok(Ok(Ok(()))) => return ExitCode::SUCCESS,
        Ok(Ok(Err(error))) => eprintln!("{error:#}"),
        Ok(Err(_)) => {}
        Err(error) => eprintln!("cannot start a thread: {error}"),
    }
    ExitCode::FAILURE
}

fn answer(version: &str, adjust: fn(&mut Manifest)) -> Result<()> {
    let wire = Wire::new(std::io::stdin().as_fd().try_clone_to_owned()?.into(), None);
    let request = wire.receive_bytes()?;
    let work = || {
        ensure!(
            version == tweto_protocol::VERSION.to_string(),
            "the program was linked by another version of Tweto; rebuild it"
        );
        let job: Job = serde_json::from_slice(&request)?;
        job.background_limit.into_iter().for_each(crate::priority::stand_back);
        let (pages, is_running) = (Default::default(), job.background_limit.is_some());
        crate::job::run(&job, &RemoteMemory { wire: &wire, pages, is_running })
    };
    match work() {
        Ok((mut manifest, object)) => {
            manifest.peak_bytes = peak_bytes().unwrap_or(0);
            adjust(&mut manifest);
            wire.send(&Message::Done(Box::new(manifest)))?;
            Ok(wire.send_bytes(&object)?)
        }
        Err(error) => Ok(wire.send(&Message::Failed(format!("{error:#}")))?),
    }
}

fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

struct RemoteMemory<'w> {
    wire: &'w Wire,
    /// As elaboration left them, and live. Empty for a page that cannot be read.
    pages: [RefCell<HashMap<u64, Vec<u8>>>; 2],
    is_running: bool,
}

impl RemoteMemory<'_> {
    fn copy(&self, is_live: bool, address: Address, bytes: &mut [u8]) -> bool {
        let question = if is_live { Message::ReadLive } else { Message::Read };
        let fetch = |span| self.ask(&question(span), Wire::receive_bytes);
        let (page, start) = (address.0 / PAGE, (address.0 % PAGE) as usize);
        let mut pages = self.pages[usize::from(is_live)].borrow_mut();
        let fetched;
        let found = if start + bytes.len() <= PAGE as usize {
            let whole = || fetch(Span::new(Address(page * PAGE), PAGE));
            pages.entry(page).or_insert_with(whole).get(start..start + bytes.len())
        } else {
            fetched = fetch(Span::new(address, bytes.len() as u64));
            fetched.get(..bytes.len())
        };
        found.map(|found| bytes.copy_from_slice(found)).is_some()
    }

    /// With the simulation gone, there is no one left to work for.
    fn ask<T>(&self, question: &Message, receive: fn(&Wire) -> std::io::Result<T>) -> T {
        let answer = self.wire.send(question).and_then(|()| receive(self.wire));
        answer.unwrap_or_else(|_| std::process::exit(1))
    }
}

impl Memory for RemoteMemory<'_> {
    fn read(&self, address: Address, bytes: &mut [u8]) -> bool {
        self.copy(false, address, bytes)
    }

    fn read_live(&self, address: Address, bytes: &mut [u8]) -> bool {
        self.is_running && self.copy(true, address, bytes)
    }

    fn object(&self, address: Address) -> Option<Span> {
        self.objects(&[address]).pop()?
    }

    fn objects(&self, addresses: &[Address]) -> Vec<Option<Span>> {
        self.ask(&Message::Locate(addresses.into()), Wire::receive)
    }
}
