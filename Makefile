# Each target installs what is missing, configures, builds and runs. Plain CMake works too.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
TSAN_SUITES ?= behaviour checkpoint model packed

.PHONY: all demo test tsan sanitize bench plots lint format clean

all:
	@scripts/install-packages.sh build test
	cmake --preset default -DRINGLET_BUILD_TESTS=ON $(CMAKE_FLAGS)
	cmake --build --preset default --parallel $(JOBS)

demo:
	@scripts/install-packages.sh build test
	cmake --preset default $(CMAKE_FLAGS)
	cmake --build --preset default --parallel $(JOBS) --target anomaly anomaly-demo
	build/bin/anomaly-demo

test: all
	ctest --preset default

tsan:
	@scripts/install-packages.sh build test
	cmake --preset tsan $(CMAKE_FLAGS)
	cmake --build --preset tsan --parallel $(JOBS) --target $(TSAN_SUITES:%=%-tests)
	@# ThreadSanitizer before g++ 14 cannot start under the address randomisation of newer kernels.
	$$(setarch -R true 2> /dev/null && echo setarch -R) ctest --preset tsan

sanitize: all
	scripts/compute-sanitizer.sh build/bin

bench:
	@scripts/install-packages.sh build test bench
	cmake --preset default -DRINGLET_BUILD_BENCHMARKS=ON $(CMAKE_FLAGS)
	cmake --build --preset default --parallel $(JOBS) --target ringlet-bench ringlet-studies
	timeout 600 build/bin/ringlet-bench build/bench/summary.json
	timeout 600 build/bin/ringlet-studies build/bench/studies.json

plots:
	@scripts/install-packages.sh plots
	scripts/plot.py docs/plots build/bench/summary.json build/bench/studies.json

lint:
	@scripts/install-packages.sh build test lint
	cmake --preset lint $(CMAKE_FLAGS)
	JOBS=$(JOBS) scripts/lint.sh

format:
	@scripts/install-packages.sh lint
	scripts/lint.sh --format

clean:
	rm -rf build
