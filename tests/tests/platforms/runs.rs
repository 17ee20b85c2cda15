//! `tweto run` on platforms.

use crate::desk::{at_desk, mentions, project, succeed};
use anyhow::{Result, bail, ensure};
use tweto_tests::Outcome;

const MOST_COMPILES: usize = 5;

/// Runs an example with and without Tweto, and gives the run with it.
fn check_example(name: &str, output: &[&str], inspect: fn(&Outcome) -> Result<()>) -> Result<()> {
    at_desk(|desk| {
        let program = desk.program(&format!("run platforms/{name}.yaml"));
        let native = succeed(&program)?;
        mentions(&native.stdout, output)?;
        let ending =
            native.stderr.lines().find(|line| line.contains(" at ")).unwrap_or("no ending");
        let eagerly = || {
            let optimised = succeed(&program.env("TWETO", "eager"))?;
            ensure!(optimised.stdout == native.stdout, "{optimised:?}\n{native:?}");
            mentions(&optimised.stderr, &[ending, "Tweto pass report"])?;
            Ok(optimised)
        };
        let first = eagerly()?;
        let total = &first.report["processes"]["total"];
        ensure!(first.optimized("processes") == *total, "{}", first.stderr);
        ensure!(first.report["cache"] == "miss", "{}", first.stderr);
        inspect(&first)?;
        // The compiles that follow leave out what is idle, and the words that changed.
        for _ in 0..MOST_COMPILES {
            let later = eagerly()?;
            ensure!(later.optimized("processes") > 0, "{}", later.stderr);
            if later.report["cache"] == "hit" {
                return Ok(());
            }
        }
        bail!("every run compiles")
    })
}

fn has_site(outcome: &Outcome, target: &str) -> Result<()> {
    let mut sites = outcome.report["site_list"].as_array().into_iter().flatten();
    let found =
        sites.any(|site| site["outcome"] != "left" && site["targets"].to_string().contains(target));
    ensure!(found, "no optimised call reaches {target}: {}", outcome.report["site_list"]);
    Ok(())
}

#[test]
fn minimal_has_every_call_optimised() -> Result<()> {
    // 100 passes of 16384 writes and as many reads, at 12 ns each.
    check_example("minimal", &["1638400 words read back", "at 39321600 ns"], |outcome| {
        let total = &outcome.report["call_sites"]["total"];
        ensure!(outcome.optimized("call_sites") == *total, "{}", outcome.stderr);
        let targets = ["WordBus::write", "WordBus::read", "WordMemory::write", "WordMemory::read"];
        targets.iter().try_for_each(|target| has_site(outcome, target))
    })
}

#[test]
fn riscv_soc_uses_every_device() -> Result<()> {
    let output = ["1 software interrupt", "sent by the interrupt handler", "dma: 8 copies"];
    check_example("riscv-soc", &output, |outcome| has_site(outcome, "Ram::transport"))
}

#[test]
fn dual_core_shares_its_work() -> Result<()> {
    check_example("dual-core", &["2262 primes below 20000"], |outcome| {
        let last = outcome.stdout.lines().last().unwrap_or_default();
        let counts: Vec<u32> = last.split(' ').filter_map(|word| word.parse().ok()).collect();
        ensure!(
            matches!(counts[..], [0, fast, 1, slow] if fast > slow && fast + slow == 19998),
            "{last}"
        );
        Ok(())
    })
}

#[test]
fn custom_model_is_optimised_like_the_others() -> Result<()> {
    check_example("custom-model", &["cbf43926"], |outcome| has_site(outcome, "Crc32::write"))
}

#[test]
#[ignore = "optimises one more RISC-V system; make test-long runs it"]
fn scheduler_passes_its_own_test() -> Result<()> {
    let output = ["worker 2 has counted to ", "the total is right\n> exit\nbye\n"];
    check_example("scheduler", &output, |outcome| has_site(outcome, "Ram::transport"))
}

#[test]
#[ignore = "optimises one more RISC-V system; make test-long runs it"]
fn countdown_interrupts_on_time() -> Result<()> {
    let output = ["5 interrupts in 100", "ticks to the next"];
    check_example("countdown", &output, |outcome| has_site(outcome, "Countdown::write"))
}

#[test]
fn every_example_has_a_test_above() -> Result<()> {
    for entry in project("platforms").read_dir()? {
        let path = entry?.path();
        let call = format!("check_example({:?}", path.file_stem().unwrap_or_default());
        ensure!(path.is_dir() || include_str!("runs.rs").contains(&call), "{path:?} has no test");
    }
    Ok(())
}

#[test]
fn direct_pointers_change_neither_output_nor_time() -> Result<()> {
    at_desk(|desk| {
        let run = "run platforms/riscv-soc.yaml --set ram.latency=3ns --set bus.latency=1ns";
        let (direct, slow) = (desk.tweto(run)?, desk.tweto(&format!("{run} --set ram.dmi=no"))?);
        ensure!(direct.stdout == slow.stdout, "{}\n{}", direct.stdout, slow.stdout);
        ensure!(direct.stdout != desk.tweto("run platforms/riscv-soc.yaml")?.stdout);
        Ok(())
    })
}

#[test]
fn the_time_limit_and_overrides_go_on_either_side_of_the_file() -> Result<()> {
    at_desk(|desk| {
        for arguments in ["--time 2ms platforms/minimal.yaml", "platforms/minimal.yaml --time=2ms"]
        {
            let outcome = desk.tweto(&format!("run {arguments}"))?;
            ensure!(outcome.stdout.is_empty());
            mentions(&outcome.stderr, &["reached the time limit at 2 ms", "pass report"])?;
        }
        let run =
            "run --set tester.passes=9 platforms/minimal.yaml --set tester.passes=1 --time 1s";
        let outcome = desk.tweto(run)?;
        mentions(&outcome.stdout, &["16384 words"])?;
        mentions(&outcome.stderr, &["nothing is left to simulate at 393216 ns"])?;
        let outcome = desk.program("run --time 1ms /bin/true").run()?;
        ensure!(outcome.status.code() == Some(2) && outcome.stderr.contains("for platform files"));
        Ok(())
    })
}

#[test]
fn an_unmapped_access_names_the_initiator_the_address_and_the_time() -> Result<()> {
    at_desk(|desk| {
        let fails = |arguments: &str, pieces: &[&str]| {
            let outcome = desk.program(arguments).run()?;
            ensure!(outcome.status.code() == Some(1), "{outcome:?}");
            mentions(&(outcome.stderr + &outcome.stdout), pieces)
        };
        let access = "unmapped access: tester wrote 4 bytes at 0x10000400 at 3072 ns";
        fails("run platforms/minimal.yaml --set ram.size=1KiB", &[access])?;

        desk.write("wild.c", "int main(void) { return *(volatile int*)0x40000000; }")?;
        desk.write_soc("p.yaml", "wild.c")?;
        let access = "bus: unmapped access: cpu read 4 bytes at 0x40000000 at 1";
        fails("run p.yaml", &[&format!("warning: {access}"), "unexpected trap: mcause 00000005"])?;
        fails("run p.yaml --set bus.unmapped=stop", &[&format!("error: {access}")])?;

        desk.write("bare.S", ".globl _start\n_start: nop\nunimp\n")?;
        let run = "run p.yaml --set cpu.image.sources=bare.S --set cpu.image.script=null";
        fails(run, &["cpu: illegal instruction 0x00000000 at pc 0x80000002", "mtvec"])
    })
}

#[test]
fn a_crash_shows_the_function_the_line_and_the_registers() -> Result<()> {
    at_desk(|desk| {
        let peek = "static int peek(int* at) { return *(volatile int*)at; }";
        desk.write(
            "wild.c",
            format!("{peek}\nint main(void) {{ return peek((int*)0x40000000); }}"),
        )?;
        desk.write_soc("p.yaml", "wild.c")?;
        let state = [
            &*format!("  in peek at wild.c:1\n    | {peek}\n  inlined in main at wild.c:2\n"),
            "a0 40000000",
        ]
        .map(str::to_owned);
        let headings =
            [("warn", "cpu has not returned from a trap: failed load"), ("stop", "cpu crashed")];
        for (unmapped, heading) in headings {
            let outcome =
                desk.program(&format!("run p.yaml --set bus.unmapped={unmapped}")).run()?;
            mentions(&outcome.stderr, &[heading, &state[0], &state[1]])?;
        }

        // Without a handler, the report is of the first trap, and not of the handler's absence.
        desk.write("bare.S", ".globl _start\n_start: li s3, 0x1234\ncall work\nwork: unimp\n")?;
        let run = "run p.yaml --set cpu.image.sources=bare.S --set cpu.image.script=null";
        let pieces =
            ["cpu crashed\n  in work at bare.S:4", "ra leads to _start at bare.S:3", "s3 00001234"];
        mentions(&desk.program(run).run()?.stderr, &pieces)?;

        // This firmware's probe for the DMA engine faults, and its handler returns.
        let run = "run platforms/riscv-soc.yaml --set bus.map.dma=0x2000_0000 --time 4ms";
        let outcome = desk.tweto(run)?;
        ensure!(
            outcome.stderr.contains("unmapped") && !outcome.stderr.contains("trap"),
            "{outcome:?}"
        );
        Ok(())
    })
}

#[test]
fn the_time_csr_follows_writes_to_the_cores_own_mtime() -> Result<()> {
    at_desk(|desk| {
        desk.write(
            "time.c",
            "#include \"board.h\"
            int main(void) {
                CLINT_MTIME_HIGH = 7, CLINT_MTIME = 5000, REG32(0x0300bffc) = 9;
                uint32_t before = CLINT_MTIME, time = CSR_READ(time), after = CLINT_MTIME;
                print(\"%u %u\\n\", CSR_READ(timeh), 5000 <= before && before <= time && time <= after);
                return 0;
            }",
        )?;
        desk.write_soc("p.yaml", "time.c")?;
        for other in ["stub --set other.warn=no", "clint"] {
            let window = "--set bus.map.other.base=0x0300_0000 --set bus.map.other.size=64KiB";
            let outcome = desk.tweto(&format!("run p.yaml {window} --set other.model={other}"))?;
            ensure!(outcome.stdout == "7 1\n", "{outcome:?}");
        }
        Ok(())
    })
}

#[test]
fn the_uart_reads_standard_input() -> Result<()> {
    at_desk(|desk| {
        desk.write_soc("p.yaml", "firmware/echo.c")?;
        let line = "polled and then, well past the fifo's sixteen bytes, by interrupt";
        let outcome = desk.shell(&format!("echo \"{line}\" | tweto run p.yaml"))?;
        ensure!(outcome.stdout == format!("> {}\n", line.to_uppercase()), "{outcome:?}");
        let outcome = desk.shell("printf 'cut short' | tweto run p.yaml")?;
        mentions(&outcome.stderr, &["nothing is left to simulate"])
    })
}

#[test]
fn many_instances_run() -> Result<()> {
    at_desk(|desk| {
        desk.write(
            "p.yaml",
            "version: 1\ncomponents:\n  \
             source: {model: traffic, instances: 100, base: $(i * 1KiB), size: 1KiB, seed: $(i % 50), \
             bind: {bus: bus}}\n  \
             bus: {model: router, map: {bank: 0}}\n  bank: {model: ram, instances: 100, size: 1KiB}\n",
        )?;
        let output = desk.tweto("run p.yaml")?.stdout;
        let result = |name: &str| output.lines().find_map(|line| line.strip_prefix(name));
        ensure!(output.lines().count() == 100 && result("source7:").is_some(), "{output}");
        ensure!(
            result("source7:") == result("source57:") && result("source7:") != result("source8:")
        );
        Ok(())
    })
}
