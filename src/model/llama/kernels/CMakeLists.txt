# ../kernels.c asks the processor before it calls any of this.
qg_part(kernels USES base)
target_compile_options(qg_kernels PRIVATE -O3 -mavx2 -mfma -mf16c)
target_link_libraries(qg_kernels PUBLIC qg::llama m)
