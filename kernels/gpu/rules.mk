# Compiles the kernel source to PTX and to SPIR-V for both of Intel's sub-group widths.
GPU_SOURCE := kernels/gpu/source/kernels.cl
GPU_CLANG ?= clang-15
LLVM_SPIRV ?= llvm-spirv-15
# The code does not depend on the host's flags, so the builds inside build/ share it.
GPU_CODE := $(if $(filter build/%,$(B)),build,$(B))/gpu-code
GPU_MODULES := $(addprefix $(GPU_CODE)/,kernels.ptx kernels-8.spv kernels-16.spv)
OPENCL = $(GPU_CLANG) -x cl -cl-std=CL3.0 -I. -Wall $(WERROR) -MMD -MP -MT $@ -MF $@.d

# $(1) holds further flags. LLVM's passes stay off: the translator cannot follow them all, and the
# GPU's driver optimises.
define compile_spirv
@mkdir -p $(@D)
$(OPENCL) -target spir64 -O2 -Xclang -disable-llvm-passes -cl-no-stdinc -include opencl-c.h \
    $(1) -emit-llvm -c $< -o $@.bc
$(LLVM_SPIRV) --spirv-max-version=1.2 --spirv-ext=+SPV_INTEL_subgroups $@.bc -o $@
endef

$(GPU_CODE)/kernels-%.spv: $(GPU_SOURCE) | gpu-compilers
	$(call compile_spirv,-DSG=$*)

# The false CUDA path stops clang from raising the PTX version to an installed toolkit's. No library
# is linked, so a call to one would fail only when a driver loads the code. It is optimised twice:
# once leaves arrays in memory if the loops over them are unrolled late. OpenCL C cannot bound a
# kernel's registers, so sed does: with 128, 512 threads of these kernels fit a multiprocessor.
# It also starts each kernel with await_inputs (source/port.h), but for those that call it later.
BOUNDED := single_dot|several_dot|attend(_few)?_matrix|recur|prepare_chunks_matrix
EARLY_STARTERS := single_dot|several_dot|wide_matrix|slim_matrix|route|sort_pairs|mix_experts
EARLY_STARTERS := $(EARLY_STARTERS)|prepare_turns|recur|recur_long_keys|finish_turns
AWAIT_INPUTS := \n//sm_90 griddepcontrol.wait; griddepcontrol.launch_dependents;
PTX_FLAGS := -target nvptx64-nvidia-cuda -march=sm_80 --cuda-path=/nonexistent \
    -Xclang -target-feature -Xclang +ptx70 -O3
$(GPU_CODE)/kernels.ptx: $(GPU_SOURCE) | gpu-compilers
	@mkdir -p $(@D)
	$(OPENCL) $(PTX_FLAGS) -Wno-pass-failed \
	    -Xclang -cl-ext=+cl_khr_fp16,+__opencl_c_program_scope_global_variables -emit-llvm -c $< -o $@.bc
	$(GPU_CLANG) $(PTX_FLAGS) $(WERROR) -S $@.bc -o $@
	sed -i -E -e '/\.entry ($(BOUNDED))\(/,/^\)/s/^\)/) .maxnreg 128/' \
	    -e '/\.entry ($(EARLY_STARTERS))\(/,/^\{/b' -e '/^\{/s|$$|$(AWAIT_INPUTS)|' $@
	@! grep '\.extern \.func' $@

$(B)/kernels/gpu/code.o: $(GPU_MODULES)
$(B)/kernels/gpu/code.o: ALL_CFLAGS += -Wa,-I$(GPU_CODE)

gpu-compilers:
	@(command -v $(GPU_CLANG) && command -v $(LLVM_SPIRV) && \
	    $(CC) $(CFLAGS) -E -include level_zero/ze_api.h - </dev/null) >/dev/null 2>&1 || { \
	    echo "The GPU kernels need $(GPU_CLANG), $(LLVM_SPIRV) and the headers of Level Zero."; \
	    echo "On Debian or Ubuntu, 'make packages' installs them. See docs/install.md."; \
	    exit 1; } >&2

-include $(wildcard $(GPU_CODE)/*.d)
.PHONY: gpu-compilers
