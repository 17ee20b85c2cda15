//! The Debian package.

use crate::machine::{Machine, tools};
use anyhow::{Result, ensure};
use tweto_tests::{fixture, with_scratch};

#[test]
fn the_unpacked_package_does_the_main_jobs() -> Result<()> {
    with_scratch("package", |folder| {
        let usr = folder.join("the root/usr");
        let machine = Machine::fresh(folder, &usr.join("bin"));
        let builder = machine
            .env("PATH", std::env::var("PATH")?)
            .env("TOOLS", tools())
            .env("CHECKOUT", fixture("..").canonicalize()?)
            .env("DPKG_DEB_COMPRESSOR_TYPE", "none");
        let build = r#"package=$("$CHECKOUT/scripts/build-package" "$TOOLS" .)
                       dpkg-deb --extract "$package" 'the root' && dpkg-deb --field "$package""#;
        let needs = ["libc6 (", "libllvm19", "clang-19", "lld-19", "libsystemc-dev", "pkg-config"];
        builder.run(build, &needs)?;
        let mentions = builder.expect(r#"grep -rlF "$CHECKOUT/" 'the root'"#, 1, &[])?;
        ensure!(mentions.stderr.is_empty(), "{mentions:?}");
        let notices = "cd 'the root/usr/share/doc/tweto'; cat copyright; zcat libraries.gz";
        machine.run(notices, &["Apache-2.0", "==== clap ", "==== cxx ", "Permission is hereby"])?;
        machine.do_the_main_jobs(&usr.join("share"))
    })
}
