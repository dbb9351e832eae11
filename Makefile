PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-generic test-oldest test-numpy-only test-tensorflow test-libraries test-libraries-quick test-arm test-gpu soak lint check-install compare compare-libraries bench bench-check

demo: $(VENV)/.has-examples
	$(BIN)/python examples/quickstart.py $(if $(PHOTO),"$(PHOTO)")

test: $(VENV)/.has-test
	$(BIN)/pytest -n auto --dist worksteal

# The kernels again, without AVX, F16C or any other extension.
test-generic: $(VENV)/.has-test
	NUMBA_CPU_NAME=generic $(BIN)/pytest -n auto --dist worksteal tests/engine

# The suite on the lowest versions that pyproject.toml allows.
test-oldest:
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install -q -e ".[test]" $$(grep -oE '"[a-z_]+(\[array\])?>=[0-9.]+' pyproject.toml | tr -d '"' | grep -v hatchling | sed 's/>=/==/')
	.venv-oldest/bin/pytest -n auto --dist worksteal

# The tests that need no PyTorch, on another Python: make test-numpy-only PYTHON=python3.13
test-numpy-only:
	$(PYTHON) -m venv --clear .venv-numpy-only
	.venv-numpy-only/bin/pip install -q -e . hypothesis pytest pytest-xdist
	.venv-numpy-only/bin/pytest -n auto -m numpy_only

# restride.tf against TensorFlow itself, which is too large for CI.
TF_VENV ?= .venv-tensorflow
test-tensorflow:
	$(PYTHON) -m venv $(TF_VENV)
	$(TF_VENV)/bin/pip install -q -e . hypothesis pytest tensorflow-cpu
	$(TF_VENV)/bin/pytest tests/tf/against_tensorflow.py

# torchvision, torchaudio, transformers and diffusers without PyTorch, against the same files on PyTorch in another
# process. Their extensions load only beside PyTorch's default build, of about 5 GB, so the quick part does without them.
LIBRARIES := .venv-libraries
test-libraries: $(LIBRARIES)/.is-ready $(LIBRARIES)-torch/.is-ready
	TORCH_PYTHON=$(LIBRARIES)-torch/bin/python $(LIBRARIES)/bin/pytest tests/libraries/against_torch.py

test-libraries-quick: $(LIBRARIES)/.is-ready $(VENV)/.has-test
	TORCH_PYTHON=$(BIN)/python $(LIBRARIES)/bin/pytest tests/libraries/against_torch.py -m quick

$(LIBRARIES)/.is-ready: pyproject.toml
	$(PYTHON) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/pip install -q --no-compile -e ".[libraries]"
	$(LIBRARIES)/bin/pip install -q --no-compile --no-deps torchvision==0.28.0 torchaudio==2.11.1 timm==1.0.32
	touch $@

$(LIBRARIES)-torch/.is-ready:
	$(PYTHON) -m venv $(LIBRARIES)-torch
	$(LIBRARIES)-torch/bin/pip install -q "torch===2.13.0" onnx
	touch $@

# Each kind of kernel on an emulated AArch64. It needs Debian's apt-get and micromamba, and says nothing about speed.
ARM := .venv-arm
test-arm: $(ARM)/site
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=src:$(ARM)/site $(ARM)/qemu/usr/bin/qemu-aarch64-static -cpu neoverse-n1 \
		-L $(ARM)/sysroot/aarch64-conda-linux-gnu/sysroot $(ARM)/python/bin/python3.11 \
		-m pytest -p no:cacheprovider tests/kernels/test_each_kind.py

$(ARM)/site: | $(BIN)/python
	mkdir -p $(ARM)
	cd $(ARM) && apt-get download qemu-user-static && dpkg -x qemu-user-static*.deb qemu
	micromamba create -qy -p $(CURDIR)/$(ARM)/python --platform linux-aarch64 -c conda-forge python=3.11 libstdcxx
	micromamba create -qy -p $(CURDIR)/$(ARM)/sysroot --platform linux-aarch64 -c conda-forge 'sysroot_linux-aarch64>=2.28'
	$(BIN)/pip install -q --target $@ --only-binary=:all: --python-version 3.11 \
		$(foreach tag,manylinux_2_28 manylinux_2_27 manylinux2014,--platform $(tag)_aarch64) \
		numba numpy ml_dtypes pytest hypothesis

# The tests of tests/cuda on a real NVIDIA GPU, where `make test` gives them a stand-in. Those of DLPack use whichever
# of PyTorch for CUDA, CuPy and JAX for CUDA are installed.
test-gpu: $(VENV)/.has-test
	RESTRIDE_REAL_GPU=1 $(BIN)/pytest tests/cuda

soak: $(VENV)/.has-test
	RESTRIDE_SOAK=1 $(BIN)/pytest -n auto -m soak

lint: $(VENV)/.has-lint $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A wheel and a git URL, each installed and run outside the checkout.
check-install:
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(PYTHON) -m venv "$$away/venv"; cd "$$away"; \
	venv/bin/pip wheel -q --no-deps -w . "$(CURDIR)"; \
	for source in restride-*.whl "git+file://$(CURDIR)"; do \
		venv/bin/pip install -q "$$source"; \
		venv/bin/python -c "import restride as rs; assert rs.eye(2, 3).t().reshape(-1).tolist() == [1, 0, 0, 1, 0, 0]"; \
		test -f venv/lib/python*/site-packages/restride/py.typed; \
		venv/bin/pip uninstall -qy restride; \
	done

compare: $(VENV)/.has-test $(VENV)/.has-bench
	$(BIN)/python benchmarks/compare.py $(ARGS)

compare-libraries: $(LIBRARIES)/.is-ready $(VENV)/.has-test
	$(LIBRARIES)/bin/python benchmarks/processors.py $(BIN)/python $(ARGS)

bench: $(VENV)/.has-bench
	$(BIN)/asv machine --yes
	$(BIN)/asv run $(ARGS)

bench-check: $(VENV)/.has-bench
	$(BIN)/asv check --python=same

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
