# Each target installs what is missing, configures, builds and runs. Plain CMake works too.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
SUITES ?= behaviour checkpoint fault kit loss model packed random stress timeline type
SOAK_MESSAGES ?= 100000000000
SOAK_SEEDS ?= 200
FUZZ_SECONDS ?= 300
# The Python that the package is built for. The tests of tensors need one that has PyTorch.
PYTHON ?= $$(scripts/python-env.sh)
WITH_PYTHON = -DRINGLET_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(PYTHON)"

.PHONY: all release install package demo test test-pip mpich tsan asan sanitize soak fuzz bench plots docs lint format clean

all:
	@scripts/install-packages.sh build python test
	cmake --preset default -DRINGLET_BUILD_TESTS=ON $(WITH_PYTHON) $(CMAKE_FLAGS)
	cmake --build --preset default --parallel $(JOBS)

release:
	@scripts/install-packages.sh build
	cmake --preset release $(CMAKE_FLAGS)
	cmake --build --preset release --parallel $(JOBS)

# A shell leaves the ~ of PREFIX=~/.local alone unless it is bash.
install: release
	cmake --install build/release --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

package: release
	cpack --config build/release/CPackConfig.cmake -B build/packages

demo:
	@scripts/install-packages.sh build test
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default --parallel $(JOBS) --target anomaly anomaly-demo
	build/bin/anomaly-demo

test: all
	ctest --preset default $(CTEST_FLAGS)

test-pip:
	@scripts/install-packages.sh build python test
	tests/package/pip.sh

mpich:
	@scripts/install-packages.sh build test mpich
	cmake --preset mpich $(CMAKE_FLAGS)
	cmake --build --preset mpich --parallel $(JOBS) --target cluster-programs
	ctest --preset mpich $(CTEST_FLAGS)

tsan asan:
	@scripts/install-packages.sh build test
	cmake --preset $@ $(CMAKE_FLAGS)
	cmake --build --preset $@ --parallel $(JOBS) --target $(SUITES:%=%-tests)
	@# The sanitizers before g++ 14 cannot start under the address randomisation of newer kernels.
	$$(setarch -R true 2> /dev/null && echo setarch -R) ctest --preset $@

sanitize: all
	scripts/compute-sanitizer.sh build/bin

soak:
	@scripts/install-packages.sh build test
	cmake --preset default -DRINGLET_BUILD_TESTS=ON $(CMAKE_FLAGS)
	cmake --build --preset default --parallel $(JOBS) --target random-tests stress-tests
	RINGLET_REQUIRE_GPU=1 RINGLET_TEST_MESSAGES=$(SOAK_MESSAGES) timeout 1800 build/bin/stress-tests --gtest_filter='Soak.*/cuda*'
	RINGLET_REQUIRE_GPU=1 RINGLET_TEST_SEEDS=$(SOAK_SEEDS) timeout 3600 build/bin/random-tests

fuzz:
	@scripts/install-packages.sh build fuzz
	cmake --preset fuzz $(CMAKE_FLAGS)
	cmake --build --preset fuzz --parallel $(JOBS)
	scripts/fuzz.sh build/fuzz $(FUZZ_SECONDS)

bench:
	@scripts/install-packages.sh build python test bench
	cmake --preset default -DRINGLET_BUILD_BENCHMARKS=ON $(WITH_PYTHON) $(CMAKE_FLAGS)
	cmake --build --preset default --parallel $(JOBS) --target ringlet-bench ringlet-bench-state ringlet-bench-timelines ringlet-studies ringlet-python
	rm -f build/bench/summary.json
	timeout 1200 build/bin/ringlet-bench build/bench/summary.json
	timeout 600 build/bin/ringlet-bench-state build/bench/summary.json
	timeout 600 build/bin/ringlet-bench-timelines build/bench/summary.json
	timeout 600 build/bin/ringlet-studies build/bench/summary.json
	PYTHONPATH=build/python timeout 600 "$(PYTHON)" bench/python/rows.py build/bin/ringlet-bench build/bench/summary.json

plots:
	@scripts/install-packages.sh plots
	@# The system's package serves only the system's Python, which may not be first on the path.
	$$(python3 -c 'import matplotlib' 2> /dev/null || echo /usr/bin/python3) scripts/plot.py docs/plots build/bench/summary.json

docs:
	@scripts/install-packages.sh docs
	python3 scripts/docs build/docs

lint:
	@scripts/install-packages.sh build python test lint
	cmake --preset lint $(WITH_PYTHON) $(CMAKE_FLAGS)
	JOBS=$(JOBS) scripts/lint.sh

format:
	@scripts/install-packages.sh python lint
	scripts/lint.sh --format

clean:
	rm -rf build
