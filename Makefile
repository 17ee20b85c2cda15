BUILD_PACKAGES := g++ pkg-config libsystemc-dev clang-19 lld-19 llvm-19 llvm-19-dev
KERNEL_PACKAGES := dpkg-dev debian-archive-keyring autoconf automake libtool
TEST_PACKAGES := cmake ninja-build qemu-system-misc python3-jsonschema ccache gdb linux-perf \
	chromium libclang-rt-19-dev binutils man-db git csmith libcsmith-dev valgrind \
	mold verilator gdb-multiarch picolibc-riscv64-unknown-elf $(KERNEL_PACKAGES)
DEB_PACKAGES := dpkg-dev binutils
LINT_PACKAGES := clang-format-19 shellcheck cmake-format
BENCH_PACKAGES := libclang-rt-19-dev dpkg-dev

CXX_SOURCES = $(shell git ls-files '*.c' '*.cpp' '*.cc' '*.h')
FIRMWARE_SOURCES = $(shell git ls-files 'platforms/*.c' 'tests/platform-firmware/*.c' 'benches/firmware/*.c' ':!platforms/picolibc')
CMAKE_SOURCES = $(shell git ls-files 'cli/*.cmake' 'tests/tests/install/*CMakeLists.txt')
WARNINGS := -std=c++17 -Wall -Wextra -Werror -fsyntax-only

.PHONY: prerequisites build build-all package demo test test-install test-workloads test-long conformance lint lint-rust lint-others format bench

prerequisites:
	@command -v cargo >/dev/null || { echo "Tweto needs Rust 1.88 or later: see https://rustup.rs" >&2; exit 1; }
	@scripts/install-packages $(BUILD_PACKAGES)

# The wrapper's build script builds the plugin, so neither of these asks for it.
build: prerequisites
	cargo build --release --locked --package tweto --package tweto-benches
	@target/release/tweto setup >/dev/null

# Also the programs that only the tests use.
build-all: prerequisites
	cargo build --release --locked --workspace --exclude tweto-plugin
	@target/release/tweto setup >/dev/null

package: build
	@scripts/install-packages $(DEB_PACKAGES)
	scripts/build-package target/release target/package

demo: build
	target/release/tweto-bench demo

test: build-all
	@scripts/install-packages $(TEST_PACKAGES)
	cargo test --release --locked --no-fail-fast

# `cargo install` of the last commit, which builds everything again.
test-install: build-all
	@scripts/install-packages $(TEST_PACKAGES)
	cargo test --release --locked --test install -- --ignored

# `tweto verify` on each of benches/workloads.
test-workloads: build-all
	cargo test --release --locked --test verify -- --ignored

# Every ignored test, the equivalence cases unoptimised and on the other kernels, and many more seeds.
test-long: build-all
	@scripts/install-packages $(TEST_PACKAGES)
	cargo test --release --locked --no-fail-fast --tests -- --ignored
	TWETO_TEST_FLAGS='-O0 -g' cargo test --release --locked --test equivalence --test random_platforms
	TWETO_TEST_SEEDS=2..106 cargo test --release --locked --test random_platforms --test random_networks
	TWETO_TEST_SEEDS=0..1200 cargo test --release --locked --test random_programs csmith
	TWETO_TEST_SEEDS=0..64 cargo test --release --locked --test random_programs -- --skip csmith
	TWETO_TEST_LOOPS=1 cargo test --release --locked --test equivalence
	TWETO_TEST_LOOPS=1 TWETO_TEST_SEEDS=0..200 cargo test --release --locked --test random_programs csmith
	TWETO_TEST_INTERPRETERS=20000 cargo test --release --locked --package tweto-translator
	TWETO_TEST_SEEDS=0..200 cargo test --release --locked --test equivalence translated-streams
	TWETO_TEST_STREAMS=100 cargo test --release --locked --test platforms random_instruction
	for kernel in 2.3.4-static 2.3.4-ubuntu 3.0.1-shared 3.0.1-static; do \
		TWETO_TEST_KERNEL=$$kernel cargo test --release --locked --test equivalence --test random_networks || exit; \
	done
	TWETO_TEST_KERNEL=3.0.1-shared TWETO_TEST_SEEDS=0..64 cargo test --release --locked --test random_programs data-types

conformance: build-all
	@scripts/install-packages $(KERNEL_PACKAGES)
	target/release/tweto-conformance $(CONFORMANCE_FLAGS)

lint:
	@scripts/install-packages $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(MAKE) --no-print-directory --jobs=2 lint-rust lint-others

# Cargo would otherwise share make's two jobs.
lint-rust:
	cargo fmt --all --check
	MAKEFLAGS= cargo clippy --release --locked --all-targets -- -D warnings

# The build and the tests compile all other C++ with these warnings as errors.
lint-others:
	@clang-format-19 --dry-run --Werror $(CXX_SOURCES)
	shellcheck .ci/run scripts/*
	@command -v npx >/dev/null || scripts/install-packages npm
	npx --yes @biomejs/biome@2.6.11 lint --error-on-warnings $(shell git ls-files '*.css')
	cmake-lint --suppress-decorations --line-width 100 --disabled-codes C0103 -- $(CMAKE_SOURCES)
	clang++-19 $(WARNINGS) -fno-access-control bridge/runtime/runtime.cpp
	clang++-19 $(WARNINGS) -DTWETO_NO_HEADERS bridge/runtime/runtime.cpp
	git ls-files 'benches/*.cpp' 'benches/*.cc' 'models/*.cpp' 'platforms/*.cpp' 'cli/src/*.cpp' | \
		xargs -P2 -n1 clang++-19 $(WARNINGS) -Imodels/include
	clang-19 --target=riscv32-unknown-elf -march=rv32imc_zicsr -ffreestanding -Wall -Wextra -Werror \
		-fsyntax-only -Iplatforms/firmware -DIS_VECTORED=0 $(FIRMWARE_SOURCES)

format:
	@scripts/install-packages clang-format-19
	cargo fmt --all
	@clang-format-19 -i $(CXX_SOURCES)

bench: build
	@scripts/install-packages $(BENCH_PACKAGES)
	target/release/tweto-bench run $(BENCH_FLAGS)
