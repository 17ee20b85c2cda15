//! Drives Debian's `gdb-multiarch` against a running guest.

use crate::desk::{Desk, at_desk, ends, mentions};
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, ChildStderr, Stdio};
use std::time::Duration;
use tweto_tests::fixture;

/// Makes gdb send its Ctrl-C once the next command has resumed the guest.
const CTRL_C: &str = "python gdb.post_event(lambda: gdb.execute('interrupt'))";

/// A `tweto run --gdb`.
struct Server<'d> {
    desk: &'d Desk,
    child: Child,
    stderr: BufReader<ChildStderr>,
    messages: String,
    port: u16,
    firmware: String,
    mode: &'static str,
}

impl<'d> Server<'d> {
    fn start(desk: &'d Desk, platform: &str, mode: &'static str) -> Result<Server<'d>> {
        let run = desk.program(&format!("run {platform} --gdb 0")).env("TWETO", mode);
        let firmware = desk.firmware(platform)?;
        let mut child = run
            .command()
            .stdout(File::create(desk.folder.join("stdout"))?)
            .stderr(Stdio::piped())
            .spawn()?;
        let stderr = BufReader::new(child.stderr.take().context("no pipe")?);
        let mut server =
            Server { desk, child, stderr, messages: String::new(), port: 0, firmware, mode };
        server.await_waiting()?;
        Ok(server)
    }

    fn await_waiting(&mut self) -> Result<()> {
        loop {
            let mut line = String::new();
            if self.stderr.read_line(&mut line)? == 0 {
                bail!("tweto did not wait for gdb:\n{}", self.messages);
            }
            self.messages += &line;
            if let Some(port) = line.trim().strip_prefix("tweto: waiting for gdb on 127.0.0.1:") {
                self.port = port.parse()?;
                return Ok(());
            }
        }
    }

    /// Runs each command, whose text must then come next in gdb's output. Gives all the output.
    fn gdb(&self, steps: &[(&str, &str)]) -> Result<String> {
        let connect = format!("target remote 127.0.0.1:{}", self.port);
        let script = r#"exec gdb-multiarch -nx -batch -iex 'set debuginfod enabled off' "$@" 2>&1"#;
        let gdb = self.desk.command("sh", &["-c", script, "gdb", &self.firmware, "-ex", &connect]);
        let add = |gdb: tweto_tests::Program, (command, _): &(&str, &str)| {
            gdb.arg("-ex").arg("echo @@").arg("-ex").arg(command)
        };
        let output = steps.iter().fold(gdb, add).time_limit(Duration::from_secs(60)).run()?.stdout;
        let answers: Vec<_> = output.split("@@").skip(1).collect();
        ensure!(
            answers.len() == steps.len(),
            "gdb, from Debian's gdb-multiarch, stopped early:\n{output}"
        );
        for ((command, expected), answer) in steps.iter().zip(answers) {
            ensure!(answer.contains(expected), "`{command}` did not give {expected:?}:\n{output}");
        }
        Ok(output)
    }

    /// Waits for the run to end with `status`. Gives the guest's output, and then tweto's messages.
    fn finish(mut self, status: i32) -> Result<(String, String)> {
        self.stderr.read_to_string(&mut self.messages)?;
        ensure!(self.child.wait()?.code() == Some(status), "expected {status}:\n{}", self.messages);
        let report: serde_json::Value = serde_json::from_str(&self.desk.read("report.json")?)?;
        let processes = &report["processes"];
        ensure!(
            self.mode == "off" || processes["optimized"] == processes["total"],
            "{}",
            self.messages
        );
        Ok((self.desk.read("stdout")?, std::mem::take(&mut self.messages)))
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn write_platform(desk: &Desk) -> Result<()> {
    desk.write_variant("base.yaml", "dual-core", "firmware/debugged.c")?;
    desk.write("p.yaml", "include: base.yaml\ncomponents: {cpu: {image: {optimize: 0}}}\n")
}

/// The sessions share one cache, since optimising takes most of their time.
#[test]
fn every_feature_works_on_specialised_code() -> Result<()> {
    at_desk(|desk| {
        write_platform(desk)?;
        looking_changes_nothing(desk)?;
        changing_the_guest(desk)?;
        interrupting(desk)
    })
}

fn looking_changes_nothing(desk: &Desk) -> Result<()> {
    let alone = ends(&desk.program("run p.yaml"), 3, &[])?;
    let server = Server::start(desk, "p.yaml", "eager")?;
    server.gdb(&[
        ("info threads", "(cpu1)"),
        ("monitor time", "cpu0 is at 0 ns\ncpu1 is at 0 ns"),
        ("stepi", "slli t0, t0, 12"),
        ("thread apply 2 print $mhartid", "= 1"),
        ("print/x $misa", "0x40001104"),
        // Both harts pass this one.
        ("break visit", "debugged.c"),
        ("ignore 1 1000", ""),
        ("hbreak square", "Hardware assisted breakpoint"),
        ("continue", "Thread 1 hit Breakpoint 2, square (number=7)"),
        ("info breakpoints 1", "already hit 40 times"),
        ("backtrace", "in main ()"),
        ("next", "return result;"),
        ("finish", "Value returned is $3 = 49"),
        ("watch counter", "Hardware watchpoint"),
        ("continue", "Old value = 0\nNew value = 49"),
        ("delete", ""),
        ("rwatch counter", "Hardware read watchpoint"),
        ("continue", "Value = 49"),
        ("delete", ""),
        ("awatch copy", "Hardware access"),
        ("continue", "Old value = 0\nNew value = 49"),
        ("break *trap", ""),
        ("continue", "trap ()"),
        ("stepi", "trap_entry ()"),
        ("print $mcause", "= 11"),
        ("x/bx 0x10000005", "0x60"),
        ("x/wx 0x40000000", "Cannot access memory at address 0x40000000"),
        ("delete", ""),
        ("continue", "exited with code 03"),
    ])?;
    let (output, messages) = server.finish(3)?;
    ensure!(output == alone.stdout && output.starts_with("copy 49 at cycle "), "{output}{alone:?}");
    let ending =
        alone.stderr.lines().find(|line| line.contains("finished")).context("no ending")?;
    mentions(&messages, &[ending])
}

fn changing_the_guest(desk: &Desk) -> Result<()> {
    let other = desk.firmware("p.yaml --set cpu.image.defines.STATUS=5")?;
    let server = Server::start(desk, "p.yaml", "eager")?;
    server.gdb(&[
        (&format!("load {other}"), "Start address 0x80000000"),
        ("print status", "= 5"),
        // This access lets the other hart run while gdb has taken the breakpoint out.
        ("break *poke", ""),
        ("ignore 1 1000", ""),
        ("tbreak square", ""),
        ("continue", "square (number=7)"),
        ("info breakpoints 1", "already hit 40 times"),
        ("set var number = 9", ""),
        ("print square(12)", "= 144"),
        ("set $mscratch = 0x1234", ""),
        ("set $s11 = 77", ""),
        ("set $mhartid = 1", "Could not write register"),
        ("stepi", ""),
        ("print $mscratch + $s11", "= 4737"),
        ("detach", "detached"),
    ])?;
    mentions(&server.finish(5)?.0, &["copy 81 "])
}

fn interrupting(desk: &Desk) -> Result<()> {
    let server = Server::start(desk, "p.yaml", "eager")?;
    server.gdb(&[
        ("set var mode = 1", ""),
        ("tbreak spin", ""),
        ("continue", "spin ()"),
        (CTRL_C, ""),
        ("continue", "received signal SIGINT"),
        ("backtrace", "spin ()"),
        ("set var mode = 2", ""),
        ("continue", "received signal SIGSTOP"),
        // A new pc wakes the hart.
        ("set var mode = 3", ""),
        ("set $pc = $pc + 4", ""),
        ("continue", "received signal SIGABRT"),
        ("x/i $pc", "unimp"),
        ("continue", "exited with code 01"),
    ])?;
    mentions(&server.finish(1)?.1, &["stopped for gdb, as nothing is left", "cpu0 crashed"])
}

#[test]
fn a_core_that_gdb_locks_out_stands_still() -> Result<()> {
    at_desk(|desk| {
        write_platform(desk)?;
        let server = Server::start(desk, "p.yaml --set time=1ms", "off")?;
        server.gdb(&[
            ("set scheduler-locking on", ""),
            ("continue", "received signal SIGXCPU"),
            ("print visits", "{20, 0}"),
            ("kill", ""),
        ])?;
        server.finish(0).map(drop)
    })
}

#[test]
fn a_guest_that_sleeps_can_be_stopped_and_attached_to() -> Result<()> {
    at_desk(|desk| {
        write_platform(desk)?;
        // The clock gives the kernel something to do.
        let server = Server::start(desk, "p.yaml --set cpu.bind.external=system", "off")?;
        server.gdb(&[
            ("set var mode = 2", ""),
            ("tbreak spin", ""),
            ("continue", "spin ()"),
            (CTRL_C, ""),
            ("continue", "received signal SIGINT"),
            ("backtrace", "main ()"),
            ("detach", "detached"),
        ])?;
        server.gdb(&[("print mode", "= 2"), ("kill", "killed")])?;
        mentions(&server.finish(0)?.1, &["tweto: killed by gdb at "])
    })
}

#[test]
fn a_lost_connection_keeps_the_guest_and_a_busy_port_is_named() -> Result<()> {
    at_desk(|desk| {
        write_platform(desk)?;
        let taken = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = taken.local_addr()?.port();
        let cause = format!("cannot listen for gdb on 127.0.0.1:{port}: the port is in use");
        ends(&desk.program(&format!("run p.yaml --gdb {port}")), 2, &[&cause])?;

        let mut server = Server::start(desk, "p.yaml", "off")?;
        let listening = format!(" 0100007F:{:04X} 00000000:0000 0A ", server.port);
        ensure!(std::fs::read_to_string("/proc/net/tcp")?.contains(&listening), "not on 127.0.0.1");
        server.gdb(&[("break square", ""), ("continue", "square"), ("disconnect", "")])?;
        server.await_waiting()?;
        TcpStream::connect((Ipv4Addr::LOCALHOST, server.port))?.write_all(b"$not a packet#00")?;
        server.await_waiting()?;
        server.gdb(&[("backtrace", "square (number=7)"), ("disconnect", "")])?;
        server.await_waiting()?;
        // SAFETY: the process is this test's child.
        unsafe { libc::kill(server.child.id() as i32, libc::SIGINT) };
        mentions(
            &server.finish(130)?.1,
            &["lost the connection to gdb; the guest is stopped", "tweto: interrupted at "],
        )
    })
}

#[test]
fn a_users_own_core_is_debugged_traced_and_tested() -> Result<()> {
    at_desk(|desk| {
        let source = ".option norvc\n.globl _start\n_start: li a0, 5\nli t0, 0x400\nlater: sw a0, (t0)\nunimp\n";
        desk.write("a.S", source)?;
        desk.write(
            "p.yaml",
            format!(
                "version: 1\nsources: {:?}\ntest: {{steps: {{pattern: '^a0 is \\d$'}}}}\ncomponents:\n  \
                 cpu: {{model: tiny_core, image: {{sources: a.S, address: 0x100}}, bind: {{bus: ram}}}}\n  \
                 ram: {{model: word_memory, size: 4KiB}}\n",
                fixture("platform-model/tiny_core.cpp")
            ),
        )?;
        let server = Server::start(desk, "p.yaml", "eager")?;
        server.gdb(&[
            ("stepi", "li t0"),
            ("print $a0", "= 5"),
            ("break *later", ""),
            ("continue", "Breakpoint 1, later ()"),
            ("set $a0 = 6", ""),
            ("watch *0x400", ""),
            ("continue", "New value = 6"),
            ("continue", "exited with code 06"),
        ])?;
        ensure!(!server.finish(6)?.1.contains("the test failed"));
        ends(
            &desk.program("run p.yaml --trace-instructions -"),
            5,
            &["sw a0, 0(t0)", "later  a.S:5"],
        )
        .map(drop)
    })
}
