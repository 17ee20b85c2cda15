//! The traces of instructions, transactions and wires.

use crate::desk::{at_desk, ends, mentions, succeed};
use anyhow::{Context, Result, ensure};

const SOC: &str = "run platforms/riscv-soc.yaml --quiet --set cpu.image.defines.ROUNDS=1";
const ALL: &str = "--trace-instructions lines --trace-bus lines --trace-wires wires.vcd";

/// With single spaces.
fn plain(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn instructions_and_transactions_are_traced_in_their_window() -> Result<()> {
    at_desk(|desk| {
        let source = ".option norvc\n.globl _start\n_start: la t0, handler\ncsrw mtvec, t0\n\
                      li t0, 0x10000000\nlb t1, 5(t0)\nsw t1, 0x100(t0)\nhandler: nop\nj handler\n";
        desk.write("a.S", source)?;
        let run =
            format!("{SOC} --set cpu.image.sources=a.S --set cpu.image.script=null --time 1us");
        let window = "--trace-from 50ns --trace-until 80ns";
        let outcome =
            desk.tweto(&format!("{run} {window} --trace-instructions lines --trace-bus lines"))?;
        let expected = [
            "50 ns cpu -> ram read 0x80000010 4 0x00528303",
            "50 ns cpu 80000010 00528303 lb t1, 5(t0) _start+0x10 a.S:6",
            "50 ns cpu -> uart read 0x10000005 1 0x60",
            "70 ns cpu -> ram read 0x80000014 4 0x1062a023",
            "70 ns cpu 80000014 1062a023 sw t1, 0x100(t0) _start+0x14 a.S:7",
            "70 ns cpu -> bus write 0x10000100 4 0x00000060 address error",
            "70 ns cpu trap: failed store to 0x10000100 at pc 0x80000014",
        ];
        ensure!(plain(&desk.read("lines")?) == expected, "{}{outcome:?}", desk.read("lines")?);

        let outcome = desk.tweto(&format!("{run} --trace-only uart --trace-bus -"))?;
        let accesses: Vec<_> =
            plain(&outcome.stderr).into_iter().filter(|it| it.contains("->")).collect();
        ensure!(accesses == [expected[2]], "{outcome:?}");

        let stopped = desk.program(&format!("{run} --trace-bus - --set bus.unmapped=stop"));
        ends(&stopped, 1, &["write  0x10000100  4  0x00000060  unfinished"]).map(drop)
    })
}

#[test]
fn wires_go_to_a_vcd_file_that_opens_with_their_values() -> Result<()> {
    at_desk(|desk| {
        let run = format!("{SOC} --trace-wires wires.vcd --trace-only clint");
        desk.tweto(&format!("{run} --trace-from 500us --trace-until 1500us"))?;
        let text = desk.read("wires.vcd")?;
        let (header, changes) = text.split_once("$enddefinitions $end\n").context("no header")?;
        mentions(header, &["$timescale 1 ps $end\n$scope module clint $end\n"])?;
        let code = header
            .lines()
            .find_map(|it| it.strip_suffix(" timer0 $end")?.strip_prefix("$var wire 1 "));
        let (mut time, mut timer) = (0, Vec::new());
        for line in changes.lines() {
            time = line.strip_prefix('#').map_or(Ok(time), str::parse::<u64>)?;
            timer.extend(
                line.strip_suffix(code.context("no timer")?)
                    .map(|value| (time / 100_000_000, value)),
            );
        }
        // In tenths of a millisecond. The firmware's first tick comes after 1 ms.
        ensure!(timer == [(5, "0"), (10, "1"), (10, "0")] && time == 1_500_000_000, "{text}");
        Ok(())
    })
}

fn check_that_tracing_changes_nothing(mode: &str) -> Result<()> {
    at_desk(|desk| {
        let run = format!("{SOC} --set ram.latency=2ns");
        let traced = desk.program(&format!("{run} {ALL} --trace-from 3100us --trace-until 3400us"));
        let (untraced, native) = (desk.tweto(&run)?, succeed(&traced)?);
        ensure!(native.stdout == untraced.stdout, "{native:?}\n{untraced:?}");
        let traces = (desk.read("lines")?, desk.read("wires.vcd")?);
        mentions(
            &plain(&traces.0).join("\n"),
            &["dma -> ram write", "cpu -> dma write", "trap: interrupt 11"],
        )?;
        let again = succeed(&traced.env("TWETO", mode))?;
        ensure!(
            again.stdout == native.stdout && (mode == "off") == (again.optimized("processes") == 0)
        );
        ensure!(traces == (desk.read("lines")?, desk.read("wires.vcd")?), "the traces differ");
        Ok(())
    })
}

#[test]
fn tracing_changes_neither_output_nor_time() -> Result<()> {
    check_that_tracing_changes_nothing("off")
}

#[test]
#[ignore = "optimises the traced system, which takes a while"]
fn traces_are_the_same_under_tweto() -> Result<()> {
    check_that_tracing_changes_nothing("eager")
}

#[test]
fn faulty_options_name_the_cause() -> Result<()> {
    let cases = [
        ("--trace-from 1ms", 2, "need --trace-instructions"),
        ("--trace-bus t --trace-from 2ms --trace-until 1ms", 2, "must be later"),
        ("--trace-bus t --trace-only tetser", 2, "did you mean `tester`?"),
        ("--trace-bus t --trace-wires t", 2, "cannot share t"),
        ("--trace-bus gone/t", 2, "cannot write gone/t"),
        ("--trace-bus p.yaml", 2, "would overwrite p.yaml"),
        ("--trace-instructions t", 2, "has no core"),
        ("--gdb 0", 2, "has no core"),
        ("--trace-bus /dev/full", 1, "cannot write /dev/full: No space left"),
    ];
    at_desk(|desk| {
        desk.write("p.yaml", "include: platforms/minimal.yaml\ntime: 1us\n")?;
        cases.iter().try_for_each(|(options, status, cause)| {
            ends(&desk.program(&format!("run p.yaml {options}")), *status, &[cause]).map(drop)
        })?;
        ends(&desk.program("run --gdb 0 /bin/true"), 2, &["are for platform files"]).map(drop)
    })
}
