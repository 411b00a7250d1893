# The Level Zero test driver, and the checks of the GPU code that need no GPU.
GPU_TOOLS ?= build/gpu-tools
export GPU_TOOLS
TEST_DRIVER := $(B)/tests/gpu/libze_test.so
DRM_STAND_IN := $(B)/tests/gpu/libdrm_test.so
SKIP_SLEEP := $(B)/tests/gpu/libskip_sleep.so
NVIDIA_STAND_IN := $(B)/tests/gpu/libnvidia_test.so
TEST_LIBRARIES := $(TEST_DRIVER) $(DRM_STAND_IN) $(SKIP_SLEEP) $(NVIDIA_STAND_IN)

# Callbacks take the arguments that Level Zero gives them.
$(TEST_DRIVER): $(wildcard tests/gpu/driver/*) kernels/gpu/ze/extensions.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Wall -Wextra -Wno-unused-parameter $(WERROR) -O1 -g -shared -fPIC \
	    -Wl,-Bsymbolic $(filter %.c,$^) -lOpenCL -lxxhash -o $@

$(DRM_STAND_IN): $(wildcard tests/gpu/drm/*)
$(SKIP_SLEEP): tests/gpu/clock/skip_sleep.c
$(DRM_STAND_IN) $(SKIP_SLEEP):
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Wall -Wextra $(WERROR) -O1 -g -shared -fPIC -fvisibility=hidden \
	    $(filter %.c,$^) -o $@

$(NVIDIA_STAND_IN): tests/gpu/nvidia/stand_in.c kernels/gpu/cuda/library.h
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -Wall -Wextra -Wno-unused-parameter $(WERROR) -shared -fPIC $< -o $@

programs: $(TEST_LIBRARIES)

gpu-tools:
	$(call prepare,test)
	@tests/gpu/install-tools $(GPU_TOOLS) $(VENV)/bin/pip
	@$(MAKE) --no-print-directory -s $(TEST_LIBRARIES)

# CHIPS narrows the run.
gpu-isa: $(filter %.spv,$(GPU_MODULES))
	@$(if $(OCLOC),,tests/gpu/install-ocloc $(GPU_TOOLS)/ocloc)
	@python3 tests/tools/check_isa.py $(or $(OCLOC),$(GPU_TOOLS)/ocloc/ocloc) $(GPU_CODE) $(CHIPS)

.PHONY: gpu-tools gpu-isa
