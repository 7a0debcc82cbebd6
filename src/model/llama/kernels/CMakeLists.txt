add_library(qg_kernels STATIC nodes.c sets.c)
target_link_libraries(qg_kernels PUBLIC qg_base qg::llama m)

# sets.c asks the processor before any of this is called.
set(avx2_flags -mavx2 -mfma -mf16c)
# Some compilers misalign 64-byte locals under AddressSanitizer, which still sees the same source as AVX2.
set(avx512_flags ${avx2_flags} -mavx512bw -fno-sanitize=address)
foreach(set avx2 avx512)
  add_library(qg_kernels_${set} OBJECT attention.c product.c)
  target_compile_options(qg_kernels_${set} PRIVATE -O3 ${${set}_flags})
  target_link_libraries(qg_kernels_${set} PRIVATE qg_base qg::llama)
  target_sources(qg_kernels PRIVATE $<TARGET_OBJECTS:qg_kernels_${set}>)
endforeach()
