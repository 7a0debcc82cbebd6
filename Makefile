# Each target first installs what it lacks (scripts/setup). CMake does the building.

BUILD ?= build
CMAKE_FLAGS ?=
PYTEST_FLAGS ?=

CACHE := $(or $(QUERYGATE_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/querygate)
PYTHON := "$(CACHE)/venv/bin/python"
CONFIGURE = cmake -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)

export CMAKE_GENERATOR ?= Ninja
export QUERYGATE_BUILD := $(abspath $(BUILD))

.PHONY: all demo demo-web test test-sanitize lint bench install deb clean

all:
	@scripts/setup build
	$(CONFIGURE) -DQG_TESTS=OFF
	cmake --build $(BUILD)

demo: SCRIPT = demo/run
demo-web: SCRIPT = demo/serve
demo demo-web:
	@scripts/setup demo
	@$(MAKE) --no-print-directory all
	@$(SCRIPT)

test:
	@scripts/setup test
	$(CONFIGURE) -DQG_TESTS=ON
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	$(PYTHON) -m pytest $(PYTEST_FLAGS)

test-sanitize:
	QUERYGATE_SANITIZE=1 $(MAKE) test BUILD=build-sanitize CMAKE_FLAGS='$(CMAKE_FLAGS) -DQG_SANITIZE=ON' \
		PYTEST_FLAGS='$(PYTEST_FLAGS) -m "not slow"'

lint:
	@scripts/setup lint
	$(CONFIGURE) -DQG_TESTS=ON
	scripts/lint

# The benchmarks borrow the tests' drivers.
bench:
	@scripts/setup bench
	$(CONFIGURE) -DQG_TESTS=ON
	cmake --build $(BUILD)
	@scripts/bench $(ONLY)

install:
	cmake --install $(BUILD)

deb: all
	cpack --config $(BUILD)/CPackConfig.cmake

clean:
	rm -rf $(BUILD) build-sanitize .local
