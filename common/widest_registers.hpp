#pragma once

/// Compiles a function for each width of register, and lets the loader choose. Its loops over a
/// fixed number of lanes do the same arithmetic in each copy, so results do not depend on the CPU.
/// ThreadSanitizer is not yet running when the loader chooses, and Windows's loader cannot.
#if defined(__x86_64__) && defined(__ELF__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define MWS_ON_WIDEST_REGISTERS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define MWS_ON_WIDEST_REGISTERS
#endif
